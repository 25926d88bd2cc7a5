---
- name: Conclude
  hosts: >-
    {{ (groups.kubernetes_clusters | default([] if 'slurm_head_nodes' in groups else ['localhost'])
        + groups.slurm_head_nodes | default([])) or '!all' }}
  gather_facts: false
  tasks:
    - name: Fail unless all went well
      noleak.cluster.fleet_report:
        fail_on: "{{ noleak_fail_on | default('problems') }}"
