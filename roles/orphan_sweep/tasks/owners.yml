---
# On a head node this lists the pods that jobs name; on a cluster it asks about them. The sweep picks up the answers.
- name: Look up the pods that own Slurm jobs
  noleak.cluster.owner_info:
  vars:
    __noleak_in_role: true  # noqa: var-naming[no-role-prefix]
  # A cluster that cannot be asked fails the sweep of the jobs that name it.
  failed_when: false
