# Copy this file to inventory.yml, and encrypt it with ansible-vault.
# roles/queuescope/defaults/main.yml has every setting.
queuescope:
  hosts:
    monitor.example.org:
  vars:
    queuescope_url: https://monitor.example.org
    queuescope_listen: 443
    queuescope_tls_certificate: /etc/ssl/certs/monitor.pem
    queuescope_tls_key: /etc/ssl/private/monitor.key
    queuescope_grafana_password: ""
    queuescope_prometheus_password: ""

    queuescope_settings:
      clusters:
        - name: alpha
          host: login.alpha.example
          user: monitor
          hostKeys: SHA256:uNiVztksCsDhcc0u9e8BujQXVUpKZIDTMczCvj3tD2s
    queuescope_secrets:
      alpha.privateKey: "{{ lookup('file', '~/.ssh/monitor_ed25519') }}"

    queuescope_alert_email: hpc-team@example.org
    queuescope_smtp_host: smtp.example.org:587
