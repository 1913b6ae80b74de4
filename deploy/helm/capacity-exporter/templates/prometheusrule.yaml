{{- $values := .Values.prometheusRule }}
{{- if $values.enabled }}
{{- /* The ServiceMonitor names the job after the chart. */}}
{{- $job := include "capacity-exporter.name" . | printf "job=%q" }}
{{- $generated := .Files.Get "generated/prometheusrule.yaml" | replace `job="capacity-exporter"` $job | fromYaml }}
{{- $groups := $generated.spec.groups }}
{{- range $name, $change := $values.alerts }}
  {{- include "capacity-exporter.changeAlert" (list $groups $name $change) }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "capacity-exporter.fullname" . }}
  namespace: {{ $values.namespace | default (include "capacity-exporter.namespace" .) | quote }}
  {{- $labels := include "capacity-exporter.labels" . }}
  labels: {{- include "capacity-exporter.addLabels" (list $values.additionalLabels $labels) | nindent 4 }}
spec:
  groups:
    {{- range $groups }}
    {{- if .rules }}
    {{- list . | toYaml | nindent 4 }}
    {{- end }}
    {{- end }}
    {{- if or $values.runbookUrl $values.grafanaUrl }}
    - name: capacity-exporter.links
      rules:
        - record: capacity:alert_links:info
          expr: vector(1)
          labels:
            {{- with $values.runbookUrl }}
            runbooks: {{ quote . }}
            {{- end }}
            {{- with $values.grafanaUrl }}
            grafana: {{ quote . }}
            {{- end }}
    {{- end }}
    {{- with $values.rules }}
    - name: capacity-exporter.additional
      rules: {{- toYaml . | nindent 8 }}
    {{- end }}
{{- end }}
