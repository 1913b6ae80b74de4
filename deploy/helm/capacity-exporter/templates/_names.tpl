{{/* Names and labels. */}}

{{- define "capacity-exporter.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "capacity-exporter.fullname" -}}
{{- $name := include "capacity-exporter.name" . }}
{{- $joined := ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name) }}
{{- .Values.fullnameOverride | default $joined | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "capacity-exporter.namespace" -}}
{{ .Values.namespaceOverride | default .Release.Namespace }}
{{- end }}

{{/* The observer's form of a name: capacity-exporter becomes capacity-observer. */}}
{{- define "capacity-exporter.forObserver" -}}
{{ trimSuffix "-exporter" . | trunc 54 | trimSuffix "-" }}-observer
{{- end }}

{{- define "capacity-exporter.observer.name" -}}
{{ include "capacity-exporter.name" . | include "capacity-exporter.forObserver" }}
{{- end }}

{{- define "capacity-exporter.observer.fullname" -}}
{{ include "capacity-exporter.fullname" . | include "capacity-exporter.forObserver" }}
{{- end }}

{{- define "capacity-exporter.serviceAccountName" -}}
{{- $own := .Values.serviceAccount.create | ternary (include "capacity-exporter.fullname" .) "" }}
{{- .Values.serviceAccount.name | default $own | required "serviceAccount.name is needed when create is false" }}
{{- end }}

{{- define "capacity-exporter.observer.serviceAccountName" -}}
{{- $account := .Values.observer.serviceAccount }}
{{- $own := $account.create | ternary (include "capacity-exporter.observer.fullname" .) "" }}
{{- $account.name | default $own | required "observer.serviceAccount.name is needed when create is false" }}
{{- end }}

{{- define "capacity-exporter.selectorLabels" -}}
app.kubernetes.io/name: {{ include "capacity-exporter.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "capacity-exporter.observer.selectorLabels" -}}
app.kubernetes.io/name: {{ include "capacity-exporter.observer.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* A selector of the exporter and the observer. */}}
{{- define "capacity-exporter.selectorOfBoth" -}}
matchLabels:
  app.kubernetes.io/instance: {{ .Release.Name | quote }}
matchExpressions:
  - key: app.kubernetes.io/name
    operator: In
    values:
      - {{ include "capacity-exporter.name" . | quote }}
      - {{ include "capacity-exporter.observer.name" . | quote }}
{{- end }}

{{/* The labels of every object, less the selector's. */}}
{{- define "capacity-exporter.releaseLabels" -}}
{{- $chart := printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | trimAll "-_." }}
{{- $version := .Chart.AppVersion | replace "+" "_" | trunc 63 | trimAll "-_." }}
{{- $labels := dict "helm.sh/chart" $chart "app.kubernetes.io/version" $version }}
{{- merge (dict "app.kubernetes.io/managed-by" .Release.Service) (.Values.commonLabels | default dict) $labels | toYaml }}
{{- end }}

{{- define "capacity-exporter.labels" -}}
{{- $selector := include "capacity-exporter.selectorLabels" . | fromYaml }}
{{- include "capacity-exporter.releaseLabels" . | fromYaml | merge $selector | toYaml }}
{{- end }}

{{- define "capacity-exporter.observer.labels" -}}
{{- $selector := include "capacity-exporter.observer.selectorLabels" . | fromYaml }}
{{- include "capacity-exporter.releaseLabels" . | fromYaml | merge $selector | toYaml }}
{{- end }}

{{/* Adds a map of labels to the text of others, with no key twice. Takes (list MAP TEXT); the text wins. */}}
{{- define "capacity-exporter.addLabels" -}}
{{ merge (last . | fromYaml) (first . | default dict) | toYaml }}
{{- end }}
