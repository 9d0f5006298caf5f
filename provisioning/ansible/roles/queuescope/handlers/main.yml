- name: Restart the monitoring
  ansible.builtin.systemd: {name: "{{ item }}", state: restarted, daemon_reload: true}
  loop: "{{ queuescope_services | list }}"
  when: not queuescope_prefix

- name: Restart Grafana
  ansible.builtin.systemd: {name: grafana-server, state: restarted, daemon_reload: true}
  when: not queuescope_prefix

- name: Reload nginx
  ansible.builtin.systemd: {name: nginx, state: reloaded}
  when: not queuescope_prefix
