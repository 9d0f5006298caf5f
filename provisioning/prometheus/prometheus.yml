# The addresses and the token's path are those of Compose. The playbook replaces them.
global:
  scrape_interval: 30s
  scrape_timeout: 25s # above a cluster's timeoutSeconds
  evaluation_interval: 30s

rule_files: [rules.yml]

alerting:
  alertmanagers:
    - static_configs: [{targets: ["alertmanager:9093"]}]

scrape_configs:
  - job_name: queuescope
    authorization: {credentials_file: /run/queuescope/scrape-token}
    static_configs: [{targets: ["exporter:9110"]}]
