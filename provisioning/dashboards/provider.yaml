apiVersion: 1
providers:
  - name: Queuescope
    folder: HPC
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
