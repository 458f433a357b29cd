---
# Every setting of a cluster. Override them in the inventory, or in group_vars/all.yml beside it.

# What this machine keeps about the cluster. Back it up, and commit none of it.
trawlnet_secrets: "{{ inventory_dir }}/secrets"
trawlnet_release: "{{ inventory_dir }}/release"

# A folder with trawlnet and trawlnet-bench, built for the hosts. Without one, the first coordinator
# builds them from a commit.
trawlnet_binaries: ""
trawlnet_repository: "{{ role_path }}/../../.."
trawlnet_commit: HEAD

# Made on first use, and then read from their files.
trawlnet_token: "{{ lookup('password', trawlnet_secrets ~ '/token', length=43, chars=['ascii_letters', 'digits']) }}"
trawlnet_worker_token: "{{ lookup('password', trawlnet_secrets ~ '/worker-token', length=43, chars=['ascii_letters', 'digits']) }}"
trawlnet_database_password: "{{ lookup('password', trawlnet_secrets ~ '/database-password', length=43, chars=['ascii_letters', 'digits']) }}"

# For a PostgreSQL that is not in the inventory, as postgres://user@host/db?sslmode=require.
# Set trawlnet_database_password with it.
trawlnet_database_url: ""

# Requests in flight on one worker. With 0, it sizes itself to its host.
trawlnet_concurrency: 0
# The only private networks that workers will fetch from.
trawlnet_allow_private: []
# Gives a worker Debian's Chromium, for crawls that render. It may be set for some hosts only.
trawlnet_chromium: false
# Longer than any crawl's --timeout, so that a stopping worker can finish its requests.
trawlnet_drain_seconds: 60

# Logs go to the journal. The level is error, warn, info or debug, and the format text or json.
trawlnet_log_level: info
trawlnet_log_format: text
# Where traces go, by OTLP over HTTP, such as http://10.0.0.5:4318, and any headers, as NAME=VALUE,...
trawlnet_otlp_endpoint: ""
trawlnet_otlp_headers: ""
# Serves a worker's /metrics, which needs no token, on port 7701 of its trawlnet_address instead of on loopback.
trawlnet_worker_metrics: false

# Such as s3://bucket/prefix. Without it, PostgreSQL keeps the bodies.
trawlnet_bodies: ""
trawlnet_s3_endpoint: ""
trawlnet_s3_region: us-east-1
trawlnet_s3_access_key: "{{ lookup('env', 'SPACES_ACCESS_KEY_ID') }}"
trawlnet_s3_secret_key: "{{ lookup('env', 'SPACES_SECRET_ACCESS_KEY') }}"
