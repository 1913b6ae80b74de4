# How full a node's pool is, on both bases, in thousandths. A number needs a target
# (without one the record is JSON), so the pool is found through one of its nodes.
apiVersion: arbiter.k8s.com.cn/v1alpha1
kind: ObservabilityIndicant
metadata:
  name: pool-ratios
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
        query: >-
          1000 * max(capacity_pool_requested_ratio{resource="cpu", basis="allocatable"}
          and on (pool) capacity_node_info{node="{{.metadata.name}}"})
      cpu-requested-of-capacity:
        unit: m
        aggregations: [max]
        query: >-
          1000 * max(capacity_pool_requested_ratio{resource="cpu", basis="capacity"}
          and on (pool) capacity_node_info{node="{{.metadata.name}}"})
      memory-requested-of-allocatable:
        unit: m
        aggregations: [max]
        query: >-
          1000 * max(capacity_pool_requested_ratio{resource="memory", basis="allocatable"}
          and on (pool) capacity_node_info{node="{{.metadata.name}}"})
      memory-requested-of-capacity:
        unit: m
        aggregations: [max]
        query: >-
          1000 * max(capacity_pool_requested_ratio{resource="memory", basis="capacity"}
          and on (pool) capacity_node_info{node="{{.metadata.name}}"})
