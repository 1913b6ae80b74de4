{{- if and .Values.observer.enabled .Values.observer.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "capacity-exporter.observer.serviceAccountName" . }}
  namespace: {{ include "capacity-exporter.namespace" . | quote }}
  labels: {{- include "capacity-exporter.observer.labels" . | nindent 4 }}
  {{- with .Values.observer.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
