---
- name: Check the private address
  ansible.builtin.assert:
    that: trawlnet_address | default('') is match('\d+(\.\d+){3}$')
    fail_msg: Set trawlnet_address for {{ inventory_hostname }} to the IPv4 address at which the other hosts reach it.
    quiet: true
  when: group_names | intersect(['coordinators', 'databases']) | length > 0 or trawlnet_worker_metrics | bool

- name: Check that there is one database
  ansible.builtin.assert:
    that: (groups.databases | default([]) | length > 0) != (trawlnet_database_url | length > 0)
    fail_msg: Either put a host in the group `databases`, or set trawlnet_database_url and trawlnet_database_password.
    quiet: true
  when: inventory_hostname == groups.coordinators[0]

- name: Check the bucket's keys
  ansible.builtin.assert:
    that: trawlnet_s3_access_key | length > 0 and trawlnet_s3_secret_key | length > 0
    fail_msg: >-
      The bucket needs SPACES_ACCESS_KEY_ID and SPACES_SECRET_ACCESS_KEY in the environment,
      or trawlnet_s3_access_key and trawlnet_s3_secret_key.
    quiet: true
  when: trawlnet_bodies | length > 0

- name: Reach the host over SSH
  ansible.builtin.setup:
    gather_subset: ["!all", hardware]
  vars:
    # About a minute in all, for a droplet that is still booting.
    ansible_ssh_retries: "{{ ssh_retries | default(6) }}"

- name: Check the system
  ansible.builtin.assert:
    that: ansible_facts.os_family == 'Debian' and ansible_facts.service_mgr == 'systemd'
    fail_msg: "{{ inventory_hostname }} must run Debian or Ubuntu, with systemd."
    quiet: true

- name: Check that the system has a Chromium to install
  ansible.builtin.assert:
    that: ansible_facts.distribution != 'Ubuntu'
    fail_msg: Ubuntu's Chromium is a snap, which cannot run in the worker's service. Set trawlnet_chromium only for Debian hosts.
    quiet: true
  when: trawlnet_chromium | bool and 'workers' in group_names

# Until then it may be rewriting apt's sources. Its own failures are not ours to judge.
- name: Let cloud-init finish
  ansible.builtin.command:
    cmd: timeout 600 cloud-init status --wait
    removes: /run/cloud-init
  become: true
  changed_when: false
  failed_when: false
