# ansible-playbook -i inventory.yml playbook.yml. See docs/deploying.md.
- name: Deploy Queuescope, Grafana, Prometheus and Alertmanager behind nginx
  hosts: queuescope
  become: "{{ not queuescope_prefix }}"
  gather_facts: false
  force_handlers: true
  roles: [queuescope]
