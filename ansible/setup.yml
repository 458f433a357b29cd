---
# Sets a cluster up, or brings it in line with the inventory. New hosts get the release that the others run.
- name: Check the inventory and the hosts
  ansible.builtin.import_playbook: plays/preflight.yml

- name: Get the first release
  hosts: coordinators[0]
  gather_facts: false
  roles:
    - role: release
      when: (trawlnet_release ~ '/trawlnet') is not exists

- name: Set up PostgreSQL
  hosts: databases
  gather_facts: false
  become: true
  roles: [postgresql]

- name: Set up the coordinators
  hosts: coordinators
  gather_facts: false
  become: true
  roles: [coordinator]

- name: Set up the workers
  hosts: workers
  gather_facts: false
  become: true
  roles: [worker]
