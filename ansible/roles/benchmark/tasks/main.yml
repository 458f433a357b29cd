---
- name: Check that there are workers
  ansible.builtin.assert:
    that: groups.workers | default([]) | length > 0
    fail_msg: The benchmark needs at least one host in the group `workers`.
    quiet: true
  when: inventory_hostname == benchmark_host

- name: Run the benchmark, and leave the cluster as it was
  block:
    - name: Start the synthetic web
      ansible.builtin.import_tasks: web.yml
      when: inventory_hostname == benchmark_host

    - name: Let the workers fetch from it
      ansible.builtin.import_tasks: allow.yml
      when: "'workers' in group_names"

    - name: Crawl, and audit what the web saw
      ansible.builtin.shell: >-
        . /etc/trawlnet/operator.env &&
        trawlnet-bench run listed --urls {{ urls | default(1000000) | int }}
        --coordinator {{ trawlnet_coordinator_urls }} --web {{ benchmark_web }}
      register: benchmark_run
      changed_when: true
      async: 14400
      poll: 5
      when: inventory_hostname == benchmark_host
  always:
    - name: Stop the synthetic web
      ansible.builtin.systemd_service:
        name: trawlnet-bench-web
        state: stopped
      when: inventory_hostname == benchmark_host

    - name: Withdraw the workers' permission
      ansible.builtin.file:
        path: "{{ trawlnet_benchmark_drop_in }}"
        state: absent
      register: benchmark_permission

    - name: Restart them without it # noqa: no-handler (this must run after a failure too)
      ansible.builtin.systemd_service:
        name: trawlnet-worker
        state: restarted
        daemon_reload: true
      when: benchmark_permission is changed

- name: Show the result
  ansible.builtin.debug:
    msg: "{{ benchmark_run.stdout }}"
  when: inventory_hostname == benchmark_host
