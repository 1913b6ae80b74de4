# One node's usage from metrics-server, in millicores and bytes, for the last ten minutes.
apiVersion: arbiter.k8s.com.cn/v1alpha1
kind: ObservabilityIndicant
metadata:
  name: node-usage
spec:
  source: metrics-server
  targetRef:
    group: ""
    version: v1
    kind: Node
    labels: {kubernetes.io/os: linux}
    index: 0
  metric:
    metricIntervalSeconds: 15
    timeRangeSeconds: 600
    historyLimit: 1
    metrics:
      cpu: {unit: m, aggregations: [time]}
      memory: {unit: byte, aggregations: [time]}
