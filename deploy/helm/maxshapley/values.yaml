# Kafka and PostgreSQL are yours. The chart holds no secret: each is the name of a Secret that
# exists before the release does. docs/deployment.md has the steps.

image:
  # Required. Built from deploy/Dockerfile; the target `llm` will do if `settings` names an LLM.
  repository: ""
  # By default the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Required. Each Secret has the key `url`, with the login of that role.
# Each worker and each server opens up to 15 connections.
database:
  ownerSecret: ""
  workerSecret: ""
  serverSecret: ""

kafka:
  # Required. With KEDA, which connects from its own namespace, give full host names.
  bootstrapServers: ""
  topic: maxshapley.answers
  group: maxshapley
  partitions: 12
  replicas: 3
  # Runs `topics create` before each install and upgrade.
  createTopics: true
  securityProtocol: PLAINTEXT
  saslMechanism: PLAIN
  # With the keys `username` and `password`.
  saslSecret: ""
  # The same, for creating topics, if that takes another login.
  adminSaslSecret: ""
  # With the key `ca.crt`, unless the system's authorities will do.
  caSecret: ""
  # With the keys `tls.crt` and `tls.key`, for mutual TLS.
  clientSecret: ""

llm:
  # With the key `api-key`.
  keySecret: ""

# Other settings of docs/settings.md, without the prefix. Such as LLM_MODEL: my-model
settings: {}

# How long answers in flight may finish. A pod's grace period is 30 s longer.
drainSeconds: 20

worker:
  # Without autoscaling.
  replicas: 2
  # The local judge needs about 900 MB, and the child that seals 70 MB. Without a CPU limit,
  # the judge uses every core of the node.
  resources:
    requests: { cpu: "1", memory: 1536Mi }
    limits: { memory: 2Gi }

# Needs KEDA.
autoscaling:
  enabled: false
  minReplicas: 2
  # Never more than kafka.partitions. PostgreSQL's default of 100 connections is too few for 12.
  maxReplicas: 12
  # Unfinished records for each worker. Keep it well above what one has in flight.
  lagPerWorker: 2000

server:
  replicas: 2
  resources:
    requests: { cpu: 250m, memory: 1536Mi }
    limits: { memory: 2Gi }

live:
  # One works, and any others are spares.
  replicas: 1
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 1Gi }

jobs:
  # Helm's own --timeout must be as long.
  deadlineSeconds: 1800
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 512Mi }

monitoring:
  # PodMonitors and the alert rules. Needs the Prometheus Operator.
  enabled: false
  # By which your Prometheus selects them.
  labels: {}
  # A ConfigMap for Grafana's sidecar.
  dashboard: false

# For every pod. A volume can hold the file that a database URL's `sslrootcert` names.
volumes: []
volumeMounts: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
