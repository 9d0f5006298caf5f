# Compose and the playbook fill in the empty values, and drop the e-mail or the Slack entry if it gets no address.
route:
  receiver: operators
  group_by: [alertname, instance, hpc]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 12h

receivers:
  - name: operators
    email_configs:
      - to: ""
        from: ""
        smarthost: ""
        auth_username: ""
        auth_password: ""
        require_tls: true
        send_resolved: true
        headers:
          Subject: "[{{ .Status }}] {{ .CommonAnnotations.summary }}"
    slack_configs:
      - api_url: ""
        send_resolved: true
        title: "[{{ .Status }}] {{ .CommonAnnotations.summary }}"
        text: "{{ .CommonAnnotations.description }}"
