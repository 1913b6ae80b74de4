# The values that users of the prometheus-community charts set. Each that says "mine" must reach an object.
global: {imageRegistry: mine-1.example.com, imagePullSecrets: [mine-2]}
image: {repository: mine-3/exporter, tag: 20261225}
imagePullSecrets: [{name: mine-4}]
replicaCount: 3
extraArgs: [--pool.label=mine-5]
extraEnv: [{name: TEAM, value: mine-6}]
extraVolumes: [{name: extra, secret: {secretName: mine-7}}]
extraVolumeMounts: [{name: extra, mountPath: /mine-8}]
extraManifests:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: mine-9, labels: {app.kubernetes.io/instance: "{{ .Release.Name }}"}}
commonLabels: {team: mine-10}
podLabels: {tier: mine-11, app.kubernetes.io/name: must-not-break-the-selector}
podAnnotations: {note: mine-12}
nodeSelector: {pool: mine-13}
tolerations: [{key: mine-14, operator: Exists}]
affinity:
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: mine-15, labelSelector: {}}]
topologySpreadConstraints: [{topologyKey: mine-16, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}]
priorityClassName: system-cluster-critical
podDisruptionBudget: {maxUnavailable: 50%}
resources: {limits: {memory: 1Gi}}
service: {type: NodePort, port: 80, annotations: {note: mine-17}}
serviceAccount: {name: mine-18, annotations: {note: mine-19}}
serviceMonitor:
  enabled: true
  namespace: default
  additionalLabels: {release: mine-20}
  interval: 1m
  scrapeTimeout: 30s
  scheme: https
  tlsConfig: {serverName: mine-34}
  basicAuth: {password: {name: mine-35, key: password}}
  relabelings: [{targetLabel: cluster, replacement: mine-21}]
  metricRelabelings: [{action: drop, sourceLabels: [__name__], regex: mine-22}]
prometheusRule:
  enabled: true
  namespace: default
  additionalLabels: {release: mine-23}
  runbookUrl: https://mine-24.example.com
  grafanaUrl: https://mine-25.example.com
  alerts:
    CapacityPoolRequestsNearlyFull: {threshold: 0.8, severity: mine-26, for: 1h}
  rules: [{alert: Extra, expr: vector(1), annotations: {summary: "{{ $value }} mine-27"}}]
dashboards: {enabled: true, namespace: default, label: mine-28, labelValue: 1, annotations: {grafana_folder: mine-29}}
networkPolicy: {enabled: true, from: [{podSelector: {matchLabels: {app: mine-30}}}]}
observer:
  enabled: true
  prometheusUrl: http://mine-31:9090
  serviceAccount: {name: mine-32, annotations: {note: mine-33}}
  prometheusPlugin: {extraArgs: [--log.level=debug]}
