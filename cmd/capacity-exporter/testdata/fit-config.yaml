version: 1
resourcePools:
  - name: open
    default: true
    classes:
      - {name: small, default: true, cpu: 1, memory: 1Gi}
      - {name: huge, cpu: 16, memory: 1Gi}
  - name: private
    namespace: lab
    users: [user-1]
    quota: {cpu: 2}
    classes:
      - {name: medium, cpu: 2, memory: 1Gi}
idle:
  selector: notebook-name
  owner:
    apiVersion: kubeflow.org/v1
    kind: Notebook
    resource: notebooks
    nameLabel: notebook-name
    lastActivity: {annotation: notebooks.kubeflow.org/last-activity}
