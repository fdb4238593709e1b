{{- if .Values.monitoring.enabled }}
{{- $labels := include "deciban.labels" (list . "worker") }}
{{- $selected := merge (fromYaml $labels) .Values.monitoring.labels | toJson }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "deciban.name" . }}
  labels: {{ $selected }}
spec:
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  jobLabel: app.kubernetes.io/name # the rules and dashboards look for job="deciban"
  endpoints:
    - {port: http, interval: {{ .Values.monitoring.interval | quote }}}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "deciban.name" . }}
  labels: {{ $selected }}
spec: {{- .Files.Get "rules.yml" | nindent 2 }}
{{- end }}
