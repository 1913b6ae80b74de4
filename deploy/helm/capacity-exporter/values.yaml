image:
  registry: ""
  # In a checkout this is a placeholder: name the image that you pushed with "make image".
  repository: capacity-exporter
  # By default, the chart's appVersion.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
global:
  imageRegistry: ""
  imagePullSecrets: []

# The configuration file (docs/configuration.md), as values or as text: --set-file config=config.yaml.
# A change rolls out new pods. With a bad one they do not start, so helm upgrade --wait fails and the old pods run on.
config:

# From 2, the replicas are spread over nodes and get a disruption budget. Each serves every series.
replicaCount: 1

# The node labels that name a node's pool; the first that it carries counts. By default, those of the managed providers
# and Karpenter.
poolLabels: []
# Also sum nodes by each of these labels, such as topology.kubernetes.io/zone.
groupLabels: []
# Also sum pods by this label: their own, or else their namespace's.
teamLabel: ""
# Simulate the loss of the nodes with each value of these labels, such as topology.kubernetes.io/zone. The exporter then
# keeps every pod in memory, and reads volumes and devices.
lossLabels: []

# Which series to export. Those of nodes are most of them, and the alerts on nodes need them.
collectors:
  node: true
  namespace: true
  # Each pool's devices, from ResourceSlices. Needs Kubernetes 1.34.
  devices: false

web:
  # Answer GET /api/v1/fit.
  enableFit: false
  # Name pods on the page, which anyone who reaches /metrics can open.
  enablePodNames: false
# The title of the page.
clusterName: ""

# Read each kubelet's own reservation settings. Needs Kubernetes 1.33, and kubelet certificates that the cluster's
# CA signed.
kubeletConfigz:
  enabled: false
# Read each kubelet's own figures for memory, disk, inodes and PIDs, to warn before it evicts. Needs the same
# certificates. Without kubeletConfigz, the thresholds of disk and inodes are assumed.
kubeletStats:
  enabled: false

# More flags of serve, such as --usage.interval=1m.
extraArgs: []

# Needs the Prometheus operator. kube-prometheus-stack ignores a monitor or rule that lacks its release label:
# additionalLabels: {release: kube-prometheus-stack}
serviceMonitor:
  enabled: false
  namespace: ""
  additionalLabels: {}
  # The alerts need a scrape at least every 2m.
  interval: 30s
  scrapeTimeout: ""
  # A series' namespace and node are those that it is about, never those where the exporter runs.
  honorLabels: true
  # For an exporter that has --web.config.file. They do not apply to the observer.
  scheme: ""
  tlsConfig: {}
  basicAuth: {}
  relabelings: []
  metricRelabelings: []

prometheusRule:
  enabled: false
  namespace: ""
  additionalLabels: {}
  # For the alerts' links: where your copy of alerts/runbooks is, and your Grafana.
  runbookUrl: ""
  grafanaUrl: ""
  # Changes to single alerts (docs/alerts.md). A change to NAME also applies to NAMEInfo, which stays info.
  #   CapacityNodeCPULimitsOvercommitted: {enabled: false}
  #   CapacityPoolRequestsNearlyFull: {threshold: 0.8, severity: critical, for: 1h}
  alerts: {}
  # Rules of your own.
  rules: []

# A ConfigMap for each dashboard, for Grafana's sidecar.
dashboards:
  enabled: false
  namespace: ""
  label: grafana_dashboard
  labelValue: "1"
  annotations:
    grafana_folder: Capacity

# Lets only these peers reach the exporter and the observer.
networkPolicy:
  enabled: false
  from:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
    - namespaceSelector:
        matchLabels: {capacity-exporter/client: "true"}

# The ObservabilityIndicant controller (docs/observer.md), which writes to the cluster. It shares the exporter's image,
# security contexts, pod labels and annotations, node selector, tolerations and priority.
observer:
  enabled: false
  # Helm never removes the CRD, for that would delete every indicant. Turn this off if another release owns it.
  installCRD: true
  prometheusUrl: http://prometheus-operated.monitoring.svc:9090
  serviceAccount:
    create: true
    name: ""
    annotations: {}
  resources:
    requests: {cpu: 50m, memory: 128Mi, ephemeral-storage: 64Mi}
    limits: {memory: 1Gi}
  metricsServerPlugin:
    resources:
      requests: {cpu: 10m, memory: 32Mi, ephemeral-storage: 16Mi}
      limits: {memory: 128Mi}
  prometheusPlugin:
    extraArgs: []
    resources:
      requests: {cpu: 10m, memory: 32Mi, ephemeral-storage: 16Mi}
      limits: {memory: 512Mi}

# The role grants what the flags and the config make the exporter read, and nothing else.
rbac:
  create: true
serviceAccount:
  create: true
  name: ""
  annotations: {}

# A ClusterRole, NAME-reader, that lets people and CI jobs run the commands. It only lists, and never Secrets.
readerRole:
  enabled: false
  # Whom to bind it to: [{kind: Group, name: platform}, {kind: ServiceAccount, name: deployer, namespace: ci}]
  subjects: []

service:
  type: ClusterIP
  port: 9847
  annotations: {}

# For up to 1,000 nodes; docs/performance.md sizes larger clusters. The storage is for the container's log: a node that
# is short of disk first evicts the pods that use more than they request.
resources:
  requests: {cpu: 50m, memory: 64Mi, ephemeral-storage: 64Mi}
  limits: {memory: 256Mi}

# No user or group: the image has its own, and OpenShift assigns others.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
containerSecurityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

livenessProbe:
  httpGet: {path: /-/healthy, port: metrics}
  timeoutSeconds: 5
readinessProbe:
  httpGet: {path: /-/ready, port: metrics}
  timeoutSeconds: 5

nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# These replace the spread over nodes. One with no labelSelector gets the exporter's.
topologySpreadConstraints: []
priorityClassName: ""
# Used from 2 replicas.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

podAnnotations: {}
podLabels: {}
commonLabels: {}
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
# More objects. Each is a template.
extraManifests: []

nameOverride: ""
fullnameOverride: ""
namespaceOverride: ""
