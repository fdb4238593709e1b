{{- if .Values.autoscaling.enabled }}
{{- $name := include "deciban.name" . }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ $name }}
  labels: {{- include "deciban.labels" (list . "worker") | nindent 4 }}
spec:
  scaleTargetRef: {name: {{ $name }}}
  minReplicaCount: {{ .Values.replicas }}
  maxReplicaCount: {{ .Values.autoscaling.maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Every change of workers pauses the group, and lag reads zero whenever they keep up.
        scaleDown:
          stabilizationWindowSeconds: 900
          policies: [{type: Pods, value: 1, periodSeconds: 300}]
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ required "set autoscaling.prometheus to its URL" .Values.autoscaling.prometheus | quote }}
        query: sum(deciban_consumer_lag_records{namespace="{{ .Release.Namespace }}", service="{{ $name }}"})
        threshold: {{ int .Values.autoscaling.lagPerWorker | quote }}
{{- end }}
