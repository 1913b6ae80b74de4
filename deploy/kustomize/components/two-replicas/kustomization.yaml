# Two exporters, on different nodes where possible. Each serves every series; the alerts and dashboards merge them.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - poddisruptionbudget.yaml
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: capacity-exporter, namespace: capacity-exporter}
      spec:
        replicas: 2
        template:
          spec:
            topologySpreadConstraints:
              - topologyKey: kubernetes.io/hostname
                maxSkew: 1
                whenUnsatisfiable: ScheduleAnyway
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: capacity-exporter
