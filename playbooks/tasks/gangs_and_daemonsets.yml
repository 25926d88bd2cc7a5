---
# These loop over positions, because Ansible prints a loop's items, and an entry may hold credentials.
- name: Tear down the gangs that were named
  ansible.builtin.include_role:
    name: noleak.cluster.gang_teardown
  vars:
    __noleak_list: "{{ [noleak_gangs] | flatten(1) if query('varnames', '^noleak_gangs$') else [] }}"
    __noleak_entry: "{{ __noleak_list[__noleak_position] }}"
  loop: "{{ range(__noleak_list | length) | list }}"
  loop_control:
    loop_var: __noleak_position

- name: Install the gang wrapper
  ansible.builtin.include_role:
    name: noleak.cluster.gang_teardown
    tasks_from: wrapper
  when:
    - query('varnames', '^gang_(teardown_)?wrapper_namespaces$') | length > 0
    # The role has done it for each gang that was named.
    - noleak_gangs | default([]) == []
    - __noleak_read_only is undefined

- name: Converge DaemonSets
  ansible.builtin.include_role:
    name: noleak.cluster.daemonset_redeploy
  vars:
    __noleak_list: "{{ [noleak_daemonsets] | flatten(1) if query('varnames', '^noleak_daemonsets$') else [] }}"
    __noleak_entry: "{{ __noleak_list[__noleak_position] }}"
  loop: "{{ range(__noleak_list | length) | list }}"
  loop_control:
    loop_var: __noleak_position
  # Even a dry run of a definition needs the right to create it.
  when: __noleak_read_only is undefined

# Without such settings, the sweep looks for gangs.
- name: Look for gangs, if they have settings of their own
  noleak.cluster.gang_teardown:
  vars:
    __noleak_in_role: true
    __noleak_searches_gangs: true
  when: query('varnames', '^gang_teardown_') | length > 0
  failed_when: false
