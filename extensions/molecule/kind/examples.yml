---
- name: Run the examples in real pods
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Test the CronJob and the gang wrapper
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, pytest, --verbose, --durations=8, -p, "no:cacheprovider", tests/kind]
        chdir: "{{ playbook_dir }}/../../.."
      environment:
        NOLEAK_KIND_KUBECONFIG: "{{ hostvars.kind.noleak_kubeconfig }}"
      register: tests
      changed_when: true
      failed_when: false

    - name: Show the results
      ansible.builtin.debug:
        msg: "{{ tests.stdout_lines + tests.stderr_lines }}"
      failed_when: tests.rc != 0
