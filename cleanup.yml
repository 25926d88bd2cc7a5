---
- name: Release proven leaks and report suspects
  ansible.builtin.import_playbook: noleak.cluster.cleanup
