---
worker_health_address: "{{ trawlnet_address if trawlnet_worker_metrics | bool else '127.0.0.1' }}:7701"

worker_environment:
  TRAWLNET_COORDINATOR: "{{ trawlnet_coordinator_urls }}"
  TRAWLNET_COORDINATOR_CA: "{{ trawlnet_ca_file }}"
  TRAWLNET_TOKEN: "{{ trawlnet_worker_token }}"
  TRAWLNET_HEALTH: "{{ worker_health_address }}"

worker_arguments:
  - "{{ '--chromium /usr/bin/chromium' if trawlnet_chromium | bool else '--tabs 0' }}"
  - "{{ '--concurrency ' ~ trawlnet_concurrency if trawlnet_concurrency | int else '' }}"
  - "{{ '--allow-private ' ~ trawlnet_allow_private | join(',') if trawlnet_allow_private else '' }}"
