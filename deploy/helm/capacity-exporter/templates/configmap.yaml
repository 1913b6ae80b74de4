apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "capacity-exporter.fullname" . }}
  namespace: {{ include "capacity-exporter.namespace" . | quote }}
  labels: {{- include "capacity-exporter.labels" . | nindent 4 }}
data: {{- dict "config.yaml" (include "capacity-exporter.config" .) | toYaml | nindent 2 }}
