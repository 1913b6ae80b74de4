{{/* Changes the generated rules in place, as prometheusRule.alerts asks. Takes (list GROUPS NAME CHANGE). */}}
{{- define "capacity-exporter.changeAlert" -}}
{{- $groups := index . 0 }}
{{- $name := index . 1 }}
{{- $change := index . 2 }}
{{- $place := printf "prometheusRule.alerts.%s" $name }}

{{- $rules := list }}
{{- range $group := $groups }}
  {{- range $rule := $group.rules }}
    {{- if has (get $rule "alert") (list $name (print $name "Info")) }}
      {{- $rules = append $rules $rule }}
      {{- if not (dig "enabled" true $change) }}
        {{- $_ := set $group "rules" (without $group.rules $rule) }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- if not $rules }}
  {{- fail (printf "%s: there is no such alert; docs/alerts.md lists them" $place) }}
{{- end }}

{{- /* A second rule is NAMEInfo, the lesser case, and stays info. */}}
{{- with $change.severity }}
  {{- $_ := set (first $rules).labels "severity" . }}
{{- end }}

{{- range $rule := $rules }}
  {{- with $change.for }}
    {{- $_ := set $rule "for" . }}
  {{- end }}
  {{- if hasKey $change "threshold" }}
    {{- $marked := regexFind "[0-9.]+ # threshold" $rule.expr }}
    {{- $default := trimSuffix " # threshold" $marked | float64 }}
    {{- if not $marked }}
      {{- fail (printf "%s.threshold: this alert has no threshold; it takes enabled, severity and for" $place) }}
    {{- else if and (gt $default 0.0) (lt $default 1.0) (ge (float64 $change.threshold) 1.0) }}
      {{- fail (printf "%s.threshold: give a share below 1, as the default %v is" $place $default) }}
    {{- end }}
    {{- $_ := set $rule "expr" (replace $marked (printf "%v # threshold" $change.threshold) $rule.expr) }}
  {{- end }}
{{- end }}
{{- end }}
