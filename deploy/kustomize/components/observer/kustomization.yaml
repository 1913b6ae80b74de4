# The ObservabilityIndicant controller and its two plugins. See docs/observer.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - crd.yaml
  - rbac.yaml
  - deployment.yaml
  - service.yaml
