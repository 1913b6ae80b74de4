{{- $monitor := .Values.serviceMonitor }}
{{- if $monitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "capacity-exporter.fullname" . }}
  namespace: {{ $monitor.namespace | default (include "capacity-exporter.namespace" .) | quote }}
  {{- $labels := include "capacity-exporter.labels" . }}
  labels: {{- include "capacity-exporter.addLabels" (list $monitor.additionalLabels $labels) | nindent 4 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector: {{- include "capacity-exporter.selectorOfBoth" . | nindent 4 }}
  {{- if $monitor.namespace }}
  namespaceSelector:
    matchNames: [{{ include "capacity-exporter.namespace" . | quote }}]
  {{- end }}
  {{- $security := dict }}
  {{- range $key, $value := pick $monitor "scheme" "tlsConfig" "basicAuth" }}
    {{- if $value }}{{ $_ := set $security $key $value }}{{ end }}
  {{- end }}
  {{- /* The observer serves plain HTTP, so beside a secured exporter it needs an endpoint of its own. */}}
  {{- $endpoints := list (dict "security" $security) }}
  {{- if and $security .Values.observer.enabled }}
    {{- $exporter := dict "only" (include "capacity-exporter.name" .) "security" $security }}
    {{- $endpoints = list $exporter (dict "only" (include "capacity-exporter.observer.name" .)) }}
  {{- end }}
  endpoints:
    {{- range $endpoints }}
    - port: metrics
      {{- with .security }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      {{- with $monitor.interval }}
      interval: {{ . }}
      {{- end }}
      {{- with $monitor.scrapeTimeout }}
      scrapeTimeout: {{ . }}
      {{- end }}
      honorLabels: {{ $monitor.honorLabels }}
      relabelings:
        {{- with .only }}
        - action: keep
          sourceLabels: [__meta_kubernetes_service_label_app_kubernetes_io_name]
          regex: {{ quote . }}
        {{- end }}
        - {action: labeldrop, regex: namespace|pod|container|service|endpoint}
        {{- with $monitor.relabelings }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with $monitor.metricRelabelings }}
      metricRelabelings: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
{{- end }}
