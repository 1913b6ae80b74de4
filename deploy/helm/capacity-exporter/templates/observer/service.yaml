{{- if .Values.observer.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "capacity-exporter.observer.fullname" . }}
  namespace: {{ include "capacity-exporter.namespace" . | quote }}
  labels: {{- include "capacity-exporter.observer.labels" . | nindent 4 }}
spec:
  selector: {{- include "capacity-exporter.observer.selectorLabels" . | nindent 4 }}
  ports:
    - {name: metrics, port: 9848, targetPort: metrics}
{{- end }}
