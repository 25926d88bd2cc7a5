---
# Asks kubectl and scontrol, which share no code with the collection.
- name: Verify Kubernetes
  hosts: kubernetes_clusters
  gather_facts: false
  vars_files: [vars/scene.yml]
  tasks:
    - name: Read the namespace
      ansible.builtin.command: "{{ kube }} get pods,jobs --output=json"
      register: listing
      changed_when: false

    - name: Check that the leaks are gone and all else is as it was
      ansible.builtin.assert:
        that:
          - planted | map(attribute='metadata.name') | sort == look_alikes | map(attribute='name') | sort
          - planted | rejectattr('status.phase', 'eq', 'Running') | list == []
          - objects | selectattr('metadata.deletionTimestamp', 'defined') | list == []
          # The failed Jobs and their own pods stay, so that users can see what failed.
          - objects | selectattr('kind', 'eq', 'Job') | list | length == 4
          - pods | selectattr('status.phase', 'eq', 'Failed') | list | length == 2
          - validators | length > 1
          - validators | map(attribute='metadata.labels.generation') | unique | list == ['new']
        fail_msg: "The namespace has {{ objects | map(attribute='metadata.name') | join(', ') }}."
      vars:
        objects: "{{ (listing.stdout | from_json)['items'] }}"
        pods: "{{ objects | selectattr('kind', 'eq', 'Pod') | list }}"
        planted: "{{ pods | selectattr('metadata.labels.planted', 'defined') | list }}"
        validators: "{{ pods | selectattr('metadata.labels.generation', 'defined') | list }}"

- name: Verify Slurm
  hosts: slurm_head_nodes
  gather_facts: false
  vars_files: [vars/scene.yml]
  tasks:
    - name: Read the nodes
      ansible.builtin.command: "{{ scontrol }} show nodes {{ powered_down_node }},{{ on_premises_node }}"
      register: nodes
      changed_when: false

    - name: Check that only the stale address is gone
      ansible.builtin.assert:
        that:
          - ('NodeAddr=' ~ powered_down_node) in nodes.stdout.split()
          - ('NodeAddr=' ~ on_premises_address) in nodes.stdout.split()
        fail_msg: "{{ nodes.stdout }}"
