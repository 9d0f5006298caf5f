- name: Copy the program
  ansible.builtin.copy: {src: "{{ queuescope_program }}", dest: "{{ queuescope_bin }}", mode: "0755"}
  notify: Restart the monitoring

- name: Make the scrape token, once
  ansible.builtin.copy:
    content: "{{ lookup('ansible.builtin.password', '/dev/null length=40 chars=ascii_letters,digits') }}"
    dest: "{{ queuescope_etc }}/scrape-token"
    force: false
    owner: "{{ queuescope_accounts.exporter }}"
    group: "{{ queuescope_accounts.prometheus }}"
    mode: "0440"
  no_log: true
  notify: Restart the monitoring

- name: Write the exporter's clusters
  ansible.builtin.template:
    src: datasource.yaml.j2
    dest: "{{ queuescope_etc }}/datasource.yaml"
    group: "{{ queuescope_accounts.exporter }}"
    mode: "0640"
  diff: false
  notify: Restart the monitoring

- name: Write Alertmanager's routes
  ansible.builtin.template:
    src: alertmanager.yml.j2
    dest: "{{ queuescope_etc }}/alertmanager.yml"
    group: "{{ queuescope_accounts.prometheus }}"
    mode: "0640"
  diff: false
  notify: Restart the monitoring

- name: Copy the rules
  ansible.builtin.copy: {src: "{{ queuescope_shared }}/prometheus/rules.yml", dest: "{{ queuescope_etc }}/rules.yml", mode: "0644"}
  notify: Restart the monitoring

- name: Write Prometheus's settings
  ansible.builtin.template: {src: prometheus.yml.j2, dest: "{{ queuescope_etc }}/prometheus.yml", mode: "0644"}
  notify: Restart the monitoring

- name: Make the folders for data
  ansible.builtin.file: {path: "{{ item.data }}", state: directory, owner: "{{ item.account }}", mode: "0700"}
  loop: "{{ queuescope_services.values() | selectattr('data', 'defined') | list }}"
  loop_control: {label: "{{ item.data }}"}

- name: Write the units
  ansible.builtin.template: {src: service.j2, dest: "{{ queuescope_units }}/{{ item.key }}.service", mode: "0644"}
  loop: "{{ queuescope_services | dict2items }}"
  loop_control: {label: "{{ item.key }}"}
  notify: Restart the monitoring
