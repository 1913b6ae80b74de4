{{- if .Values.rbac.create }}
{{- $args := include "capacity-exporter.args" . | fromYamlArray }}
{{- $config := include "capacity-exporter.config" . | fromYaml }}

{{- /* The generated rules stand under what calls for them: a flag, or a key of the config. */}}
{{- $causes := list "always" }}
{{- range $args }}
  {{- $causes = splitList "=" . | first | append $causes }}
{{- end }}
{{- range $key, $value := $config }}
  {{- if $value }}{{ $causes = append $causes $key }}{{ end }}
{{- end }}
{{- $rulesByCause := .Files.Get "generated/rbac.yaml" | fromYaml }}
{{- $rules := list }}
{{- range $causes }}
  {{- $rules = get $rulesByCause . | default list | concat $rules }}
{{- end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "capacity-exporter.fullname" . }}
  labels: {{- include "capacity-exporter.labels" . | nindent 4 }}
rules:
  {{- uniq $rules | toYaml | nindent 2 }}
  {{- range list "configz" "stats" }}
  {{- if join "=" $args | contains (printf "--kubelet.%s=direct" .) }}
  - apiGroups: [""]
    resources: [nodes/{{ . }}]
    verbs: [get]
  {{- end }}
  {{- end }}
  {{- with ($config.idle).owner }}
  {{- $apiVersion := required "config.idle.owner needs an apiVersion" .apiVersion }}
  - apiGroups: [{{ splitList "/" $apiVersion | initial | join "" | quote }}]
    resources: [{{ required "config.idle.owner needs a resource" .resource | quote }}]
    verbs: [list, watch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "capacity-exporter.fullname" . }}
  labels: {{- include "capacity-exporter.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "capacity-exporter.fullname" . }}
subjects:
  - kind: ServiceAccount
    name: {{ include "capacity-exporter.serviceAccountName" . }}
    namespace: {{ include "capacity-exporter.namespace" . | quote }}
{{- end }}
