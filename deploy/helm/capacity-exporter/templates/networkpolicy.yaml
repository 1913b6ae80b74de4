{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "capacity-exporter.fullname" . }}
  namespace: {{ include "capacity-exporter.namespace" . | quote }}
  labels: {{- include "capacity-exporter.labels" . | nindent 4 }}
spec:
  podSelector: {{- include "capacity-exporter.selectorOfBoth" . | nindent 4 }}
  # Egress stays open: no rule names the API server on every cluster and network plugin.
  policyTypes: [Ingress]
  {{- /* A rule with no peers would admit everyone. */}}
  {{- with .Values.networkPolicy.from }}
  ingress:
    - from: {{- toYaml . | nindent 8 }}
      ports:
        - {port: metrics, protocol: TCP}
  {{- end }}
{{- end }}
