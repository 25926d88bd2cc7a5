---
- name: Delete the kind cluster
  hosts: localhost
  gather_facts: false
  vars:
    kubeconfig: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/kubeconfig"
  tasks:
    - name: Delete the nodes
      ansible.builtin.command:
        argv: [kind, delete, cluster, --name=noleak-molecule, "--kubeconfig={{ kubeconfig }}"]
      changed_when: true

    - name: Remove the kubeconfig
      ansible.builtin.file:
        path: "{{ kubeconfig }}"
        state: absent
