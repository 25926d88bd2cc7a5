---
- name: Conclude
  hosts: >-
    {{ (groups.kubernetes_clusters | default([] if 'slurm_head_nodes' in groups else ['localhost'])
        + groups.slurm_head_nodes | default([])) or '!all' }}
  gather_facts: false
  tasks:
    # Ansible takes no stats from a task that fails. The next task fails in this one's place, and writes nothing again.
    - name: Report on the fleet  # noqa: run-once[task]
      noleak.cluster.fleet_report:
      run_once: true
      failed_when: false

    - name: Fail unless all went well
      noleak.cluster.fleet_report:
        fail_on: "{{ noleak_fail_on | default('problems') }}"
