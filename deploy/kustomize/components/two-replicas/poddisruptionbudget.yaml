apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: capacity-exporter
  namespace: capacity-exporter
  labels:
    app.kubernetes.io/name: capacity-exporter
spec:
  maxUnavailable: 1
  # A broken exporter must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: capacity-exporter
