---
# Starts or resumes a crawl: -e crawl=NAME, -e url=URL or -e seeds=FILE, [-e 'flags="--max-depth 2"']
- name: Submit a crawl
  hosts: "{{ via | default('coordinators[0]') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Check the variables
      ansible.builtin.assert:
        that:
          - crawl is defined
          - (url is defined) != (seeds is defined)
        fail_msg: Give -e crawl=NAME, and either -e url=URL or -e seeds=FILE.
        quiet: true

    - name: Make a file for the seeds
      ansible.builtin.tempfile:
        path: /var/tmp
      register: upload

    - name: Submit
      block:
        - name: Upload the seeds
          ansible.builtin.copy:
            src: "{{ seeds | expanduser | realpath if seeds is defined else omit }}"
            content: "{{ url | default(omit) }}"
            dest: "{{ upload.path }}"
            mode: "0600"

        # The flags may hold a secret, such as a --header, so only the command's own words are shown.
        - name: Hand them to the cluster
          ansible.builtin.command:
            cmd: trawlnetctl crawl --detach --name {{ crawl | quote }} --seeds {{ upload.path }} {{ flags | default('') }}
            expand_argument_vars: false
          register: submission
          changed_when: true
          failed_when: false
          no_log: true

        - name: Show the answer
          ansible.builtin.debug:
            msg: "{{ submission.stderr or submission.msg }}"
          failed_when: submission.rc != 0
      always:
        - name: Remove the upload
          ansible.builtin.file:
            path: "{{ upload.path }}"
            state: absent
