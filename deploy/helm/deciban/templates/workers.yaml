{{- $name := include "deciban.name" . }}
{{- $labels := include "deciban.labels" (list . "worker") }}

{{- /* The folder of each secret setting's file. */}}
{{- $secrets := dict "DECIBAN_SCORE_TOKEN" "generated" "DECIBAN_LABEL_TOKEN" "generated" }}
{{- if .Values.redis.enabled }}{{ $_ := set $secrets "DECIBAN_REDIS" "generated" }}{{ end }}
{{- range .Values.secret.settings }}
{{- $_ := required "secret.settings needs secret.name" $.Values.secret.name }}
{{- $_ := set $secrets . "yours" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
      annotations:
        checksum/config: {{ .Values.config | sha256sum }}
    spec:
      # Otherwise a Service named deciban would put its own DECIBAN_ variables among the settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ . }}
        {{- end }}
      {{- end }}
      initContainers:
        # numba uses the image's compiled kernels only from a folder that it could write to.
        - name: kernels
          image: {{ include "deciban.image" . | quote }}
          command: [cp, -R, /var/cache/deciban/., /kernels]
          resources: {{ toJson .Values.resources }}
          securityContext: {{- include "deciban.confined" . | nindent 12 }}
          volumeMounts:
            - {name: kernels, mountPath: /kernels}
      containers:
        - name: worker
          image: {{ include "deciban.image" . | quote }}
          args: [run]
          env:
            - name: DECIBAN_KAFKA
              value: {{ required "set kafka to the bootstrap servers" .Values.kafka | quote }}
            - name: DECIBAN_PREFIX
              value: {{ .Values.prefix | quote }}
            - name: DECIBAN_CONFIG
              value: /etc/deciban/deciban.toml
            {{- if not (hasKey $secrets "DECIBAN_REDIS") }}
            - name: DECIBAN_REDIS
              value: {{ required "set redis.enabled or redis.url, or name DECIBAN_REDIS in secret.settings" .Values.redis.url | quote }}
            {{- end }}
            {{- range $setting, $folder := $secrets }}
            - name: {{ $setting }}_FILE
              value: /run/secrets/{{ $folder }}/{{ $setting }}
            {{- end }}
            {{- range $variable, $value := .Values.env }}
            - name: {{ $variable }}
              value: {{ $value | quote }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8642}
          # A worker waits out a server that is away: it is then alive, but not ready.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
            periodSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext: {{- include "deciban.confined" . | nindent 12 }}
          volumeMounts:
            - {name: config, mountPath: /etc/deciban, readOnly: true}
            - {name: kernels, mountPath: /var/cache/deciban}
            - {name: tmp, mountPath: /tmp}
            - {name: generated, mountPath: /run/secrets/generated, readOnly: true}
            {{- if .Values.secret.name }}
            - {name: yours, mountPath: /run/secrets/yours, readOnly: true}
            {{- end }}
      volumes:
        - {name: config, configMap: {name: {{ $name }}}}
        - {name: kernels, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - {name: generated, secret: {secretName: {{ $name }}-generated}}
        {{- with .Values.secret.name }}
        - {name: yours, secret: {secretName: {{ . }}}}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector: {{- $labels | nindent 4 }}
  ports:
    - {name: http, port: 8642, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- $labels | nindent 6 }}
