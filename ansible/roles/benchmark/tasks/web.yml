---
- name: Install the benchmark
  ansible.builtin.copy:
    src: "{{ trawlnet_release }}/trawlnet-bench"
    dest: /usr/local/bin/
    mode: "0755"

- name: Write the synthetic web's unit
  ansible.builtin.template:
    src: web.service.j2
    dest: /run/systemd/system/trawlnet-bench-web.service
    mode: "0644"

- name: Start the synthetic web
  ansible.builtin.systemd_service:
    name: trawlnet-bench-web
    state: restarted
    daemon_reload: true
