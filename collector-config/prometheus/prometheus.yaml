# Host names are those of compose.yaml. For a Prometheus of your own, copy rule_files and scrape_configs.
global:
  evaluation_interval: 15s

rule_files:
  - rules/*.yaml

scrape_configs:
  - job_name: effectspan
    # A flagged run that is not scraped before the Collector stops is never paged, so keep this short.
    scrape_interval: 5s
    static_configs:
      - targets: ["collector:8888", "collector:8889", "collector:8890"]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]
