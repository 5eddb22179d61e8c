# Everything on one machine. Copy compose.env.example to .env beside this file and fill it in, then:
#   docker compose -f deploy/compose.yaml up --detach --build
name: maxshapley

x-logging: &logging
  driver: local # it rotates

x-maxshapley: &maxshapley
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    target: ${IMAGE_TARGET:-local-judge}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: *logging
  # Further settings, such as an LLM's. Not .env, which holds every role's password.
  env_file: [{ path: settings.env, required: false }]

x-kafka: &kafka
  MAXSHAPLEY_KAFKA_BOOTSTRAP_SERVERS: kafka:19092

x-lasting-settings: &lasting-settings
  <<: *kafka
  MAXSHAPLEY_METRICS_HOST: 0.0.0.0
  MAXSHAPLEY_METRICS_PORT: 9100
  # Here, where settings.env cannot raise it past stop_grace_period.
  MAXSHAPLEY_DRAIN_S: 20

x-lasting: &lasting
  <<: *maxshapley
  restart: unless-stopped
  stop_grace_period: 50s
  depends_on:
    migrate: { condition: service_completed_successfully }
    topics: { condition: service_completed_successfully }
  healthcheck:
    test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1', 9100); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
    interval: 15s
    timeout: 10s
    start_period: 2m

services:
  postgres:
    image: postgres:18
    command:
      - postgres
      # 15 for each of 12 workers, the server and a command, and some to spare.
      - --max_connections=250
      # Failed statements would be logged with users' text.
      - --log_error_verbosity=terse
      - --log_min_error_statement=panic
    restart: unless-stopped
    stop_grace_period: 1m
    shm_size: 256m
    logging: *logging
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see compose.env.example}
      LEDGER_OWNER_PASSWORD: ${LEDGER_OWNER_PASSWORD:?see compose.env.example}
      LEDGER_WORKER_PASSWORD: ${LEDGER_WORKER_PASSWORD:?see compose.env.example}
      LEDGER_SERVER_PASSWORD: ${LEDGER_SERVER_PASSWORD:?see compose.env.example}
      LEDGER_OPERATOR_PASSWORD: ${LEDGER_OPERATOR_PASSWORD:?see compose.env.example}
      LEDGER_AUDITOR_PASSWORD: ${LEDGER_AUDITOR_PASSWORD:?see compose.env.example}
    volumes:
      - postgres:/var/lib/postgresql
      - ./roles.sql:/docker-entrypoint-initdb.d/roles.sql:ro
    healthcheck:
      # Over TCP: the server that runs roles.sql listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 5s
      start_period: 1m

  kafka:
    image: apache/kafka:4.2.0
    restart: unless-stopped
    stop_grace_period: 1m
    logging: *logging
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: CONTROLLER://localhost:9093,INSIDE://:19092,HOST://:9092
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,INSIDE:PLAINTEXT,HOST:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LOG_RETENTION_HOURS: ${KAFKA_RETENTION_HOURS:-336}
      # With one copy, a record that is confirmed must be on disk.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 30s
      timeout: 30s
      start_period: 2m

  migrate:
    <<: *maxshapley
    command: [migrate]
    depends_on:
      postgres: { condition: service_healthy }
    environment:
      MAXSHAPLEY_DATABASE_URL: postgresql://maxshapley:${LEDGER_OWNER_PASSWORD:?}@postgres/maxshapley

  topics:
    <<: *maxshapley
    command: [topics, create]
    depends_on:
      kafka: { condition: service_healthy }
    environment: *kafka

  worker:
    <<: *lasting
    command: [run]
    deploy:
      replicas: ${WORKERS:-2}
    environment:
      <<: *lasting-settings
      MAXSHAPLEY_DATABASE_URL: postgresql://maxshapley_worker:${LEDGER_WORKER_PASSWORD:?}@postgres/maxshapley

  server:
    <<: *lasting
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:${SERVER_PORT:-8000}:8000"]
    environment:
      <<: *lasting-settings
      MAXSHAPLEY_DATABASE_URL: postgresql://maxshapley_server:${LEDGER_SERVER_PASSWORD:?}@postgres/maxshapley

  live:
    <<: *lasting
    command: [live]
    environment: *lasting-settings

  # For commands: docker compose run --rm operator close 2026-01
  operator:
    <<: *maxshapley
    profiles: [commands]
    command: [balances]
    environment:
      <<: *kafka
      MAXSHAPLEY_HOME: /var/lib/maxshapley
      MAXSHAPLEY_DATABASE_URL: postgresql://maxshapley_operator:${LEDGER_OPERATOR_PASSWORD:?}@postgres/maxshapley
    volumes: ["signing-key:/var/lib/maxshapley"]

volumes:
  postgres:
  kafka:
  signing-key:
