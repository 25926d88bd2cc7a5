---
# The rest is in ../config.yml.
scenario:
  name: kind
  test_sequence: [destroy, create, prepare, converge, idempotence, verify, side_effect, destroy]
ansible:
  playbooks:
    side_effect: examples.yml
