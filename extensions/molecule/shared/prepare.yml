---
- name: Plant leaks and look-alikes in Kubernetes
  hosts: kubernetes_clusters
  gather_facts: false
  vars_files: [vars/scene.yml]
  tasks:
    - name: Create the Jobs and the old DaemonSet
      ansible.builtin.command:
        cmd: "{{ kube }} apply --server-side --filename=- --output=json"
        stdin: "{{ lookup('ansible.builtin.template', 'owners.yaml.j2') }}"
      register: owners
      changed_when: true

    - name: Create the workers
      ansible.builtin.command:
        cmd: "{{ kube }} create --filename=-"
        stdin: "{{ lookup('ansible.builtin.template', 'workers.yaml.j2') }}"
      changed_when: true

    - name: Once the workers run, let two of the Jobs fail
      ansible.builtin.command: "{{ kube }} {{ item }}"
      loop:
        - wait pods --selector=planted --for=condition=Ready --timeout=3m
        - >-
          patch jobs bert grpo-orch --patch='{"spec": {"suspend": false} }'
        - wait jobs bert grpo-orch --for=condition=Failed --timeout=3m
      changed_when: item is match('patch')

- name: Plant a stale address in Slurm
  hosts: slurm_head_nodes
  gather_facts: false
  vars_files: [vars/scene.yml]
  tasks:
    - name: Give an address to a node that is powered down
      ansible.builtin.command: "{{ scontrol }} update NodeName={{ powered_down_node }} NodeAddr={{ stale_address }}"
      changed_when: true
