groups:
  - name: queuescope
    rules:
      - alert: QueuescopeDown
        expr: up{job="queuescope"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Queuescope at {{ $labels.instance }} cannot be scraped
          description: No cluster's gauges are being recorded. Prometheus's page of targets has the error.

      - alert: ClusterUnreachable
        expr: hpc_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The cluster {{ $labels.hpc }} does not answer
          description: Its login node or its scheduler has failed, or is too slow. Run queuescope check to see which.
