apiVersion: apps/v1
kind: Deployment
metadata:
  name: capacity-exporter
  namespace: capacity-exporter
  labels:
    app.kubernetes.io/name: capacity-exporter
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: capacity-exporter
  template:
    metadata:
      labels:
        app.kubernetes.io/name: capacity-exporter
    spec:
      serviceAccountName: capacity-exporter
      nodeSelector:
        kubernetes.io/os: linux
      # No user or group: the image has its own, and OpenShift assigns others.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: exporter
          # A placeholder: name yours in an overlay, or load one of this name into a local cluster.
          image: capacity-exporter
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --config.file=/etc/capacity-exporter/config.yaml
          ports:
            - {name: metrics, containerPort: 9847}
          livenessProbe:
            httpGet: {path: /-/healthy, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /-/ready, port: metrics}
            timeoutSeconds: 5
          # For up to 1,000 nodes; docs/performance.md sizes larger clusters. The storage is for the container's log:
          # a node that is short of disk first evicts the pods that use more than they request.
          resources:
            requests: {cpu: 50m, memory: 64Mi, ephemeral-storage: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/capacity-exporter, readOnly: true}
      volumes:
        - name: config
          configMap: {name: capacity-exporter}
