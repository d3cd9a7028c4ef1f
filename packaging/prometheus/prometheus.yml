global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: numberhub
    # In a cluster, list every node.
    static_configs:
      - targets: ["127.0.0.1:7400"]
    # For a server with tokens and TLS. The role "read" is enough.
    # authorization: {credentials_file: numberhub.token}
    # scheme: https
