# The servers' configuration in compose.yml.
server:
  bind:
    host: 0.0.0.0
    port: 5000
  url: ${OVERBANK_URL}

overbank:
  # Each server runs this many jobs. A grid too large for a job's memory goes to the workers by tile.
  workers: 2
  max_memory_mb: 4096
  scheduler: tcp://scheduler:8786
  database: postgresql+psycopg://overbank:${POSTGRES_PASSWORD}@postgres/overbank
  store: s3://overbank/store
  store_options:
    endpoint_url: http://s3:8333
  tokens:
    first-user: ${OVERBANK_TOKEN}
