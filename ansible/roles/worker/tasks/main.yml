---
- name: Withdraw what an interrupted benchmark allowed
  ansible.builtin.file:
    path: "{{ trawlnet_benchmark_drop_in }}"
    state: absent
  notify: Restart worker

- name: Install Chromium
  ansible.builtin.apt:
    name: [chromium, fonts-liberation]
    install_recommends: false
    cache_valid_time: 3600
    lock_timeout: 300
  when: trawlnet_chromium | bool

- name: Run the worker
  ansible.builtin.import_role:
    name: service
  vars:
    service_role: worker
    service_arguments: "{{ worker_arguments | select | join(' ') }}"
    service_environment: "{{ worker_environment | combine(trawlnet_s3_environment, trawlnet_telemetry_environment) }}"
    service_runs_chromium: "{{ trawlnet_chromium | bool }}"
    service_health_url: http://{{ worker_health_address }}/healthz

# A worker that cannot is healthy all the same, and would go on trying in silence.
- name: Check that it can reach the coordinators
  ansible.builtin.uri:
    url: "{{ item }}/healthz"
    ca_path: "{{ trawlnet_ca_file }}"
    use_proxy: false
    timeout: 5
  loop: "{{ trawlnet_coordinator_urls | split(',') }}"
