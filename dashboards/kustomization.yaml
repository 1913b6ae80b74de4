# Here because a kustomization cannot read a file above itself. The grafana-sidecar component includes it.
# A ConfigMap for each dashboard, since kubectl apply copies an object into an annotation of at most 256 KiB.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: capacity-exporter
generatorOptions:
  disableNameSuffixHash: true
  labels:
    app.kubernetes.io/name: capacity-exporter
    grafana_dashboard: "1"
  annotations:
    grafana_folder: Capacity
# The sidecar writes every key into one directory, where a plain cluster.json could overwrite another project's.
configMapGenerator:
  - {name: capacity-dashboard-cluster, files: [capacity-cluster.json=cluster.json]}
  - {name: capacity-dashboard-node, files: [capacity-node.json=node.json]}
  - {name: capacity-dashboard-over-100, files: [capacity-over-100.json=over-100.json]}
  - {name: capacity-dashboard-reservations, files: [capacity-reservations.json=reservations.json]}
  - {name: capacity-dashboard-headroom, files: [capacity-headroom.json=headroom.json]}
  - {name: capacity-dashboard-cost, files: [capacity-cost.json=cost.json]}
  - {name: capacity-dashboard-observer, files: [capacity-observer.json=observer.json]}
  - {name: capacity-dashboard-fleet, files: [capacity-fleet.json=fleet.json]}
