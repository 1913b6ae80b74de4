apiVersion: v1
kind: ServiceAccount
metadata:
  name: capacity-exporter
  namespace: capacity-exporter
  labels:
    app.kubernetes.io/name: capacity-exporter
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capacity-exporter
  labels:
    app.kubernetes.io/name: capacity-exporter
rules:
  - apiGroups: [""]
    resources: [nodes, pods, resourcequotas]
    verbs: [list, watch]
  - apiGroups: [metrics.k8s.io]
    resources: [nodes, pods]
    verbs: [list]
  # The autoscalers' limits. No other ConfigMap can be read.
  - apiGroups: [karpenter.sh]
    resources: [nodepools]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-autoscaler-status]
    verbs: [list, watch]
  # These are read only with classes in the config or --web.enable-fit, and namespaces with --team.label too.
  - apiGroups: [""]
    resources: [limitranges, namespaces]
    verbs: [list, watch]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  # These are read only with --collector.devices.
  - apiGroups: [resource.k8s.io]
    resources: [resourceslices, resourceclaims]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capacity-exporter
  labels:
    app.kubernetes.io/name: capacity-exporter
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: capacity-exporter}
subjects:
  - {kind: ServiceAccount, name: capacity-exporter, namespace: capacity-exporter}
