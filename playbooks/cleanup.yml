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
    # The sweep finds gangs as gang_teardown would, so that the pods are read once and one cap covers all.
    orphan_sweep_gangs: true
  tasks:
    - name: Tear down the gangs that were named
      ansible.builtin.include_role:
        name: noleak.cluster.gang_teardown
      vars:
        gang_teardown_namespace: "{{ __noleak_gang.namespace }}"
        gang_teardown_gang_id: "{{ __noleak_gang.gang_id }}"
        gang_teardown_remove_leader: "{{ __noleak_gang.remove_leader | default(false) }}"
      loop: "{{ noleak_gangs | default([]) }}"
      loop_control:
        loop_var: __noleak_gang

    - name: Sweep
      ansible.builtin.import_role:
        name: noleak.cluster.orphan_sweep
