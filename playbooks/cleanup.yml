---
- name: Clean up Kubernetes clusters
  # With neither group in the inventory, the cluster of the current credentials is swept.
  hosts: "{{ groups.kubernetes_clusters | default([] if 'slurm_head_nodes' in groups else ['localhost']) or '!all' }}"
  connection: local
  gather_facts: false
  become: false
  # An inventory's connection variables win over the keywords above, but not over these.
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    ansible_pipelining: true
  roles:
    - noleak.cluster.orphan_sweep
