# The stack of k8s/overlays/demo on one computer, at http://localhost:7400. docs/guides/kubernetes.md has the commands.
name: penstock

x-settings: &settings
  PENSTOCK_PUBLIC_URL: http://localhost:7400
  PENSTOCK_TRACE_URL: http://localhost:16686/trace/{traceId}
  PENSTOCK_SERVICE_KEY: ${PENSTOCK_SERVICE_KEY:?write infra/.env with penstock credentials --format env}
  PENSTOCK_DATABASE_URL: ${PENSTOCK_DATABASE_URL:?}
  PENSTOCK_NATS_URL: nats://${NATS_TOKEN:?}@nats:4222

x-encryption: &encryption
  PENSTOCK_ENCRYPTION_KEY: ${PENSTOCK_ENCRYPTION_KEY:?}
  PENSTOCK_DECRYPTION_KEYS: ${PENSTOCK_DECRYPTION_KEYS:-}

# Each waits for what it needs, so there is no order in which to start them.
x-service: &service
  image: penstock:local
  pull_policy: never
  env_file: ../k8s/base/settings.env
  environment: *settings
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  restart: unless-stopped
  stop_grace_period: 45s
  healthcheck:
    test:
      [
        CMD,
        node,
        --eval,
        'fetch("http://127.0.0.1:7400/readyz").then(({ ok }) => process.exit(ok ? 0 : 1))',
      ]
    start_period: 2m

services:
  pipeline-registry:
    <<: *service
    command: [penstock, serve, pipeline-registry]
    environment:
      <<: [*settings, *encryption]
      PENSTOCK_OPERATOR_KEY: ${PENSTOCK_OPERATOR_KEY:?}
  observability:
    <<: *service
    command: [penstock, serve, observability]
  hitl:
    <<: *service
    command: [penstock, serve, hitl]
  notifier:
    <<: *service
    command: [penstock, serve, notifier]
    environment:
      <<: [*settings, *encryption]
  gate:
    <<: *service
    command: [penstock, serve, executor, --role, gate]
  runner:
    <<: *service
    command: [penstock, serve, executor, --role, runner]
    environment:
      <<: *settings
      PENSTOCK_WORKER_NETWORKS: worker:7402
      PENSTOCK_RESTATE_IDENTITY_KEYS: ${PENSTOCK_RESTATE_IDENTITY_KEYS:?}

  # Compose has no one-way networks, so this code can reach Restate. Give it only code that you trust.
  worker:
    profiles: [worker]
    image: penstock:local
    pull_policy: never
    command: [penstock, worker, --features, /features]
    environment:
      PENSTOCK_URL: http://runner:7400
      PENSTOCK_API_KEY: ${WORKER_KEY:-}
      PENSTOCK_WORKER_URL: http://worker:7402
    volumes: ['${FEATURES:-../features}:/features:ro']
    restart: unless-stopped
    stop_grace_period: 45s

  ingress:
    image: traefik:v3.7.1
    command:
      - --entrypoints.web.address=:7400
      - --providers.file.filename=/etc/traefik/routes.yaml
      - --global.checknewversion=false
    ports: ['127.0.0.1:7400:7400']
    volumes: [./routes.yaml:/etc/traefik/routes.yaml:ro]
    restart: unless-stopped

  postgres:
    image: postgres:17
    command: [-c, max_connections=200]
    environment:
      POSTGRES_USER: penstock
      POSTGRES_DB: penstock
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [postgres:/var/lib/postgresql/data]
    restart: unless-stopped

  nats:
    image: nats:2.15.1-alpine
    command: [nats-server, --config, /etc/nats/nats.conf]
    environment:
      NATS_TOKEN: ${NATS_TOKEN:?}
    volumes: [../k8s/base/nats.conf:/etc/nats/nats.conf:ro, nats:/nats-data]
    restart: unless-stopped

  restate:
    image: docker.restate.dev/restatedev/restate:1.8.1
    command: [--no-logo, --base-dir, /restate-data]
    environment:
      RESTATE_NODE_NAME: restate-0
      RESTATE_CLUSTER_NAME: penstock
      RESTATE_ADVERTISED_ADDRESS: http://restate:5122
      RESTATE_DISABLE_TELEMETRY: 'true'
      RESTATE_ADMIN__DISABLE_WEB_UI: 'true'
      RESTATE_REQUEST_IDENTITY_PRIVATE_KEY_PEM_FILE: /run/secrets/restate-identity
      RESTATE_ROCKSDB_TOTAL_MEMORY_SIZE: 512MiB
      RESTATE_DEFAULT_NUM_PARTITIONS: '4'
    secrets: [restate-identity]
    volumes: [restate:/restate-data]
    restart: unless-stopped

  jaeger:
    image: jaegertracing/jaeger:2.20.0
    command: [--set=extensions.jaeger_storage.backends.some_storage.memory.max_traces=20000]
    ports: ['127.0.0.1:16686:16686']
    restart: unless-stopped

secrets:
  restate-identity:
    environment: RESTATE_IDENTITY_PEM

volumes:
  postgres:
  nats:
  restate:
