---
# Brings a crawl's records to this machine: -e crawl=NAME -e output=FILE, in any format but a folder
- name: Export a crawl
  hosts: "{{ via | default('coordinators[0]') }}"
  gather_facts: false
  tasks:
    - name: Check the variables
      ansible.builtin.assert:
        that: crawl is defined and output is defined
        fail_msg: Give -e crawl=NAME and -e output=FILE.
        quiet: true

    # The login user's own, because under sudo Ansible would fetch the file through memory.
    - name: Make a folder for the file
      ansible.builtin.tempfile:
        path: /var/tmp
        state: directory
      register: folder

    - name: Export
      vars:
        file: "{{ folder.path }}/{{ output | basename }}"
      block:
        - name: Write the records
          ansible.builtin.command:
            argv: [trawlnetctl, export, "{{ crawl }}", --output, "{{ file }}"]
          become: true
          changed_when: true

        - name: Download them
          ansible.builtin.fetch:
            src: "{{ file }}"
            dest: "{{ output | expanduser | realpath }}"
            flat: true
      always:
        - name: Remove the folder
          ansible.builtin.file:
            path: "{{ folder.path }}"
            state: absent
