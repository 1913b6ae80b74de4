apiVersion: apps/v1
kind: Deployment
metadata:
  name: capacity-observer
  namespace: capacity-exporter
  labels:
    app.kubernetes.io/name: capacity-observer
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: capacity-observer
  template:
    metadata:
      labels:
        app.kubernetes.io/name: capacity-observer
      annotations:
        kubectl.kubernetes.io/default-container: observer
    spec:
      serviceAccountName: capacity-observer
      # The token is mounted by hand, so that the container that talks to Prometheus has none.
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
      # No user or group: the image has its own, and OpenShift assigns others.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: observer
          image: capacity-exporter
          imagePullPolicy: IfNotPresent
          command: [/capacity-observer]
          args:
            - run
            - --endpoint=/run/observer/metrics-server.sock
            - --endpoint=/run/observer/prometheus.sock
          ports:
            - {name: metrics, containerPort: 9848}
          livenessProbe:
            httpGet: {path: /-/healthy, port: metrics}
          readinessProbe:
            httpGet: {path: /-/ready, port: metrics}
          resources:
            requests: {cpu: 50m, memory: 128Mi, ephemeral-storage: 64Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: sockets, mountPath: /run/observer}
            - {name: token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
        - name: metrics-server
          image: capacity-exporter
          imagePullPolicy: IfNotPresent
          command: [/capacity-observer]
          args:
            - plugin
            - metrics-server
            - --endpoint=/run/observer/metrics-server.sock
          resources:
            requests: {cpu: 10m, memory: 32Mi, ephemeral-storage: 16Mi}
            limits: {memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: sockets, mountPath: /run/observer}
            - {name: token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
        - name: prometheus
          image: capacity-exporter
          imagePullPolicy: IfNotPresent
          command: [/capacity-observer]
          args:
            - plugin
            - prometheus
            - --endpoint=/run/observer/prometheus.sock
            - --prometheus.url=$(PROMETHEUS_URL)
          env:
            - {name: PROMETHEUS_URL, value: "http://prometheus-operated.monitoring.svc:9090"}
          resources:
            requests: {cpu: 10m, memory: 32Mi, ephemeral-storage: 16Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: sockets, mountPath: /run/observer}
      volumes:
        - name: sockets
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
        - name: token
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - configMap:
                  name: kube-root-ca.crt
                  items: [{key: ca.crt, path: ca.crt}]
              - downwardAPI:
                  items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]
