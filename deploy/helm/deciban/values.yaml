image:
  repository: "" # where you pushed the image built from deploy/Dockerfile
  tag: "" # the chart's appVersion by default
  pullSecrets: [] # names of Secrets

kafka: "" # bootstrap servers
prefix: deciban
config: "" # the text of the TOML file
env: {} # further variables that are not secret

# A Secret of yours, mounted at /run/secrets/yours. Each key named in `settings` is the variable
# of that name, such as DECIBAN_REDIS. The chart generates the HTTP tokens that you do not give.
secret:
  name: ""
  settings: []

replicas: 2
resources:
  requests: {cpu: "1", memory: 1Gi}
  limits: {memory: 2Gi}
nodeSelector: {}
tolerations: []

# Needs KEDA, and a Prometheus that scrapes the workers.
autoscaling:
  enabled: false
  prometheus: "" # its URL
  maxReplicas: 6 # a worker beyond the number of partitions has nothing to read
  lagPerWorker: 100000 # records

# A ServiceMonitor and the alert rules. Needs the Prometheus Operator.
monitoring:
  enabled: false
  labels: {} # whatever your Prometheus selects by
  interval: 15s

# One persistent Redis that never evicts, with no failover.
redis:
  enabled: false
  url: "" # of your own Redis, if it holds no password; otherwise use `secret`
  image: redis:7.4-alpine
  maxmemory: 8gb # above the most that two detectors with default settings can hold
  storage: 30Gi
  storageClass: ""
  resources:
    # Rewriting the append-only file takes memory beyond maxmemory.
    requests: {cpu: 500m, memory: 8Gi}
    limits: {memory: 12Gi}
