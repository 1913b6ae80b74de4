{{- $values := .Values.dashboards }}
{{- if $values.enabled }}
{{- $prefix := include "capacity-exporter.fullname" . | trimSuffix "-exporter" }}
{{- $sidecarLabel := dict $values.label (toString $values.labelValue) }}
{{- range $path, $content := .Files.Glob "generated/dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $prefix }}-dashboard-{{ base $path | trimSuffix ".json" }}
  namespace: {{ $values.namespace | default (include "capacity-exporter.namespace" $) | quote }}
  labels:
    {{- include "capacity-exporter.labels" $ | list $sidecarLabel | include "capacity-exporter.addLabels" | nindent 4 }}
  {{- with $values.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{- /* The sidecar writes every key into one directory, so ours carry a prefix. */}}
  capacity-{{ base $path }}: | {{- toString $content | trim | nindent 4 }}
{{- end }}
{{ end }}
