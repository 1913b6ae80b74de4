# A cluster with something of every kind that a snapshot keeps, and with secrets where people leave them.
# Free: a has 2 cores and 6Gi, b has 3 cores and 7Gi, of which 1 core is held for a nominated pod, and gpu is tainted.
apiVersion: v1
kind: NodeList
items:
- metadata: {name: a, labels: {kubernetes.io/hostname: a, rack: r1}, annotations: {bootstrap: SECRET}}
  spec: {providerID: SECRET}
  status: {capacity: {cpu: 5, memory: 9Gi, pods: 10}, allocatable: {cpu: 4, memory: 8Gi, pods: 10}, conditions: [{type: Ready, status: "True", message: SECRET}]}
- metadata: {name: b, labels: {kubernetes.io/hostname: b, rack: r2}}
  status: {capacity: {cpu: 4, memory: 8Gi, pods: 10}, allocatable: {cpu: 4, memory: 8Gi, pods: 10}, conditions: [{type: Ready, status: "True"}]}
- metadata: {name: gpu, labels: {kubernetes.io/hostname: gpu}}
  spec: {unschedulable: true, taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}
  status: {capacity: {cpu: 8, memory: 32Gi, pods: 10, nvidia.com/gpu: 2}, allocatable: {cpu: 8, memory: 32Gi, pods: 10, nvidia.com/gpu: 2}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: PodList
items:
- metadata:
    namespace: shop
    name: proxy
    labels: {app: proxy}
    annotations: {kubectl.kubernetes.io/last-applied-configuration: SECRET}
    ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: proxy, uid: SECRET, controller: true}]
  spec:
    nodeName: a
    hostNetwork: true
    initContainers: [{name: log, restartPolicy: Always, command: [SECRET], resources: {requests: {cpu: 500m}}}]
    containers:
    - {name: main, image: SECRET, args: [SECRET], env: [{name: TOKEN, value: SECRET}], ports: [{containerPort: 80}], resources: {requests: {cpu: 1500m, memory: 2Gi}, limits: {memory: 4Gi}}}
  status: {phase: Running, podIP: SECRET}
- metadata: {namespace: lab, name: study-0, labels: {notebook-name: study}}
  spec:
    nodeName: b
    overhead: {cpu: 250m}
    affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, namespaceSelector: {}, labelSelector: {matchLabels: {app: noisy}}}]}}
    containers: [{name: main, resources: {requests: {cpu: 500m, memory: 1Gi}}}]
  status: {phase: Running, containerStatuses: [{name: main, imageID: SECRET, resources: {requests: {cpu: 750m, memory: 1Gi}}}]}
- metadata: {namespace: team, name: waiting}
  spec:
    priority: 100
    priorityClassName: gold
    nodeSelector: {rack: r2}
    containers: [{name: main, resources: {requests: {cpu: 1}}}]
  status: {phase: Pending, nominatedNodeName: b, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: "0/3 nodes are available."}]}
- metadata: {namespace: lab, name: train}
  spec:
    tolerations: [{operator: Exists}]
    affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {}}]}}
    volumes: [{name: data, persistentVolumeClaim: {claimName: training-data}}, {name: keys, secret: {secretName: SECRET}}]
    containers: [{name: main, resources: {requests: {nvidia.com/gpu: 1}, limits: {nvidia.com/gpu: 1}}}]
  status: {phase: Pending}
---
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Secret, metadata: {name: SECRET}, stringData: {key: SECRET}}
- apiVersion: v1
  kind: ResourceQuota
  metadata: {namespace: team, name: gold, annotations: {owner: SECRET}}
  spec: {hard: {requests.cpu: 1}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [gold]}]}}
  status: {hard: {requests.cpu: 1}, used: {requests.cpu: 1}}
- {apiVersion: v1, kind: LimitRange, metadata: {namespace: team, name: limits}, spec: {limits: [{type: Container, defaultRequest: {memory: 4Gi}}]}}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: gold}, value: 100, preemptionPolicy: Never, description: SECRET}
- {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, handler: SECRET, overhead: {podFixed: {cpu: 1}}}
- {apiVersion: metrics.k8s.io/v1beta1, kind: NodeMetrics, metadata: {name: a}, timestamp: "2026-03-01T12:00:00Z", window: 20s, usage: {cpu: 1, memory: 3Gi}}
- {apiVersion: metrics.k8s.io/v1beta1, kind: PodMetrics, metadata: {namespace: lab, name: study-0}, timestamp: "2026-03-01T12:00:00Z", window: 1h0m0s, containers: [{name: main, usage: {cpu: 5m, memory: 1Gi}}]}
- apiVersion: capacity-exporter/v1
  kind: KubeletConfigz
  metadata: {name: a}
  kubeletconfig: {kubeReserved: {cpu: "1", memory: 924Mi}, evictionHard: {memory.available: 100Mi}, staticPodURLHeader: {Authorization: [SECRET]}}
- apiVersion: kubeflow.org/v1
  kind: Notebook
  metadata: {namespace: lab, name: study, annotations: {notebooks.kubeflow.org/last-activity: "2026-03-01T10:00:00Z", token: SECRET}}
  spec: {template: {spec: {containers: [{env: [{name: TOKEN, value: SECRET}]}]}}}
