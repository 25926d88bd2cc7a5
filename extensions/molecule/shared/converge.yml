---
- name: Clean up Kubernetes
  hosts: kubernetes_clusters
  gather_facts: false
  vars_files: [vars/scene.yml]
  vars:
    noleak_namespaces: ["{{ scene }}"]
    noleak_min_age: 0
    noleak_timeout: 3m
    generation: new
    daemonset_redeploy_definition: "{{ lookup('ansible.builtin.template', 'validator.yaml.j2') | from_yaml }}"
    daemonset_redeploy_auxiliary_pods:
      - {namespace: "{{ scene }}", name_pattern: lfs-test-*}
  roles:
    - noleak.cluster.gang_teardown
    - noleak.cluster.daemonset_redeploy
    - noleak.cluster.orphan_sweep

- name: Clean up Slurm
  hosts: slurm_head_nodes
  gather_facts: false
  roles:
    - noleak.cluster.slurm_node_reset
