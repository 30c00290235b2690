# Scrapes one gateway on this machine. List every gateway under `targets`.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: everzone
    authorization:
      credentials_file: token
    static_configs:
      - targets: ["127.0.0.1:8080"]
