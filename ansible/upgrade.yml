---
# Rolls a new release out while crawls go on. It stops at the first host that does not come back healthy.
- name: Check the inventory and the hosts
  ansible.builtin.import_playbook: plays/preflight.yml

- name: Get the new release
  hosts: coordinators[0]
  gather_facts: false
  roles: [release]

- name: Find the leader
  hosts: coordinators
  gather_facts: false
  become: true
  roles: [trawlnet]
  tasks:
    - name: Ask each coordinator whether it leads
      ansible.builtin.uri:
        url: "{{ trawlnet_own_url }}/readyz"
        ca_path: "{{ trawlnet_ca_file }}"
        use_proxy: false
      register: readiness
      failed_when: false

    - name: Note the answer
      ansible.builtin.group_by:
        key: "{{ 'leader' if readiness.status | default(0) == 200 else 'standbys' }}"
      changed_when: false

- name: Upgrade the coordinators, the leader last so that the lead moves only once
  hosts: "{{ groups.standbys | default([]) + groups.leader | default([]) }}"
  serial: 1
  gather_facts: false
  become: true
  roles: [coordinator]

- name: Upgrade the workers
  hosts: workers
  serial: "{{ at_once | default('25%') }}"
  gather_facts: false
  become: true
  roles: [worker]
