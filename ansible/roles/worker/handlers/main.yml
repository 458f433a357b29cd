---
- name: Restart worker
  ansible.builtin.systemd_service:
    name: trawlnet-worker
    state: restarted
    daemon_reload: true
