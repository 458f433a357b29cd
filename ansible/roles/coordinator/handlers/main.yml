---
- name: Restart coordinator
  ansible.builtin.systemd_service:
    name: trawlnet-coordinator
    state: restarted
    daemon_reload: true
