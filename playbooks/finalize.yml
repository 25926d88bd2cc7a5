---
# Releases all that the owner in noleak_owner holds, at once.
- name: Release what the owner holds in Kubernetes
  hosts: "{{ groups.kubernetes_clusters | default([] if 'slurm_head_nodes' in groups else ['localhost']) or '!all' }}"
  connection: local
  gather_facts: false
  become: false
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    ansible_pipelining: true
    __noleak_fails_later: true
    __noleak_finalizes: true
  roles:
    - noleak.cluster.orphan_sweep

- name: Release what the owner holds in Slurm
  hosts: "{{ groups.slurm_head_nodes | default([]) or '!all' }}"
  gather_facts: false
  vars:
    __noleak_fails_later: true
    orphan_sweep_target: slurm
    __noleak_finalizes: true
  roles:
    - noleak.cluster.orphan_sweep

- name: Conclude
  ansible.builtin.import_playbook: _conclude.yml
