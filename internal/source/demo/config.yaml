version: 1
resourcePools:
  - name: default
    default: true
    namespace: notebooks
    classes:
      - &small
        name: small
        default: true
        cpu: 500m
        memory: 1Gi
        tolerations: [{key: dedicated, value: notebooks}]
        nodeAffinities: [{key: eks.amazonaws.com/nodegroup, values: [notebooks]}]
      - {<<: *small, name: medium, default: false, cpu: 1, memory: 4Gi}
      - {<<: *small, name: large, default: false, cpu: 3, memory: 12Gi}
      - name: batch
        cpu: 2
        memory: 6Gi
        nodeAffinities: [{key: karpenter.sh/nodepool, values: [batch]}]
  - name: research
    namespace: notebooks
    users: [user-1, user-2]
    quota: {cpu: 5, memory: 17Gi}
    hibernateAfter: 3d
    classes:
      - *small
      - {<<: *small, name: standard, default: false, cpu: 2, memory: 8Gi}
  - name: gpu
    namespace: notebooks
    users: [user-1]
    quota: {cpu: 16, memory: 64Gi, gpu: 4}
    sidecar: {cpu: 40m, memory: 32Mi}
    classes:
      - name: one-gpu
        cpu: 4
        memory: 16Gi
        gpu: 1
        defaultStorage: 20Gi
        maxStorage: 200Gi
        tolerations: [{key: nvidia.com/gpu}]
idle:
  selector: notebook-name
  hibernateAfter: 1d
  deleteAfter: 14d
  owner:
    apiVersion: kubeflow.org/v1
    kind: Notebook
    resource: notebooks
    nameLabel: notebook-name
    lastActivity: {annotation: notebooks.kubeflow.org/last-activity}
    hibernatedSince: {annotation: kubeflow-resource-stopped}
# These prices are made up. The two nodes on premises have none, to show what a total then says.
prices:
  currency: USD
  instanceTypes:
    n1-standard-2: {perHour: 0.10}
    e2-small: {perHour: 0.02}
    m5a.xlarge: {perHour: 0.18}
    g4dn.12xlarge: {perHour: 4.00}
    Standard_D8s_v5: {perHour: 0.40}
