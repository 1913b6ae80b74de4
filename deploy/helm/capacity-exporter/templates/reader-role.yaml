{{- if .Values.readerRole.enabled }}
{{- $name := include "capacity-exporter.fullname" . | printf "%s-reader" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "capacity-exporter.labels" . | nindent 4 }}
rules: {{- (.Files.Get "generated/reader-role.yaml" | fromYaml).rules | toYaml | nindent 2 }}
{{- with .Values.readerRole.subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "capacity-exporter.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}
subjects: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
