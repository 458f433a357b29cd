---
- name: Restart PostgreSQL
  ansible.builtin.systemd_service:
    name: "{{ postgresql_unit }}"
    state: restarted
    daemon_reload: true

- name: Reload PostgreSQL
  ansible.builtin.systemd_service:
    name: "{{ postgresql_unit }}"
    state: reloaded
