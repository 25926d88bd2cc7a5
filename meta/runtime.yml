---
requires_ansible: ">=2.16.0"
action_groups:
  kubernetes:
    - orphan_sweep
    - gang_teardown
    - gang_wrapper
