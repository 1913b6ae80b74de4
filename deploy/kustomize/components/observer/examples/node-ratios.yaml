# How full one node is, on both bases, in thousandths: 850 is 85%.
# Make one for each node, by name or with index 0, 1, 2 and so on.
apiVersion: arbiter.k8s.com.cn/v1alpha1
kind: ObservabilityIndicant
metadata:
  name: node-ratios
spec:
  source: prometheus
  targetRef:
    group: ""
    version: v1
    kind: Node
    labels: {kubernetes.io/os: linux}
    index: 0
  metric:
    metricIntervalSeconds: 30
    timeRangeSeconds: 600
    historyLimit: 1
    metrics:
      cpu-requested-of-allocatable:
        unit: m
        aggregations: [max]
        query: 1000 * max(capacity_node_requested_ratio{node="{{.metadata.name}}", resource="cpu", basis="allocatable"})
      cpu-requested-of-capacity:
        unit: m
        aggregations: [max]
        query: 1000 * max(capacity_node_requested_ratio{node="{{.metadata.name}}", resource="cpu", basis="capacity"})
      memory-requested-of-allocatable:
        unit: m
        aggregations: [max]
        query: 1000 * max(capacity_node_requested_ratio{node="{{.metadata.name}}", resource="memory", basis="allocatable"})
      memory-requested-of-capacity:
        unit: m
        aggregations: [max]
        query: 1000 * max(capacity_node_requested_ratio{node="{{.metadata.name}}", resource="memory", basis="capacity"})
      cpu-usage-of-allocatable:
        unit: m
        aggregations: [avg]
        query: 1000 * max(capacity_node_usage_ratio{node="{{.metadata.name}}", resource="cpu", basis="allocatable"})
      cpu-usage-of-capacity:
        unit: m
        aggregations: [avg]
        query: 1000 * max(capacity_node_usage_ratio{node="{{.metadata.name}}", resource="cpu", basis="capacity"})
      memory-usage-of-allocatable:
        unit: m
        aggregations: [avg]
        query: 1000 * max(capacity_node_usage_ratio{node="{{.metadata.name}}", resource="memory", basis="allocatable"})
      memory-usage-of-capacity:
        unit: m
        aggregations: [avg]
        query: 1000 * max(capacity_node_usage_ratio{node="{{.metadata.name}}", resource="memory", basis="capacity"})
