# The four shapes of indicant among Arbiter's examples (manifests/example/observer in github.com/kube-arbiter/arbiter).
---
apiVersion: arbiter.k8s.com.cn/v1alpha1
kind: ObservabilityIndicant
metadata: {name: node-cpu}
spec:
  source: metrics-server
  targetRef: {group: "", version: v1, index: 0, name: "", kind: Node, namespace: "", labels: {data-test: data-test}}
  metric:
    historyLimit: 1
    timeRangeSeconds: 3600
    metricIntervalSeconds: 15
    metrics:
      cpu:
        unit: m
        aggregations: [time]
        description: ""
        query: ""
status: {phase: "", conditions: [], metrics: {}}
---
apiVersion: arbiter.k8s.com.cn/v1alpha1
kind: ObservabilityIndicant
metadata: {name: pod-memory}
spec:
  source: prometheus
  targetRef: {group: "", version: v1, index: 0, name: "", kind: Pod, namespace: arbiter-system, labels: {app: mem-cost}}
  metric:
    historyLimit: 1
    timeRangeSeconds: 3600
    metricIntervalSeconds: 30
    metrics:
      memory:
        unit: byte
        aggregations: []
        description: ""
        query: sum(container_memory_working_set_bytes{namespace="{{.metadata.namespace}}", pod="{{.metadata.name}}"})
status: {phase: "", conditions: [], metrics: {}}
---
apiVersion: arbiter.k8s.com.cn/v1alpha1
kind: ObservabilityIndicant
metadata: {name: cluster-cpu}
spec:
  source: prometheus
  targetRef: {group: "", version: v1, index: 0, name: "", kind: Node, namespace: ""}
  metric:
    historyLimit: 1
    timeRangeSeconds: 3600
    metricIntervalSeconds: 30
    metrics:
      cpu:
        unit: m
        aggregations: [max]
        description: ""
        query: 1000 * sum(kube_node_status_allocatable{resource="cpu"})
status: {phase: "", conditions: [], metrics: {}}
---
apiVersion: arbiter.k8s.com.cn/v1alpha1
kind: ObservabilityIndicant
metadata: {name: each-node}
spec:
  source: prometheus
  targetRef: {group: "", version: v1, index: 0, name: "", kind: None, namespace: ""}
  metric:
    historyLimit: 1
    timeRangeSeconds: 3600
    metricIntervalSeconds: 30
    metrics:
      cpu:
        unit: ""
        aggregations: []
        description: ""
        query: max by (node) (kube_node_status_allocatable{resource="cpu"})
status: {phase: "", conditions: [], metrics: {}}
