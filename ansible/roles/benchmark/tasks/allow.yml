---
- name: Make the folder for the workers' permission
  ansible.builtin.file:
    path: "{{ trawlnet_benchmark_drop_in | dirname }}"
    state: directory
    mode: "0755"

- name: Allow the synthetic web's address
  ansible.builtin.copy:
    content: |
      [Service]
      Environment="EXTRA_ARGUMENTS=--allow-private {{ benchmark_address }}/32"
    dest: "{{ trawlnet_benchmark_drop_in }}"
    mode: "0644"

- name: Restart the workers with it
  ansible.builtin.systemd_service:
    name: trawlnet-worker
    state: restarted
    daemon_reload: true
