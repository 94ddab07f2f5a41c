# The servers' configuration in compose.yml.
server:
  bind:
    host: 0.0.0.0
    port: 5000
  url: ${OVERBANK_URL}

overbank:
  scheduler: tcp://scheduler:8786
  database: postgresql+psycopg://overbank:${POSTGRES_PASSWORD}@postgres/overbank
  store: s3://overbank/store
  store_options:
    endpoint_url: http://s3:8333
  tokens:
    first-user: ${OVERBANK_TOKEN}
