{{- if .Values.redis.enabled }}
{{- $name := include "deciban.name" . }}
{{- $labels := include "deciban.labels" (list . "redis") }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}-redis
  labels: {{- $labels | nindent 4 }}
spec:
  serviceName: {{ $name }}-redis
  replicas: 1
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 999, fsGroup: 999}
      containers:
        - name: redis
          image: {{ .Values.redis.image | quote }}
          command: [redis-server, /run/secrets/generated/redis.conf]
          # Redis holds the model: it must outlive a restart and never be evicted.
          args:
            [--dir, /data, --appendonly, "yes", --maxmemory-policy, noeviction,
             --aof-use-rdb-preamble, "no", --rdbcompression, "no",
             --maxmemory, {{ .Values.redis.maxmemory | quote }}]
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            tcpSocket: {port: redis}
          resources: {{ toJson .Values.redis.resources }}
          securityContext: {{- include "deciban.confined" . | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: generated, mountPath: /run/secrets/generated, readOnly: true}
      volumes:
        - name: generated
          secret:
            secretName: {{ $name }}-generated
            items: [{key: redis.conf, path: redis.conf}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.redis.storageClass }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests: {storage: {{ .Values.redis.storage | quote }}}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-redis
  labels: {{- $labels | nindent 4 }}
spec:
  selector: {{- $labels | nindent 4 }}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
{{- end }}
