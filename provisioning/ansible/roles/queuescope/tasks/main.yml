- name: Check the settings
  ansible.builtin.assert:
    that:
      - queuescope_settings.clusters | default([]) | length > 0
      - queuescope_grafana_password | default('', true) | string | length > 0
      - queuescope_prometheus_password | default('', true) | string | length > 0
      - not queuescope_alert_email or ':' in queuescope_smtp_host
    fail_msg: >-
      The inventory needs a cluster in queuescope_settings, a queuescope_grafana_password and a queuescope_prometheus_password.
      A queuescope_alert_email needs a queuescope_smtp_host with its port.

- name: Check the build
  ansible.builtin.assert:
    that:
      - queuescope_program is file
      - (queuescope_plugin ~ '/module.js') is file
    fail_msg: Run "go tool mage build" first.

- name: Install packages
  ansible.builtin.import_tasks: packages.yml
  when: not queuescope_prefix

- name: Make folders
  ansible.builtin.file: {path: "{{ item }}", state: directory, mode: "0755"}
  loop:
    - "{{ queuescope_etc }}"
    - "{{ queuescope_data }}"
    - "{{ queuescope_units }}/grafana-server.service.d"

- name: Make the folders that only a prefix lacks
  ansible.builtin.file: {path: "{{ item }}", state: directory, mode: "0755"}
  loop:
    - "{{ queuescope_bin | dirname }}"
    - "{{ queuescope_prefix }}/etc/nginx/conf.d"
    - "{{ queuescope_provisioning }}/datasources"
  when: queuescope_prefix | length > 0

- name: Set up the exporter, Prometheus and Alertmanager
  ansible.builtin.import_tasks: monitoring.yml

- name: Set up Grafana
  ansible.builtin.import_tasks: grafana.yml

- name: Set up nginx
  ansible.builtin.import_tasks: nginx.yml

- name: Restart what has changed
  ansible.builtin.meta: flush_handlers

- name: Start the services, now and at boot
  ansible.builtin.systemd: {name: "{{ item }}", state: started, enabled: true}
  loop: "{{ queuescope_services | list + ['grafana-server', 'nginx'] }}"
  when: not queuescope_prefix

- name: Try the clusters from the server
  ansible.builtin.command:
    argv: ["{{ queuescope_bin }}", check, "-config={{ queuescope_etc }}/datasource.yaml"]
  changed_when: false
  tags: check
