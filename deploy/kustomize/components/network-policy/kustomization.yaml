# Lets only the namespace monitoring, and those labelled capacity-exporter/client=true, reach the exporter.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - networkpolicy.yaml
