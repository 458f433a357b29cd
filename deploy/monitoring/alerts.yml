# For one cluster. A crawl that waits for politeness, its rate, retries or slow sites raises nothing.
groups:
  - name: trawlnet
    rules:
      - alert: TrawlnetDatabaseDown
        expr: max(trawlnet_database_up) == 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: No coordinator can reach the database. Check that it runs and has disk space; crawls then go on by themselves.

      - alert: TrawlnetNoLeader
        # Also when no coordinator can be scraped.
        expr: absent(trawlnet_leader == 1) unless max(trawlnet_database_up) == 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: No coordinator is seen to lead. Start one and read its log, or, if one runs, check the token that Prometheus sends.

      - alert: TrawlnetCrawlStopped
        expr: max by (crawl) (trawlnet_crawl_state{state="stopped"}) == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Crawl {{ $labels.crawl }} paused itself. Fix the cause that `trawlnet status` names, then run `trawlnet resume`.

      - alert: TrawlnetNoWorkers
        expr: max by (crawl) (trawlnet_crawl_limit{limit="no_workers"}) == 1
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: Crawl {{ $labels.crawl }} has no worker. Start one, or read the workers' logs for why they cannot connect.

      - alert: TrawlnetNoBrowser
        expr: max by (crawl) (trawlnet_crawl_limit{limit="no_browser"}) == 1
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: Crawl {{ $labels.crawl }} renders, and no worker has a browser. Give a worker Chromium.

      - alert: TrawlnetCrawlStalled
        expr: |
          max by (crawl) (trawlnet_crawl_limit{limit=~"workers|database"}) == 1
            unless on (crawl) rate(trawlnet_records_total[5m]) > 0
            unless on (crawl) rate(trawlnet_dropped_records_total[5m]) > 0
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: Crawl {{ $labels.crawl }} has work and records nothing. Look for locks in the database, and restart workers that hang.

      - alert: TrawlnetCrawlFailing
        # The floor keeps a slow crawl's few dead links from counting as a trend.
        expr: |
          sum by (crawl) (increase(trawlnet_failed_records_total[15m])) > 50
            and sum by (crawl) (rate(trawlnet_failed_records_total[15m]))
              / sum by (crawl) (rate(trawlnet_records_total[15m])) > 0.5
            and on (crawl) trawlnet_crawl_state{state="running"} == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Most URLs of crawl {{ $labels.crawl }} fail. Pause it, fix the errors that the dashboard names, then run `trawlnet retry`.

      - alert: TrawlnetWorkerCutOff
        expr: trawlnet_worker_connected == 0 and on () trawlnet_leader == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Worker {{ $labels.instance }} cannot join the leader. Check its token, its version and its route to the coordinators.
