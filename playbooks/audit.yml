---
# cleanup.yml, always in check mode. With noleak_fail_on=leaks it fails when it finds something to release.
- name: Report leaks and change nothing
  ansible.builtin.import_playbook: cleanup.yml
  vars:
    __noleak_read_only: true
