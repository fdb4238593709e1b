{{- $name := include "deciban.name" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels: {{- include "deciban.labels" (list . "worker") | nindent 4 }}
data:
  deciban.toml: {{ .Values.config | quote }}
---
{{- /* An upgrade keeps what the installation generated. */}}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (print $name "-generated")).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-generated
  labels: {{- include "deciban.labels" (list . "worker") | nindent 4 }}
data:
  {{- range list "DECIBAN_SCORE_TOKEN" "DECIBAN_LABEL_TOKEN" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 40 | b64enc) }}
  {{- end }}
  {{- if .Values.redis.enabled }}
  {{- $password := get $kept "redis-password" | b64dec | default (randAlphaNum 40) }}
  redis-password: {{ $password | b64enc }}
  redis.conf: {{ printf "requirepass %s\n" $password | b64enc }}
  DECIBAN_REDIS: {{ printf "redis://:%s@%s-redis:6379/0" $password $name | b64enc }}
  {{- end }}
