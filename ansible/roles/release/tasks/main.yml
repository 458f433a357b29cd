---
# Fills trawlnet_release, on this machine, with the programs that every host is then given.
- name: Take ready-built programs
  ansible.builtin.copy:
    src: "{{ trawlnet_binaries | expanduser | realpath }}/{{ item }}"
    dest: "{{ trawlnet_release }}/"
    mode: "0755"
  loop: "{{ release_programs }}"
  delegate_to: localhost
  when: trawlnet_binaries | length > 0

- name: Build the programs
  ansible.builtin.import_tasks: build.yml
  when: trawlnet_binaries | length == 0
