---
# The load is bulk COPY and batched deletes from one connection. fsync stays on: a record that a
# worker was told is safe must survive a power cut.
postgresql_tuning:
  # Every checkpoint makes each index page go to the log in full again, so they should be rare.
  max_wal_size: 8GB
  min_wal_size: 1GB
  checkpoint_timeout: 15min
  # The index of seen URLs is what must stay in memory.
  shared_buffers: "{{ ansible_facts.memtotal_mb // 4 }}MB"
  effective_cache_size: "{{ ansible_facts.memtotal_mb // 2 }}MB"
  # Every row of the queue is deleted, and vacuum has to keep up.
  autovacuum_naptime: 15s
  autovacuum_vacuum_cost_limit: 2000
  # For an SSD.
  random_page_cost: 1.1
