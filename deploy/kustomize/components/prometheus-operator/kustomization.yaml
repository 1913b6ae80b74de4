# A ServiceMonitor and the alerts, for a Prometheus that the operator runs.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - servicemonitor.yaml
  - ../../../../alerts
