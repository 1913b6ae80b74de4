apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: capacity-exporter
  namespace: capacity-exporter
  labels:
    app.kubernetes.io/name: capacity-exporter
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [capacity-exporter, capacity-observer]}
  # Egress stays open: no rule names the API server on every cluster and network plugin.
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
        - namespaceSelector:
            matchLabels: {capacity-exporter/client: "true"}
      ports:
        - {port: metrics, protocol: TCP}
