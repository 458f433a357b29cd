---
# Shows the end of each host's log: [-e lines=50] [--limit HOSTS]
- name: Show the logs
  hosts: coordinators:workers
  gather_facts: false
  become: true
  # When a host is down, the others' logs are what is wanted.
  any_errors_fatal: false
  tasks:
    - name: Read the journal
      ansible.builtin.command: journalctl --unit 'trawlnet-*' --lines {{ lines | default(20) | int }} --output short-iso --no-hostname
      register: journal
      changed_when: false

    - name: Show it
      ansible.builtin.debug:
        msg: "{{ journal.stdout }}"
