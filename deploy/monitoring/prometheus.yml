# An example: fill in your addresses, and put the two files from ansible/inventory/secrets beside it.
global:
  scrape_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: trawlnet-coordinator
    # The workers' token, which cannot submit or read a crawl.
    authorization: { credentials_file: worker-token }
    # Without TLS, leave these two out.
    scheme: https
    tls_config: { ca_file: ca.crt }
    # Standbys too, since any of them may come to lead.
    static_configs:
      - targets: ["10.0.0.10:7700"]

  - job_name: trawlnet-worker
    static_configs:
      - targets: ["10.0.0.11:7701", "10.0.0.12:7701"]
