# Reads each kubelet's own figures for memory, disk, inodes and PIDs. Needs kubelet certificates that the cluster's CA signed.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ClusterRole, name: capacity-exporter}
    patch: |
      - op: add
        path: /rules/-
        value: {apiGroups: [""], resources: [nodes/stats], verbs: [get]}
  - target: {kind: Deployment, name: capacity-exporter}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --kubelet.stats=direct
