# Reads each kubelet's own reservation settings. Needs Kubernetes 1.33, and kubelet certificates that the cluster's CA signed.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ClusterRole, name: capacity-exporter}
    patch: |
      - op: add
        path: /rules/-
        value: {apiGroups: [""], resources: [nodes/configz], verbs: [get]}
  - target: {kind: Deployment, name: capacity-exporter}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --kubelet.configz=direct
