{{/* What the exporter is told. Its role follows from both. */}}

{{- define "capacity-exporter.args" -}}
- serve
- --config.file=/etc/capacity-exporter/config.yaml
{{- range .Values.poolLabels }}
- --pool.label={{ . }}
{{- end }}
{{- range .Values.groupLabels }}
- --group.label={{ . }}
{{- end }}
{{- with .Values.teamLabel }}
- --team.label={{ . }}
{{- end }}
{{- if not .Values.collectors.node }}
- --no-collector.node
{{- end }}
{{- if not .Values.collectors.namespace }}
- --no-collector.namespace
{{- end }}
{{- if .Values.collectors.devices }}
- --collector.devices
{{- end }}
{{- if .Values.kubeletConfigz.enabled }}
- --kubelet.configz=direct
{{- end }}
{{- if (.Values.kubeletStats).enabled }}
- --kubelet.stats=direct
{{- end }}
{{- if .Values.web.enableFit }}
- --web.enable-fit
{{- end }}
{{- if .Values.web.enablePodNames }}
- --web.enable-pod-names
{{- end }}
{{- with .Values.clusterName }}
- {{ printf "--cluster.name=%s" . | quote }}
{{- end }}
{{- range .Values.lossLabels }}
- --loss.label={{ . }}
{{- end }}
{{- range .Values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{- define "capacity-exporter.config" -}}
{{- if and .Values.config (kindIs "string" .Values.config) }}
{{- .Values.config }}
{{- else }}
{{- merge dict (.Values.config | default dict) (dict "version" 1) | toYaml }}
{{ end }}
{{- end }}
