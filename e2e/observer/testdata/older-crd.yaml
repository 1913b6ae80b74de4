# The shape of Arbiter's CRD that matters to an upgrade: no status subresource, and few bounds.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: observabilityindicants.arbiter.k8s.com.cn
spec:
  group: arbiter.k8s.com.cn
  scope: Namespaced
  names: {kind: ObservabilityIndicant, plural: observabilityindicants, shortNames: [obi]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
