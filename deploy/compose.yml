# Two servers behind a proxy, two Dask workers for their jobs' tiles, PostgreSQL and S3. Put
# POSTGRES_PASSWORD, S3_SECRET and OVERBANK_TOKEN in deploy/.env, and then:
# docker compose -f deploy/compose.yml up --build
name: overbank

x-keys: &keys
  AWS_ACCESS_KEY_ID: overbank
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?}

x-overbank: &overbank
  image: overbank
  pull_policy: never
  restart: unless-stopped
  init: true
  environment: *keys

services:
  proxy:
    image: caddy:2
    restart: unless-stopped
    command: caddy reverse-proxy --from :5000 --to first-server:5000 --to second-server:5000
    # Only this is published. Put TLS in front before you open it to a network.
    ports: ["127.0.0.1:5000:5000"]
    depends_on: [first-server, second-server]

  first-server: &server
    <<: *overbank
    environment:
      <<: *keys
      OVERBANK_URL: ${OVERBANK_URL:-http://localhost:5000}
      OVERBANK_TOKEN: ${OVERBANK_TOKEN:?}
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["./cluster_config.yml:/etc/overbank/config.yml:ro"]
    depends_on:
      postgres: {condition: service_healthy}
      bucket: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:5000/ready').raise_for_status()"]
  second-server: *server

  scheduler:
    <<: *overbank
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: dask scheduler --no-dashboard

  worker:
    <<: *overbank
    command: dask worker tcp://scheduler:8786 --no-dashboard
    deploy: {replicas: 2}
    depends_on: [scheduler]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: overbank
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["jobs:/var/lib/postgresql/data"]
    healthcheck: {test: [CMD, pg_isready, -h, 127.0.0.1], interval: 2s, retries: 30}

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command: server -s3 -dir=/data -ip.bind=0.0.0.0 -master.telemetry=false -volume.max=0
    environment: *keys
    volumes: ["store:/data"]

  bucket:
    <<: *overbank
    restart: on-failure
    command:
      - python
      - -c
      - "import s3fs; s3fs.S3FileSystem(endpoint_url='http://s3:8333').makedirs('overbank', exist_ok=True)"
    depends_on: [s3, scheduler]

volumes:
  jobs:
  store:
