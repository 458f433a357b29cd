---
- name: Make its user
  ansible.builtin.user:
    name: "{{ service_name }}"
    system: true
    home: /nonexistent
    create_home: false
    shell: /usr/sbin/nologin

- name: Install the program, if it runs on this host
  ansible.builtin.copy:
    src: "{{ trawlnet_release }}/trawlnet"
    dest: /usr/local/bin/trawlnet
    mode: "0755"
    validate: env %s --version
  register: service_program

- name: Give it a certificate
  ansible.builtin.import_role:
    name: tls
  vars:
    tls_user: "{{ service_name }}"
    tls_notify: Restart {{ service_role }}
  when: service_serves_tls

# The slash makes the folder.
- name: Trust the cluster's authority
  ansible.builtin.copy:
    src: "{{ trawlnet_secrets }}/ca.crt"
    dest: "{{ trawlnet_ca_file | dirname }}/"
    mode: "0644"
    directory_mode: "0755"
  notify: Restart {{ service_role }}

- name: Write its settings
  ansible.builtin.template:
    src: environment.j2
    dest: /etc/trawlnet/{{ service_role }}.env
    mode: "0600"
  diff: false
  notify: Restart {{ service_role }}

- name: Write its unit
  ansible.builtin.template:
    src: trawlnet.service.j2
    dest: /etc/systemd/system/{{ service_name }}.service
    mode: "0644"
  notify: Restart {{ service_role }}

- name: Apply the changes
  ansible.builtin.meta: flush_handlers

- name: Keep it running
  ansible.builtin.systemd_service:
    name: "{{ service_name }}"
    state: started
    enabled: true

- name: Check its health
  when: not ansible_check_mode
  block:
    - name: Wait until it is healthy
      ansible.builtin.uri:
        url: "{{ service_health_url }}"
        ca_path: "{{ trawlnet_ca_file }}"
        use_proxy: false
        timeout: 2
      register: service_health
      until: service_health.status == 200
      retries: 30
      delay: 1
  rescue:
    - name: Read its log
      ansible.builtin.command: journalctl --unit {{ service_name }} --lines 10 --output cat
      register: service_log
      changed_when: false

    - name: Say why it is not healthy
      ansible.builtin.fail:
        msg: "{{ service_name }} is not healthy ({{ service_health.msg }}). Its log ends:\n{{ service_log.stdout }}"
