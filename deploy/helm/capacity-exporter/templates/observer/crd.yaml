{{- if and .Values.observer.enabled .Values.observer.installCRD }}
{{- /* Not in crds/, which Helm would install whatever the switch says, and never upgrade. */}}
{{- $crd := .Files.Get "generated/crd.yaml" | fromYaml }}
{{- $_ := set $crd.metadata "labels" (include "capacity-exporter.observer.labels" . | fromYaml) }}
{{- $_ = set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{ toYaml $crd }}
{{- end }}
