# The whole system on one machine, under generated traffic. Every port is on loopback only.
#   Grafana http://localhost:3000    Prometheus http://localhost:9090    a worker http://localhost:8642
name: deciban

x-deciban: &deciban
  build: {context: ., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["tokens:/var/lib/deciban:ro"]
  environment:
    DECIBAN_KAFKA: kafka:19092
    DECIBAN_REDIS: redis://redis:6379/0
    DECIBAN_SCORE_TOKEN_FILE: /var/lib/deciban/score-token
    DECIBAN_LABEL_TOKEN_FILE: /var/lib/deciban/label-token

x-worker: &worker
  <<: *deciban
  stop_grace_period: 30s
  depends_on:
    kafka: {condition: service_healthy}
    redis: {condition: service_healthy}
    tokens: {condition: service_completed_successfully}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8642/readyz')"]
    interval: 5s
    start_period: 60s

services:
  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://localhost:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_NUM_PARTITIONS: 6
      KAFKA_LOG_RETENTION_HOURS: 24
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, bash, -c, ": < /dev/tcp/127.0.0.1/19092"]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:7.4-alpine
    restart: unless-stopped
    # Redis holds the model: it must outlive a restart and never be evicted.
    command: >-
      redis-server --appendonly yes --maxmemory-policy noeviction
      --aof-use-rdb-preamble no --rdbcompression no
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep PONG"]
      interval: 5s
      start_period: 60s

  # Makes the HTTP tokens on the first start. To see one:
  #   docker compose exec worker cat /var/lib/deciban/label-token
  tokens:
    <<: *deciban
    restart: "no"
    volumes: ["tokens:/var/lib/deciban"]
    entrypoint:
      - sh
      - -ec
      - |
        for file in "$$DECIBAN_SCORE_TOKEN_FILE" "$$DECIBAN_LABEL_TOKEN_FILE"; do
          [ -s "$$file" ] || python -c 'import secrets; print(secrets.token_urlsafe())' > "$$file"
        done

  worker:
    <<: *worker
    ports: ["127.0.0.1:8642:8642"]

  second-worker: *worker

  traffic:
    <<: *deciban
    command: [demo, --kafka]
    depends_on:
      worker: {condition: service_healthy}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    image: grafana/grafana:11.6.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
    environment:
      # Anyone who reaches the port may look, and there is no account to break into.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/quality.json

volumes: {kafka: {}, redis: {}, prometheus: {}, tokens: {}}
