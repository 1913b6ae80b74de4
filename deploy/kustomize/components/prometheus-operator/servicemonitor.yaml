apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: capacity-exporter
  namespace: capacity-exporter
  labels:
    app.kubernetes.io/name: capacity-exporter
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [capacity-exporter, capacity-observer]}
  endpoints:
    - port: metrics
      interval: 30s
      # A series' namespace and node are those that it is about, never those where the exporter runs.
      honorLabels: true
      relabelings:
        - {action: labeldrop, regex: namespace|pod|container|service|endpoint}
