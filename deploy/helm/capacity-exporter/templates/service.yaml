apiVersion: v1
kind: Service
metadata:
  name: {{ include "capacity-exporter.fullname" . }}
  namespace: {{ include "capacity-exporter.namespace" . | quote }}
  labels: {{- include "capacity-exporter.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "capacity-exporter.selectorLabels" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ .Values.service.port }}, targetPort: metrics}
