# A LimitRange that changes one pod and refuses another, and a constraint that fit does not model.
apiVersion: v1
kind: LimitRange
metadata: {name: sizes, namespace: team}
spec:
  limits:
    - type: Container
      default: {cpu: 500m, memory: 512Mi}
      defaultRequest: {cpu: 100m, memory: 128Mi}
      max: {cpu: 2, memory: 2Gi}
---
apiVersion: v1
kind: Pod
metadata: {name: defaulted, namespace: team}
spec:
  containers:
    - {name: main, image: example}
  volumes:
    - {name: data, iscsi: {targetPortal: storage.example, iqn: iqn.2001-04.example:data, lun: 0}}
---
apiVersion: v1
kind: Pod
metadata: {name: refused, namespace: team}
spec:
  containers:
    - {name: main, image: example, resources: {limits: {cpu: 4, memory: 1Gi}}}
