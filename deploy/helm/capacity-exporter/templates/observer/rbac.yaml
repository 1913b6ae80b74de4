{{- if and .Values.observer.enabled .Values.rbac.create }}
{{- $name := include "capacity-exporter.observer.fullname" . }}
{{- $namespace := include "capacity-exporter.namespace" . }}
{{- range .Files.Get "generated/observer-rbac.yaml" | splitList "\n---" }}
{{- $role := fromYaml . }}
{{- if $role.rules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role.kind }}
metadata:
  name: {{ $name }}
  {{- if eq $role.kind "Role" }}
  namespace: {{ quote $namespace }}
  {{- end }}
  labels: {{- include "capacity-exporter.observer.labels" $ | nindent 4 }}
rules: {{- toYaml $role.rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role.kind }}Binding
metadata:
  name: {{ $name }}
  {{- if eq $role.kind "Role" }}
  namespace: {{ quote $namespace }}
  {{- end }}
  labels: {{- include "capacity-exporter.observer.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $role.kind }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "capacity-exporter.observer.serviceAccountName" $ }}
    namespace: {{ quote $namespace }}
{{- end }}
{{- end }}
{{- end }}
