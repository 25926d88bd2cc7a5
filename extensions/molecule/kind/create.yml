---
- name: Create a kind cluster
  hosts: localhost
  gather_facts: false
  vars:
    state: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
    kubeconfig: "{{ state }}/kubeconfig"
  environment:
    KUBECONFIG: "{{ kubeconfig }}"
  tasks:
    - name: Start the nodes
      ansible.builtin.command:
        argv:
          - kind
          - create
          - cluster
          - --name=noleak-molecule
          - --config={{ playbook_dir }}/files/cluster.yaml
          # If it is blank, kind uses its default image.
          - --image={{ lookup('ansible.builtin.env', 'NOLEAK_KIND_IMAGE') }}
        creates: "{{ kubeconfig }}"

    - name: Wait for the nodes, and for kube-proxy, through which pods reach the API server
      ansible.builtin.command: kubectl {{ item }} --timeout=5m
      loop:
        - wait nodes --all --for=condition=Ready
        - rollout status daemonset/kube-proxy --namespace=kube-system
      changed_when: false

    - name: Give the workers simulated GPUs
      ansible.builtin.command:
        argv:
          - kubectl
          - patch
          - node/noleak-molecule-{{ item }}
          - --subresource=status
          - '--patch={"status": {"capacity": {"nvidia.com/gpu": "64"}}}'
      loop: [worker, worker2]
      changed_when: true

    - name: Write the inventory
      ansible.builtin.copy:
        dest: "{{ state }}/inventory/clusters.json"
        content: "{{ clusters | to_nice_json }}"
        mode: "0600"
      vars:
        clusters:
          kubernetes_clusters:
            hosts:
              kind:
                ansible_connection: local
                ansible_python_interpreter: "{{ ansible_playbook_python }}"
                noleak_kubeconfig: "{{ kubeconfig }}"
                kubectl: kubectl
                shell_image: "{{ lookup('ansible.builtin.env', 'NOLEAK_SHELL_IMAGE') or 'busybox:1.37' }}"
          slurm_head_nodes:
            hosts: {}
