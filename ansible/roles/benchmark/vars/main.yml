---
benchmark_host: "{{ groups.coordinators[0] }}"
benchmark_address: "{{ hostvars[benchmark_host].trawlnet_address }}"
benchmark_web: "{{ benchmark_address }}:{{ trawlnet_web_port }}"
