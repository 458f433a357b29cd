---
- name: Install PostgreSQL
  ansible.builtin.apt:
    name: postgresql
    install_recommends: false
    cache_valid_time: 3600
    lock_timeout: 300

- name: Find its version
  ansible.builtin.command: pg_lsclusters --no-header
  register: postgresql_clusters
  changed_when: false
  check_mode: false

- name: Give it a certificate
  ansible.builtin.import_role:
    name: tls
  vars:
    tls_user: postgres
    tls_notify: Reload PostgreSQL

- name: Tune it
  ansible.builtin.template:
    src: trawlnet.conf.j2
    dest: "{{ postgresql_folder }}/conf.d/trawlnet.conf"
    mode: "0644"
  notify: Restart PostgreSQL

- name: Admit the coordinators
  ansible.builtin.blockinfile:
    path: "{{ postgresql_folder }}/pg_hba.conf"
    block: |
      {% for address in trawlnet_coordinator_addresses %}
      hostssl trawlnet trawlnet {{ address }}/32 scram-sha-256
      {% endfor %}
  notify: Reload PostgreSQL

- name: Make it wait for the network at boot
  ansible.builtin.copy:
    src: postgresql@.service.d
    dest: /etc/systemd/system/
    mode: "0644"
    directory_mode: "0755"

- name: Apply the settings
  ansible.builtin.meta: flush_handlers

- name: Keep it running
  ansible.builtin.systemd_service:
    name: "{{ postgresql_unit }}"
    state: started

- name: Make the role and its database
  ansible.builtin.command:
    cmd: runuser --user postgres -- psql --no-psqlrc --set ON_ERROR_STOP=1
    stdin: "{{ lookup('template', 'database.sql.j2') }}"
    chdir: /
  register: postgresql_statements
  changed_when: postgresql_statements.stdout is search('CREATE|ALTER')
  no_log: true
