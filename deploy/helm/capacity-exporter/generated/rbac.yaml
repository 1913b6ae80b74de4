# Code generated from the table of kinds by "make chart". DO NOT EDIT.
always:
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: ["metrics.k8s.io"], resources: [nodes], verbs: [list]}
  - {apiGroups: ["metrics.k8s.io"], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [resourcequotas], verbs: [list, watch]}
classes:
  - {apiGroups: [""], resources: [limitranges], verbs: [list, watch]}
  - {apiGroups: ["scheduling.k8s.io"], resources: [priorityclasses], verbs: [list, watch]}
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
resourcePools:
  - {apiGroups: [""], resources: [limitranges], verbs: [list, watch]}
  - {apiGroups: ["scheduling.k8s.io"], resources: [priorityclasses], verbs: [list, watch]}
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
--collector.devices:
  - {apiGroups: ["resource.k8s.io"], resources: [resourceslices], verbs: [list, watch]}
  - {apiGroups: ["resource.k8s.io"], resources: [resourceclaims], verbs: [list, watch]}
--loss.label:
  - {apiGroups: [""], resources: [limitranges], verbs: [list, watch]}
  - {apiGroups: ["scheduling.k8s.io"], resources: [priorityclasses], verbs: [list, watch]}
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [list, watch]}
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [list, watch]}
  - {apiGroups: ["storage.k8s.io"], resources: [storageclasses], verbs: [list, watch]}
  - {apiGroups: ["storage.k8s.io"], resources: [csidrivers], verbs: [list, watch]}
  - {apiGroups: ["storage.k8s.io"], resources: [csinodes], verbs: [list, watch]}
  - {apiGroups: ["storage.k8s.io"], resources: [volumeattachments], verbs: [list, watch]}
  - {apiGroups: ["resource.k8s.io"], resources: [deviceclasses], verbs: [list, watch]}
  - {apiGroups: ["resource.k8s.io"], resources: [resourceslices], verbs: [list, watch]}
  - {apiGroups: ["resource.k8s.io"], resources: [resourceclaims], verbs: [list, watch]}
  - {apiGroups: ["resource.k8s.io"], resources: [resourceclaimtemplates], verbs: [list, watch]}
  - {apiGroups: ["resource.k8s.io"], resources: [devicetaintrules], verbs: [list, watch]}
--team.label:
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
--web.enable-fit:
  - {apiGroups: [""], resources: [limitranges], verbs: [list, watch]}
  - {apiGroups: ["scheduling.k8s.io"], resources: [priorityclasses], verbs: [list, watch]}
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
