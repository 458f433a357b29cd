---
# Stops a playbook before it has changed any host.
- name: Check the inventory
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Check the groups
      ansible.builtin.assert:
        that:
          - groups.coordinators | default([]) | length >= 1
          - groups.databases | default([]) | length <= 1
        fail_msg: The inventory needs a host in `coordinators`, and at most one in `databases`. See hosts.example.yml.
        quiet: true

- name: Check the hosts
  hosts: coordinators:databases:workers
  gather_facts: false
  tasks:
    - name: Check each host
      ansible.builtin.import_role:
        name: trawlnet
        tasks_from: preflight
