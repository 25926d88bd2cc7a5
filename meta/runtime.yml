---
requires_ansible: ">=2.16.0"
action_groups:
  kubernetes:
    - orphan_sweep
    - gang_teardown
    - daemonset_redeploy
    - gang_wrapper
  slurm:
    - slurm_node_reset
