apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "capacity-exporter.fullname" . }}
  namespace: {{ include "capacity-exporter.namespace" . | quote }}
  labels: {{- include "capacity-exporter.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels: {{- include "capacity-exporter.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      {{- $labels := include "capacity-exporter.labels" . }}
      labels: {{- include "capacity-exporter.addLabels" (list .Values.podLabels $labels) | nindent 8 }}
      {{- /* A changed config starts a new pod, so that a bad one fails the rollout and not some later restart. */}}
      {{- $checksum := dict "checksum/config" (include "capacity-exporter.config" . | sha256sum) }}
      annotations: {{- merge $checksum (.Values.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "capacity-exporter.serviceAccountName" . }}
      {{- include "capacity-exporter.pod" . | trim | nindent 6 }}
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- $spread := .Values.topologySpreadConstraints }}
      {{- if and (not $spread) (gt (int .Values.replicaCount) 1) }}
      {{- $spread = list (dict "topologyKey" "kubernetes.io/hostname" "maxSkew" 1 "whenUnsatisfiable" "ScheduleAnyway") }}
      {{- end }}
      {{- with $spread }}
      topologySpreadConstraints:
        {{- range . }}
        {{- list . | toYaml | nindent 8 }}
          {{- if not (hasKey . "labelSelector") }}
          labelSelector:
            matchLabels: {{- include "capacity-exporter.selectorLabels" $ | nindent 14 }}
          {{- end }}
        {{- end }}
      {{- end }}
      containers:
        - name: exporter
          {{- include "capacity-exporter.container" . | nindent 10 }}
          args: {{- include "capacity-exporter.args" . | nindent 12 }}
          {{- with .Values.extraEnv }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 9847}
          {{- with .Values.livenessProbe }}
          livenessProbe: {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- with .Values.readinessProbe }}
          readinessProbe: {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- with .Values.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/capacity-exporter, readOnly: true}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ include "capacity-exporter.fullname" . }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
