# Code generated from the table of kinds by "make chart". DO NOT EDIT.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capacity-exporter-reader
  labels:
    app.kubernetes.io/name: capacity-exporter
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: ["metrics.k8s.io"], resources: [nodes], verbs: [list]}
  - {apiGroups: ["metrics.k8s.io"], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [resourcequotas], verbs: [list]}
  - {apiGroups: ["karpenter.sh"], resources: [nodepools], verbs: [list]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [cluster-autoscaler-status], verbs: [list]}
  - {apiGroups: [""], resources: [limitranges], verbs: [list]}
  - {apiGroups: ["scheduling.k8s.io"], resources: [priorityclasses], verbs: [list]}
  - {apiGroups: [""], resources: [namespaces], verbs: [list]}
  - {apiGroups: ["apps"], resources: [replicasets], verbs: [list]}
  - {apiGroups: ["batch"], resources: [jobs], verbs: [list]}
  - {apiGroups: ["node.k8s.io"], resources: [runtimeclasses], verbs: [list]}
  - {apiGroups: ["apps"], resources: [deployments], verbs: [list]}
  - {apiGroups: ["apps"], resources: [statefulsets], verbs: [list]}
  - {apiGroups: ["apps"], resources: [daemonsets], verbs: [list]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [list]}
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [list]}
  - {apiGroups: ["storage.k8s.io"], resources: [storageclasses], verbs: [list]}
  - {apiGroups: ["storage.k8s.io"], resources: [csidrivers], verbs: [list]}
  - {apiGroups: ["storage.k8s.io"], resources: [csinodes], verbs: [list]}
  - {apiGroups: ["storage.k8s.io"], resources: [volumeattachments], verbs: [list]}
  - {apiGroups: ["resource.k8s.io"], resources: [deviceclasses], verbs: [list]}
  - {apiGroups: ["resource.k8s.io"], resources: [resourceslices], verbs: [list]}
  - {apiGroups: ["resource.k8s.io"], resources: [resourceclaims], verbs: [list]}
  - {apiGroups: ["resource.k8s.io"], resources: [resourceclaimtemplates], verbs: [list]}
  - {apiGroups: ["resource.k8s.io"], resources: [devicetaintrules], verbs: [list]}
  - {apiGroups: ["policy"], resources: [poddisruptionbudgets], verbs: [list]}
  - {apiGroups: ["autoscaling"], resources: [horizontalpodautoscalers], verbs: [list]}
  - {apiGroups: ["keda.sh"], resources: [scaledobjects], verbs: [list]}
  - {apiGroups: ["keda.sh"], resources: [scaledjobs], verbs: [list]}
  - {apiGroups: ["batch"], resources: [cronjobs], verbs: [list]}
