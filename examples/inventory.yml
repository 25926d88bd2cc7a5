---
# ansible-playbook cleanup.yml -i examples/inventory.yml --check
# The hosts of a group are swept in parallel, up to `forks` at once. One that fails does not stop the others.
all:
  vars:
    noleak_min_age: 10m

# Reached from the control node. A host's name is the CLUSTER in owner marks.
kubernetes_clusters:
  hosts:
    research:
      noleak_context: research
    production:
      noleak_kubeconfig: ~/.kube/production
      noleak_min_age: 1h
    ci:
      noleak_kubeconfig: ~/.kube/ci
      # Its account has rights in these namespaces only.
      noleak_namespaces: [builds, nightly]

# Reached over SSH.
slurm_head_nodes:
  vars:
    ansible_user: noleak
    ansible_become: true
    ansible_pipelining: true
  hosts:
    on-premises:
      ansible_host: head.example.com
      noleak_workspace_roots: [/scratch/ci]
    cloud:
      ansible_host: head.cloud.example.com
      noleak_slurm_bin_dir: /opt/slurm/bin
      noleak_ec2:
        region: us-east-1
        tags:
          parallelcluster:cluster-name: prod
          parallelcluster:node-type: Compute
