---
# No failure stops a host before the last play, so that everything else is still done and reported.
# audit.yml sets __noleak_read_only. explain.yml sets __noleak_explains too.
#
# Slurm jobs can belong to pods. The first play lists those pods, the second asks their clusters, and the third uses the
# answers. The role's owners.yml keeps each result in a host variable, and the later tasks read it from hostvars.
- name: List the owners of Slurm jobs
  hosts: "{{ groups.slurm_head_nodes | default([]) or '!all' }}"
  gather_facts: false
  check_mode: "{{ ansible_check_mode or __noleak_read_only is defined }}"
  vars:
    orphan_sweep_target: slurm
  tasks:
    - name: List the pods that jobs name
      ansible.builtin.import_role:
        name: noleak.cluster.orphan_sweep
        tasks_from: owners

- name: Clean up Kubernetes clusters
  # With neither group in the inventory, the cluster of the current credentials is swept.
  hosts: "{{ groups.kubernetes_clusters | default([] if 'slurm_head_nodes' in groups else ['localhost']) or '!all' }}"
  connection: local
  gather_facts: false
  check_mode: "{{ ansible_check_mode or __noleak_read_only is defined }}"
  become: false
  # An inventory's connection variables win over the keywords above, but not over these.
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    ansible_pipelining: true
    __noleak_fails_later: true
  tasks:
    # Ansible starts a process even for a task that it skips, so one condition stands for all of these.
    - name: Look after the gangs and DaemonSets that have settings
      ansible.builtin.include_tasks: tasks/gangs_and_daemonsets.yml
      when: query('varnames', '^(noleak_(gangs|daemonsets)$|gang_teardown_|gang_wrapper_namespaces$)') | length > 0

    - name: Sweep
      ansible.builtin.import_role:
        name: noleak.cluster.orphan_sweep
        # The module checks every option itself.
        rolespec_validate: false

    - name: Ask about the pods that Slurm jobs name
      ansible.builtin.include_role:
        name: noleak.cluster.orphan_sweep
        tasks_from: owners
      when: groups.slurm_head_nodes | default([]) | length > 0

- name: Clean up Slurm clusters
  hosts: "{{ groups.slurm_head_nodes | default([]) or '!all' }}"
  gather_facts: false
  check_mode: "{{ ansible_check_mode or __noleak_read_only is defined }}"
  vars:
    __noleak_fails_later: true
    orphan_sweep_target: slurm
  roles:
    - noleak.cluster.orphan_sweep
    - noleak.cluster.slurm_node_reset

- name: Conclude
  ansible.builtin.import_playbook: _conclude.yml
  when: __noleak_explains is undefined
