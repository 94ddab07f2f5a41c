# For `overbank serve --config server_config.yml`. Every key is optional.
# `server`, `logging` and `metadata` are pygeoapi's own sections; docs/server.md explains the rest.

server:
  bind:
    host: 127.0.0.1
    port: 5000
  # Behind a proxy, the address that clients use:
  # url: https://floods.example.org

logging:
  level: WARNING

metadata:
  identification:
    title: Overbank
    description: Flood susceptibility maps, with an honest score

overbank:
  # Results, uploads and job records. Paths are relative to this file.
  workspace: overbank-workspace
  # Jobs that run at once. Each uses every core.
  workers: 2
  # Folders whose files a client may name with a file:// href.
  folders: []
  # Hosts on private addresses that an href may fetch from.
  private_hosts: []
  # The largest upload or download.
  max_file_mb: 4096
