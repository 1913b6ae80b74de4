global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [rules.yaml]
alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]
scrape_configs:
  - job_name: capacity-exporter
    honor_labels: true
    static_configs:
      - targets: ["exporter:9847"]
