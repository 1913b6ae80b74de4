{{- $data := dict "config.yaml" (include "capacity-exporter.config" .) | toYaml }}
{{- /* Read back as the exporter will get it, since a ConfigMap holds only UTF-8. */}}
{{- with (get (fromYaml $data) "config.yaml" | fromYaml).Error }}
  {{- fail (printf "config is not a YAML mapping in UTF-8: %s" .) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "capacity-exporter.fullname" . }}
  namespace: {{ include "capacity-exporter.namespace" . | quote }}
  labels: {{- include "capacity-exporter.labels" . | nindent 4 }}
data: {{- $data | nindent 2 }}
