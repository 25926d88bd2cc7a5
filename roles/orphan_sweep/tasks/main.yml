---
# The action plugin reads the role's variables and prints the table.
- name: Release leaks
  noleak.cluster.orphan_sweep:
  vars:
    __noleak_in_role: true  # noqa: var-naming[no-role-prefix]
  register: orphan_sweep_result
  # Failing here would print the whole result as JSON.
  failed_when: false

- name: Fail unless all went well
  ansible.builtin.fail:
    msg: "{{ orphan_sweep_result.problems | first }}"
  when: orphan_sweep_result.problems | length > 0 and __noleak_fails_later is undefined
