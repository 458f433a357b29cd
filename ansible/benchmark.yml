---
# Times and audits a crawl of a synthetic web on the first coordinator: [-e urls=1000000]
- name: Check the inventory and the hosts
  ansible.builtin.import_playbook: plays/preflight.yml

- name: Run the benchmark
  hosts: coordinators[0]:workers
  gather_facts: false
  become: true
  roles: [benchmark]
