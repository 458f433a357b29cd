---
# Gives the server that runs as tls_user a certificate for this host, as /etc/trawlnet/USER.{crt,key}.
- name: Issue the certificate
  ansible.builtin.command:
    argv: ["{{ role_path }}/files/issue-certificate", "{{ trawlnet_secrets }}", "{{ trawlnet_address }}"]
    creates: "{{ trawlnet_secrets }}/{{ trawlnet_address }}.crt"
  delegate_to: localhost
  become: false
  # Two at once would each make an authority.
  throttle: 1

- name: Make its folder
  ansible.builtin.file:
    path: /etc/trawlnet
    state: directory
    mode: "0755"

- name: Install the certificate and its key
  ansible.builtin.copy:
    src: "{{ trawlnet_secrets }}/{{ trawlnet_address }}.{{ item }}"
    dest: /etc/trawlnet/{{ tls_user }}.{{ item }}
    group: "{{ tls_user }}"
    mode: "0640"
  loop: [crt, key]
  diff: false
  notify: "{{ tls_notify }}"
