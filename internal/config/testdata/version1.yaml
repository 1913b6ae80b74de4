# Every key of format 1. Users have files like this, so every later release must read it as
# TestEveryKeyOfFormat1StillMeansTheSame says. Never edit it: a new key gets a new file.
version: 1

nodePools:
  - name: burst
    autoscaled: true
  - name: metal
    autoscaled: false
    reservation:
      name: house-rule
      kube:
        cpu: {fixed: 50m, perPod: 1m, max: 500m, tiers: [{upTo: 2, percent: 5}, {percent: 0.5}]}
        memory: {fixed: 256Mi, perPod: 8Mi, max: 8Gi, tiers: [{upTo: 4Gi, percent: 25}, {percent: 12.5}]}
        ephemeralStorage: {fixed: 1Gi, perPod: 10Mi, max: 20Gi, tiers: [{upTo: 100Gi, percent: 1}]}
      system:
        cpu: {fixed: 100m, perPod: 2m, max: 250m, tiers: [{upTo: 1, percent: 1}]}
        memory: {fixed: 128Mi, perPod: 1Mi, max: 1Gi, tiers: [{upTo: 1Gi, percent: 50}]}
        ephemeralStorage: {fixed: 2Gi, perPod: 20Mi, max: 4Gi, tiers: [{upTo: 50Gi, percent: 2}]}
      memoryEviction: 200Mi
      storageEviction: 5Gi

# The short form of one resource pool. It may have items only where resourcePools has none.
classes: []

resourcePools:
  - name: shared
    default: true
    public: true
    classes:
      - &small {name: small, default: true, cpu: 0.5, memory: 1Gi}
      - {<<: *small, name: medium, default: false, cpu: 2}
  - name: vision
    id: 7
    default: false
    public: false
    users: [user-1, user-2]
    namespace: notebooks
    quota: {cpu: 16, memory: 64G, gpu: 4}
    priorityClass: vision-quota
    gpuResource: amd.com/gpu
    sidecar: {cpu: 40m, memory: 32Mi}
    hibernateAfter: 2h
    deleteAfter: 0
    classes:
      - name: one-gpu
        default: true
        cpu: 4
        memory: 12Gi
        gpu: 1
        defaultStorage: 20G
        maxStorage: 200Gi
        tolerations:
          - {key: amd.com/gpu}
          - {key: dedicated, value: vision, effect: NoSchedule}
        nodeAffinities:
          - {key: example.com/gpu}
          - {key: topology.kubernetes.io/zone, values: [a, b], required: true}
          - {key: example.com/fast-disk, required: false}
        autoscaled: true

idle:
  selector: app=notebook,tier!=system
  container: notebook
  cpuThreshold: 150m
  inactiveFor: 45m
  hibernateAfter: 1d
  deleteAfter: 2w
  maxWorkloads: 50
  owner:
    apiVersion: example.com/v1
    kind: Notebook
    resource: notebooks
    nameLabel: notebook-name
    lastActivity: {annotation: example.com/last-activity}
    hibernatedSince: {field: status.hibernatedSince}
    resourcePool: {field: spec.pool}
