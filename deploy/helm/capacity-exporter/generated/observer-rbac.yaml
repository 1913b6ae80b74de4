# Code generated from deploy/kustomize/components/observer/rbac.yaml by "make chart". DO NOT EDIT.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: capacity-observer
  namespace: capacity-exporter
  labels:
    app.kubernetes.io/name: capacity-observer
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capacity-observer
  labels:
    app.kubernetes.io/name: capacity-observer
rules:
  # patch only removes Arbiter's finalizer; a cluster that never ran Arbiter can drop it.
  - apiGroups: [arbiter.k8s.com.cn]
    resources: [observabilityindicants]
    verbs: [get, list, watch, patch]
  - apiGroups: [arbiter.k8s.com.cn]
    resources: [observabilityindicants/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list, watch]
  - apiGroups: [metrics.k8s.io]
    resources: [nodes, pods]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capacity-observer
  labels:
    app.kubernetes.io/name: capacity-observer
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: capacity-observer}
subjects:
  - {kind: ServiceAccount, name: capacity-observer, namespace: capacity-exporter}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: capacity-observer
  namespace: capacity-exporter
  labels:
    app.kubernetes.io/name: capacity-observer
rules:
  # RBAC cannot limit create to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [capacity-observer]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: capacity-observer
  namespace: capacity-exporter
  labels:
    app.kubernetes.io/name: capacity-observer
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: capacity-observer}
subjects:
  - {kind: ServiceAccount, name: capacity-observer, namespace: capacity-exporter}
