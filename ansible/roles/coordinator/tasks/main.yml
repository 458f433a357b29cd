---
- name: Run the coordinator
  ansible.builtin.import_role:
    name: service
  vars:
    service_role: coordinator
    service_environment: "{{ coordinator_environment | combine(trawlnet_s3_environment, trawlnet_telemetry_environment) }}"
    service_serves_tls: true
    service_health_url: "{{ trawlnet_own_url }}/healthz"

- name: Write the operator's settings
  ansible.builtin.template:
    src: operator.env.j2
    dest: /etc/trawlnet/operator.env
    mode: "0600"
  diff: false

- name: Install trawlnetctl
  ansible.builtin.copy:
    src: trawlnetctl
    dest: /usr/local/sbin/
    mode: "0755"
