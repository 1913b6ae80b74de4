# Lets a kustomize install read the owners of idle workloads. Keep the rule that you need.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: capacity-exporter-owners}
rules:
  - {apiGroups: [kubeflow.org], resources: [notebooks], verbs: [list, watch]}
  - {apiGroups: [amalthea.dev], resources: [amaltheasessions], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: capacity-exporter-owners}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: capacity-exporter-owners}
subjects:
  - {kind: ServiceAccount, name: capacity-exporter, namespace: capacity-exporter}
