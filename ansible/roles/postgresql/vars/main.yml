---
postgresql_version: "{{ postgresql_clusters.stdout.split() | first }}"
postgresql_folder: /etc/postgresql/{{ postgresql_version }}/main
postgresql_unit: postgresql@{{ postgresql_version }}-main
