---
# Shows every crawl, or one: [-e crawl=NAME]
- name: Show how the crawls are going
  hosts: "{{ via | default('coordinators[0]') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Ask the cluster
      ansible.builtin.command:
        argv: "{{ ['trawlnetctl', 'status'] + ([crawl] if crawl is defined else []) }}"
      register: status
      changed_when: false

    - name: Show the status
      ansible.builtin.debug:
        msg: "{{ status.stdout }}"
