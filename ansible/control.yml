---
# Acts on a crawl: -e crawl=NAME -e to=pause|resume|cancel|retry|delete
- name: Act on a crawl
  hosts: "{{ via | default('coordinators[0]') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Check the variables
      ansible.builtin.assert:
        that:
          - crawl is defined
          - to | default('') in ['pause', 'resume', 'cancel', 'retry', 'delete']
        fail_msg: Give -e crawl=NAME and -e to=pause, resume, cancel, retry or delete.
        quiet: true

    - name: Tell the cluster
      ansible.builtin.command:
        argv: [trawlnetctl, "{{ to }}", "{{ crawl }}"]
      changed_when: true
