---
coordinator_own_database: >-
  postgres://trawlnet@{{ hostvars[groups.databases[0]].trawlnet_address }}/trawlnet?sslmode=verify-full&sslrootcert={{ trawlnet_ca_file }}

coordinator_environment:
  TRAWLNET_LISTEN: "{{ trawlnet_address }}:{{ trawlnet_port }}"
  TRAWLNET_DB: "{{ trawlnet_database_url or coordinator_own_database }}"
  PGPASSWORD: "{{ trawlnet_database_password }}"
  TRAWLNET_TOKEN: "{{ trawlnet_token }}"
  TRAWLNET_WORKER_TOKEN: "{{ trawlnet_worker_token }}"
  TRAWLNET_TLS_CERT: /etc/trawlnet/trawlnet-coordinator.crt
  TRAWLNET_TLS_KEY: /etc/trawlnet/trawlnet-coordinator.key
  TRAWLNET_BODIES: "{{ trawlnet_bodies }}"
  # For the dashboard's downloads, since /tmp may be in memory. The unit makes both private.
  TMPDIR: /var/tmp
