---
# On a coordinator, which has the memory for it, and the workers' system and processor.
- name: Install a C compiler
  ansible.builtin.apt:
    name: [ca-certificates, curl, gcc, libc6-dev]
    install_recommends: false
    cache_valid_time: 3600
    lock_timeout: 300
  become: true

- name: Make a user for the build, who can read no secret
  ansible.builtin.user:
    name: "{{ release_builder }}"
    home: "{{ release_home }}"
    system: true
    shell: /usr/sbin/nologin
  become: true

- name: Make the release's folder
  ansible.builtin.file:
    path: "{{ trawlnet_release }}"
    state: directory
    mode: "0755"
  delegate_to: localhost

- name: Pack the commit # noqa: command-instead-of-module (the git module would clone it)
  ansible.builtin.command:
    argv: [git, -C, "{{ trawlnet_repository }}", archive, --output, "{{ trawlnet_release }}/source.tar", "{{ trawlnet_commit }}"]
  delegate_to: localhost
  changed_when: true

- name: Upload it, with the script that builds it
  ansible.builtin.copy:
    src: "{{ item }}"
    dest: "{{ release_home }}/"
    mode: "0755"
  loop: ["{{ trawlnet_release }}/source.tar", build]
  become: true

- name: Build, which takes some minutes
  ansible.builtin.command: runuser --user {{ release_builder }} -- {{ release_home }}/build
  become: true
  changed_when: true
  async: 3600
  poll: 15

- name: Download the programs
  ansible.builtin.fetch:
    src: "{{ release_home }}/target/release/{{ item }}"
    dest: "{{ trawlnet_release }}/"
    flat: true
  loop: "{{ release_programs }}"
  become: true
