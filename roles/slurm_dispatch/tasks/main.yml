---
# Installing needs root, and a record has to be written by the user whose job it names.
- name: Write or remove a record if an owner is given, else install
  ansible.builtin.include_tasks: "{{ 'record' if query('varnames', '^slurm_dispatch_owner$') else 'install' }}.yml"
