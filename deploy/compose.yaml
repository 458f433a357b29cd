# A cluster on one machine: docker compose up --build --detach --scale worker=4
# It takes three secrets from the environment or from .env. docs/deploy.md shows how to make them.
name: trawlnet

x-trawlnet: &trawlnet
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

# Passed on from the environment or from .env, where they are set.
x-telemetry: &telemetry
  TRAWLNET_LOG_LEVEL:
  TRAWLNET_LOG_FORMAT:
  OTEL_EXPORTER_OTLP_ENDPOINT:
  OTEL_EXPORTER_OTLP_HEADERS:

services:
  postgres:
    image: postgres:17
    # The load is bulk writes, which the default of 1 GB would keep stopping for checkpoints.
    command: [postgres, -c, max_wal_size=8GB, -c, shared_buffers=512MB]
    environment:
      POSTGRES_USER: trawlnet
      POSTGRES_PASSWORD: &database-password ${POSTGRES_PASSWORD:?set it to a random string}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    shm_size: 256m
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=trawlnet]
      interval: 5s
      retries: 12

  coordinator:
    <<: *trawlnet
    command: [coordinator]
    environment:
      <<: *telemetry
      TRAWLNET_LISTEN: 0.0.0.0:7700
      TRAWLNET_DB: postgres://trawlnet@postgres/trawlnet
      PGPASSWORD: *database-password
      TRAWLNET_TOKEN: ${TRAWLNET_TOKEN:?set it to a random string}
      TRAWLNET_WORKER_TOKEN: &worker-token ${TRAWLNET_WORKER_TOKEN:?set it to a random string}
    # On disk, for the dashboard's downloads.
    volumes: [/tmp]
    ports: ["127.0.0.1:7700:7700"]
    networks: [default, database]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:7700/healthz"]
      interval: 5s

  worker:
    <<: *trawlnet
    command: [worker]
    environment:
      <<: *telemetry
      TRAWLNET_COORDINATOR: http://coordinator:7700
      TRAWLNET_TOKEN: *worker-token
      # For a Prometheus on Compose's network. The port is not published.
      TRAWLNET_HEALTH: 0.0.0.0:7701
    # Time to finish the requests in flight.
    stop_grace_period: 1m
    depends_on:
      coordinator: { condition: service_healthy }
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:7701/healthz"]
      interval: 5s

networks:
  database: { internal: true }

volumes:
  postgres:
