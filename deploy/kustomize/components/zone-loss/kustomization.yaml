# Simulates the loss of each zone. That needs the objects which tie pods to nodes, and memory for every pod.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ClusterRole, name: capacity-exporter}
    patch: |
      - op: add
        path: /rules/-
        value: {apiGroups: [""], resources: [persistentvolumeclaims, persistentvolumes], verbs: [list, watch]}
      - op: add
        path: /rules/-
        value:
          apiGroups: [storage.k8s.io]
          resources: [storageclasses, csidrivers, csinodes, volumeattachments]
          verbs: [list, watch]
      - op: add
        path: /rules/-
        value:
          apiGroups: [resource.k8s.io]
          resources: [deviceclasses, resourceslices, resourceclaims, resourceclaimtemplates, devicetaintrules]
          verbs: [list, watch]
  - target: {kind: Deployment, name: capacity-exporter}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --loss.label=topology.kubernetes.io/zone
