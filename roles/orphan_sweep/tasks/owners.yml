---
# On a head node this lists the pods that jobs name. On a cluster it asks about the pods that head nodes have listed.
- name: Look up the pods that own Slurm jobs
  noleak.cluster.owner_info:
  vars:
    __noleak_in_role: true  # noqa: var-naming[no-role-prefix]
    __orphan_sweep_all_lookups: >-
      {{ groups.all | union(['localhost'])
         | map('extract', hostvars, '__orphan_sweep_lookups') | map('default', []) | flatten(1) }}
  register: __orphan_sweep_lookup
  # A cluster that cannot be asked fails the sweep of the jobs that name it.
  failed_when: false

# A list, because one host can stand for a head node and for several clusters.
- name: Keep the answer for later plays
  ansible.builtin.set_fact:
    __orphan_sweep_lookups: >-
      {{ __orphan_sweep_lookups | default([]) + [__orphan_sweep_lookup | combine({'host': inventory_hostname})] }}
