# With a salt that stays the same, so does the file.
- name: Hash Prometheus's password
  ansible.builtin.command:
    argv: [openssl, passwd, "-6", -stdin, -salt, "{{ (inventory_hostname ~ queuescope_url) | hash('sha256') | truncate(16, true, '') }}"]
    stdin: "{{ queuescope_prometheus_password }}"
  register: queuescope_hash
  changed_when: false
  check_mode: false
  no_log: true

- name: Write the password file
  ansible.builtin.copy:
    content: "{{ queuescope_prometheus_user }}:{{ queuescope_hash.stdout }}\n"
    dest: "{{ queuescope_etc }}/htpasswd"
    group: "{{ queuescope_accounts.nginx }}"
    mode: "0640"
  no_log: true

- name: Write the site
  ansible.builtin.template: {src: nginx.conf.j2, dest: "{{ queuescope_prefix }}/etc/nginx/conf.d/queuescope.conf", mode: "0644"}
  notify: Reload nginx
