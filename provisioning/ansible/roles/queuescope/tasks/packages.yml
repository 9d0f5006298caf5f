# policy_rc_d keeps the services from starting with their packages' settings, on every interface.
- name: Install Prometheus, Alertmanager, nginx and Grafana
  ansible.builtin.apt:
    name: "{{ ['prometheus', 'prometheus-alertmanager', 'nginx', 'openssl'] + ([] if queuescope_grafana_deb else ['grafana']) }}"
    install_recommends: false
    cache_valid_time: 86400
    policy_rc_d: 101

- name: Install Grafana from its .deb
  ansible.builtin.apt: {deb: "{{ queuescope_grafana_deb }}", policy_rc_d: 101}
  when: queuescope_grafana_deb | length > 0
  notify: Restart Grafana

- name: Add the exporter's group
  ansible.builtin.group: {name: "{{ queuescope_accounts.exporter }}", system: true}

- name: Add the exporter's user
  ansible.builtin.user:
    name: "{{ queuescope_accounts.exporter }}"
    group: "{{ queuescope_accounts.exporter }}"
    system: true
    create_home: false
    shell: /usr/sbin/nologin

- name: Turn off nginx's welcome page on port 80
  ansible.builtin.file: {path: /etc/nginx/sites-enabled/default, state: absent}
  notify: Reload nginx
