# Three nodes with the readings of well-known support questions, and five pods.
apiVersion: v1
kind: NodeList
items:
- metadata: {name: a, labels: {agentpool: small, rack: r1}}
  status: {capacity: {cpu: 1, memory: 1Gi, pods: 10}, allocatable: {cpu: 930m, memory: 1Gi, pods: 10}, conditions: [{type: Ready, status: "True"}]}
- metadata: {name: b, labels: {agentpool: small}}
  status: {capacity: {cpu: 2, memory: 1Gi, pods: 10}, allocatable: {cpu: 940m, memory: 1Gi, pods: 10}, conditions: [{type: Ready, status: "True"}]}
- metadata: {name: c, labels: {agentpool: large}}
  status: {capacity: {cpu: 2, memory: 2Gi, pods: 10}, allocatable: {cpu: 1930m, memory: 2Gi, pods: 10}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: PodList
items:
- metadata: {namespace: shop, name: web}
  spec: {nodeName: a, containers: [{name: main, resources: {requests: {cpu: 878m, memory: 256Mi}}}]}
- metadata: {namespace: shop, name: api}
  spec: {nodeName: c, containers: [{name: main, resources: {requests: {cpu: 500m}, limits: {cpu: 666m}}}]}
- metadata: {namespace: data, name: etl}
  spec: {nodeName: c, containers: [{name: main, resources: {requests: {cpu: 600m, memory: 1Gi}, limits: {cpu: 1500m}}}]}
- metadata: {namespace: data, name: done}
  spec: {nodeName: c, containers: [{name: main, resources: {requests: {cpu: 1}}}]}
  status: {phase: Succeeded}
- metadata: {namespace: data, name: waiting}
  spec: {containers: [{name: main, resources: {requests: {cpu: 8}}}]}
---
apiVersion: metrics.k8s.io/v1beta1
kind: NodeMetricsList
items:
- {metadata: {name: b}, timestamp: "2026-03-01T12:00:00Z", usage: {cpu: 162500000n, memory: 512Mi}}
