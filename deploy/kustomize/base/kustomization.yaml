# The exporter alone. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - rbac.yaml
  - deployment.yaml
  - service.yaml
configMapGenerator:
  - name: capacity-exporter
    namespace: capacity-exporter
    files: [config.yaml]
    options:
      labels:
        app.kubernetes.io/name: capacity-exporter
