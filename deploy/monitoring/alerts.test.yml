# promtool test rules alerts.test.yml
# Each case lists every alert that fires, so it also shows that the others do not.
rule_files: [alerts.yml]

tests:
  - name: crawls that are polite, busy, paused or over raise nothing
    interval: 1m
    input_series:
      - &leader { series: 'trawlnet_leader{instance="a"}', values: 1x60 }
      - { series: 'trawlnet_leader{instance="b"}', values: 0x60 }
      - { series: 'trawlnet_database_up{instance="a"}', values: 1x60 }
      - { series: 'trawlnet_database_up{instance="b"}', values: 0x60 }
      - { series: 'trawlnet_worker_connected{instance="w"}', values: 1x60 }
      - { series: 'trawlnet_crawl_limit{crawl="polite",limit="politeness"}', values: 1x60 }
      - { series: 'trawlnet_records_total{crawl="polite"}', values: 7x60 }
      - { series: 'trawlnet_crawl_limit{crawl="retrying",limit="retries"}', values: 1x60 }
      - { series: 'trawlnet_crawl_state{crawl="few-dead-links",state="running"}', values: 1x60 }
      - { series: 'trawlnet_records_total{crawl="few-dead-links"}', values: 0+1x60 }
      - { series: 'trawlnet_failed_records_total{crawl="few-dead-links"}', values: 0+1x60 }
      - { series: 'trawlnet_crawl_state{crawl="busy",state="running"}', values: 1x60 }
      - { series: 'trawlnet_crawl_limit{crawl="busy",limit="workers"}', values: 1x60 }
      - { series: 'trawlnet_records_total{crawl="busy"}', values: 0+1000x60 }
      - { series: 'trawlnet_failed_records_total{crawl="busy"}', values: 0+200x60 }
      - { series: 'trawlnet_crawl_limit{crawl="choosy",limit="database"}', values: 1x60 }
      - { series: 'trawlnet_records_total{crawl="choosy"}', values: 0x60 }
      - { series: 'trawlnet_dropped_records_total{crawl="choosy"}', values: 0+1000x60 }
      - { series: 'trawlnet_crawl_state{crawl="paused",state="paused"}', values: 1x60 }
      - { series: 'trawlnet_crawl_state{crawl="over",state="finished"}', values: 1x60 }
      - { series: 'trawlnet_records_total{crawl="over"}', values: 0+100x55 5500x4 }
      - { series: 'trawlnet_failed_records_total{crawl="over"}', values: 0+100x55 5500x4 }
    promql_expr_test:
      - { expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 1h, exp_samples: [] }

  - name: a failover raises nothing
    interval: 1m
    input_series:
      - { series: 'trawlnet_leader{instance="a"}', values: 1x10 stale }
      - { series: 'trawlnet_leader{instance="b"}', values: 0x12 1x20 }
      - { series: 'trawlnet_worker_connected{instance="w"}', values: 1x10 0x3 1x20 }
      - { series: 'trawlnet_crawl_limit{crawl="docs",limit="no_workers"}', values: _x13 1 1 stale }
    promql_expr_test:
      - { expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: [] }

  - name: a database that is down raises one alert
    interval: 1m
    input_series:
      - { series: 'trawlnet_leader{instance="a"}', values: 0x60 }
      - { series: 'trawlnet_database_up{instance="a"}', values: 0x60 }
      - { series: 'trawlnet_worker_connected{instance="w"}', values: 0x60 }
    promql_expr_test:
      - expr: &firing count by (alertname, crawl, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{ labels: '{alertname="TrawlnetDatabaseDown"}', value: 1 }]

  - name: the only coordinator vanishes
    interval: 1m
    input_series:
      - { series: 'trawlnet_leader{instance="a"}', values: 1x10 stale }
      - { series: 'trawlnet_database_up{instance="a"}', values: 1x10 stale }
      - { series: 'trawlnet_worker_connected{instance="w"}', values: 1x10 0x50 }
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: [{ labels: '{alertname="TrawlnetNoLeader"}', value: 1 }]

  - name: each trouble raises its own alert
    interval: 1m
    input_series:
      - *leader
      - { series: 'trawlnet_worker_connected{instance="w"}', values: 0x60 }
      - { series: 'trawlnet_crawl_state{crawl="stopped",state="stopped"}', values: 1x60 }
      - { series: 'trawlnet_crawl_limit{crawl="alone",limit="no_workers"}', values: 1x60 }
      - { series: 'trawlnet_crawl_limit{crawl="drawn",limit="no_browser"}', values: 1x60 }
      - { series: 'trawlnet_crawl_limit{crawl="stuck",limit="database"}', values: 1x60 }
      - { series: 'trawlnet_records_total{crawl="stuck"}', values: 0+100x10 1000x50 }
      - { series: 'trawlnet_crawl_state{crawl="blocked",state="running"}', values: 1x60 }
      - { series: 'trawlnet_records_total{crawl="blocked"}', values: 0+100x60 }
      - { series: 'trawlnet_failed_records_total{crawl="blocked"}', values: 0+80x60 }
    promql_expr_test:
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="TrawlnetWorkerCutOff",instance="w"}', value: 1 }
          - { labels: '{alertname="TrawlnetCrawlStopped",crawl="stopped"}', value: 1 }
          - { labels: '{alertname="TrawlnetNoWorkers",crawl="alone"}', value: 1 }
          - { labels: '{alertname="TrawlnetNoBrowser",crawl="drawn"}', value: 1 }
          - { labels: '{alertname="TrawlnetCrawlStalled",crawl="stuck"}', value: 1 }
          - { labels: '{alertname="TrawlnetCrawlFailing",crawl="blocked"}', value: 1 }
    alert_rule_test:
      - alertname: TrawlnetNoBrowser
        eval_time: 40m
        exp_alerts:
          - exp_labels: { crawl: drawn, severity: critical }
            exp_annotations: { summary: "Crawl drawn renders, and no worker has a browser. Give a worker Chromium." }
