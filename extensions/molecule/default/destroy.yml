---
- name: Stop the lab
  hosts: localhost
  gather_facts: false
  vars:
    state: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
  tasks:
    - name: Stop Kubernetes and Slurm
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, support.background_lab, stop, "{{ state }}"]
      environment:
        PYTHONPATH: "{{ playbook_dir }}/../../../tests"
      changed_when: true
