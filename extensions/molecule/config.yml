---
# Shared by the scenarios. Each has its own create.yml and destroy.yml; docs/lab.md lists what a create.yml provides.
prerun: false
ansible:
  cfg:
    defaults:
      collections_path: ${MOLECULE_PROJECT_DIRECTORY}/collections
    connection:
      pipelining: true
    inventory:
      # Without its clusters, a scenario would pass by doing nothing.
      host_pattern_mismatch: error
  playbooks:
    prepare: ../shared/prepare.yml
    converge: ../shared/converge.yml
    verify: ../shared/verify.yml
scenario:
  create_sequence: [create, prepare]
  converge_sequence: [create, prepare, converge]
  destroy_sequence: [destroy]
  test_sequence: [destroy, create, prepare, converge, idempotence, verify, destroy]
