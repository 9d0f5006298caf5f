# The data source's jsonData and secureJsonData: see docs/configuring.md. A dollar is only a dollar here.
queuescope_settings: {}
queuescope_secrets: {}

# Both are required. Grafana takes its admin's password at its first start only.
queuescope_grafana_password: ""
queuescope_prometheus_password: ""
queuescope_prometheus_user: prometheus

# Where nginx listens, and the address by which people reach it.
queuescope_listen: 127.0.0.1:8080
queuescope_url: http://localhost:8080
# Paths on the server. Without them nginx speaks plain HTTP.
queuescope_tls_certificate: ""
queuescope_tls_key: ""

# Where Prometheus's alerts go. Either address may be left empty.
queuescope_alert_email: ""
queuescope_alert_from: "{{ queuescope_alert_email.split(',')[0] }}"
queuescope_smtp_host: "" # with its port
queuescope_smtp_user: ""
queuescope_smtp_password: ""
queuescope_smtp_tls: true
queuescope_slack_webhook: ""

queuescope_retention: 1y

# The URL of Grafana's .deb, or its path on the server. Without it, the server's APT sources must have Grafana.
queuescope_grafana_deb: ""

# What was built for the server's platform, on the machine that runs Ansible.
queuescope_plugin: "{{ playbook_dir }}/../../dist"
queuescope_program: "{{ playbook_dir }}/../../bin/queuescope"

# On loopback.
queuescope_ports: {grafana: 3000, exporter: 9110, prometheus: 9090, alertmanager: 9093}

# Each name is a user's and a group's. The packages make all but the first.
queuescope_accounts: {exporter: queuescope, grafana: grafana, prometheus: prometheus, nginx: www-data}

# With a folder here, the files are written below it, and no package, account or service is touched.
queuescope_prefix: ""
