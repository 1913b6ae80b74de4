# The exporter, its alerts and its dashboards, for kube-prometheus-stack. Name the image and the release below.
# To give the alerts links to runbooks and dashboards, add the patch under "Links" in docs/alerts.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
components:
  - ../../components/prometheus-operator
  - ../../components/grafana-sidecar
images:
  - name: capacity-exporter
    newName: registry.example.com/capacity-exporter
    newTag: dev
labels:
  # The stack's Helm release, from "helm list -A". Its Prometheus ignores monitors and rules without this label.
  - pairs:
      release: kube-prometheus-stack
