# Written by `everzone compose` from cluster.toml, for Compose 1.29 and later.
# Write it again when zones.count changes, and keep your own changes in docker-compose.override.yml.

x-process: &process
  image: "everzone"
  pull_policy: never
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: "3" }

# A variable with no value is passed on from the host, and only if it is set there.
x-environment: &environment
  EVERZONE_ZONE_ADDRESSES: zone-0:7100,zone-1:7100,zone-2:7100,zone-3:7100
  EVERZONE_SECRET:
  EVERZONE_LOG:
  EVERZONE_LOG_FORMAT:

x-health: &health
  interval: 5s
  timeout: 5s
  start_period: 30s

x-config: &config ./cluster.toml:/etc/everzone/cluster.toml:ro
x-secrets: &secrets secrets:/data/secrets

x-zone: &zone
  <<: *process
  environment:
    <<: *environment
    EVERZONE_LISTEN: 0.0.0.0:7100

x-gateway: &gateway
  <<: *process
  command: [gateway]
  # It therefore stops first, while the zones can still answer its last actions.
  depends_on: [zone-0, zone-1, zone-2, zone-3]
  environment:
    <<: *environment
    EVERZONE_ADMIN_TOKEN:
    EVERZONE_JWT_SECRET:
  volumes: [*secrets, *config]
  healthcheck:
    <<: *health
    test: [CMD, everzone, health]

services:
  zone-0:
    <<: *zone
    # All share one image, so only one builds it. Compose 1.29 needs that one to come first.
    build: .
    command: [zone, --id, "0"]
    volumes: ["zone-0:/data", *secrets, *config]
    healthcheck:
      <<: *health
      test: [CMD, everzone, health, --zone, "0"]

  zone-1:
    <<: *zone
    command: [zone, --id, "1"]
    volumes: ["zone-1:/data", *secrets, *config]
    healthcheck:
      <<: *health
      test: [CMD, everzone, health, --zone, "1"]

  zone-2:
    <<: *zone
    command: [zone, --id, "2"]
    volumes: ["zone-2:/data", *secrets, *config]
    healthcheck:
      <<: *health
      test: [CMD, everzone, health, --zone, "2"]

  zone-3:
    <<: *zone
    command: [zone, --id, "3"]
    volumes: ["zone-3:/data", *secrets, *config]
    healthcheck:
      <<: *health
      test: [CMD, everzone, health, --zone, "3"]

  gateway:
    <<: *gateway
    ports: ["127.0.0.1:${EVERZONE_PORT:-8080}:8080"]

volumes:
  secrets:
  zone-0:
  zone-1:
  zone-2:
  zone-3:
