{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "capacity-exporter.serviceAccountName" . }}
  namespace: {{ include "capacity-exporter.namespace" . | quote }}
  labels: {{- include "capacity-exporter.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
