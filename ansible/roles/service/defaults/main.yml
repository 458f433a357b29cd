---
# What the coordinator and the worker have in common. Each passes these.
service_role: "{{ undef('coordinator or worker') }}"
service_health_url: "{{ undef() }}"
service_environment: {}
service_arguments: ""
service_serves_tls: false
service_runs_chromium: false
