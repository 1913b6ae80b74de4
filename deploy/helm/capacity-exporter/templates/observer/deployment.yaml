{{- $observer := .Values.observer }}
{{- if $observer.enabled }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "capacity-exporter.observer.fullname" . }}
  namespace: {{ include "capacity-exporter.namespace" . | quote }}
  labels: {{- include "capacity-exporter.observer.labels" . | nindent 4 }}
spec:
  replicas: 1
  selector:
    matchLabels: {{- include "capacity-exporter.observer.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      {{- $labels := include "capacity-exporter.observer.labels" . }}
      labels: {{- include "capacity-exporter.addLabels" (list .Values.podLabels $labels) | nindent 8 }}
      {{- $annotations := dict "kubectl.kubernetes.io/default-container" "observer" }}
      annotations: {{- .Values.podAnnotations | default dict | merge $annotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "capacity-exporter.observer.serviceAccountName" . }}
      # The token is mounted by hand, so that the container that talks to Prometheus has none.
      automountServiceAccountToken: false
      {{- include "capacity-exporter.pod" . | trim | nindent 6 }}
      containers:
        - name: observer
          {{- include "capacity-exporter.container" . | nindent 10 }}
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
          resources: {{- toYaml $observer.resources | nindent 12 }}
          volumeMounts:
            - {name: sockets, mountPath: /run/observer}
            - {name: token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
        - name: metrics-server
          {{- include "capacity-exporter.container" . | nindent 10 }}
          command: [/capacity-observer]
          args:
            - plugin
            - metrics-server
            - --endpoint=/run/observer/metrics-server.sock
          resources: {{- toYaml $observer.metricsServerPlugin.resources | nindent 12 }}
          volumeMounts:
            - {name: sockets, mountPath: /run/observer}
            - {name: token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
        - name: prometheus
          {{- include "capacity-exporter.container" . | nindent 10 }}
          command: [/capacity-observer]
          args:
            - plugin
            - prometheus
            - --endpoint=/run/observer/prometheus.sock
            - --prometheus.url=$(PROMETHEUS_URL)
            {{- range $observer.prometheusPlugin.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: PROMETHEUS_URL, value: {{ quote $observer.prometheusUrl }}}
          resources: {{- toYaml $observer.prometheusPlugin.resources | nindent 12 }}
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
{{- end }}
