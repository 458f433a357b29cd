---
# What follows from the inventory, for the other roles. Terraform's firewall knows the ports too.
trawlnet_port: 7700
trawlnet_web_port: 7780
trawlnet_ca_file: /etc/trawlnet/ca.crt
# Under /run, so that a reboot removes it too.
trawlnet_benchmark_drop_in: /run/systemd/system/trawlnet-worker.service.d/benchmark.conf

trawlnet_coordinator_addresses: "{{ groups.coordinators | map('extract', hostvars, 'trawlnet_address') }}"
trawlnet_coordinator_urls: "{{ trawlnet_coordinator_addresses | map('regex_replace', '^(.+)$', 'https://\\1:' ~ trawlnet_port) | join(',') }}"
trawlnet_own_url: https://{{ trawlnet_address }}:{{ trawlnet_port }}

trawlnet_telemetry_environment:
  TRAWLNET_LOG_LEVEL: "{{ trawlnet_log_level }}"
  TRAWLNET_LOG_FORMAT: "{{ trawlnet_log_format }}"
  OTEL_EXPORTER_OTLP_ENDPOINT: "{{ trawlnet_otlp_endpoint }}"
  OTEL_EXPORTER_OTLP_HEADERS: "{{ trawlnet_otlp_headers }}"

trawlnet_s3_environment: "{{ trawlnet_s3_settings if trawlnet_bodies else {} }}"
trawlnet_s3_settings:
  AWS_ACCESS_KEY_ID: "{{ trawlnet_s3_access_key }}"
  AWS_SECRET_ACCESS_KEY: "{{ trawlnet_s3_secret_key }}"
  AWS_REGION: "{{ trawlnet_s3_region }}"
  AWS_ENDPOINT: "{{ trawlnet_s3_endpoint }}"
  AWS_ALLOW_HTTP: "{{ 'true' if trawlnet_s3_endpoint is match('http://') else '' }}"
