---
- name: Install the ledger and the wrapper
  vars:
    __slurm_dispatch_folder: >-
      {{ slurm_dispatch_ledger_dir | default(noleak_ledger_dir) | default('/var/lib/noleak/ledger') }}
  block:
    # Ansible would give new parent folders the ledger's own mode.
    - name: Look for the folder around the ledger
      ansible.builtin.stat:
        path: "{{ __slurm_dispatch_folder | dirname }}"
      register: __slurm_dispatch_parent

    - name: Create the folder around the ledger
      ansible.builtin.file:
        path: "{{ __slurm_dispatch_folder | dirname }}"
        state: directory
        mode: "0755"
      when: not __slurm_dispatch_parent.stat.exists

    - name: Create the ledger, in which each user can change only their own records
      ansible.builtin.file:
        path: "{{ __slurm_dispatch_folder }}"
        state: directory
        mode: "1777"

    - name: Install noleak-sbatch, set to that ledger
      ansible.builtin.copy:
        content: >-
          {{ lookup('file', 'noleak-sbatch', rstrip=false)
             | replace('"/var/lib/noleak/ledger"', __slurm_dispatch_folder | to_json) }}
        dest: "{{ slurm_dispatch_wrapper_path }}"
        mode: "0755"
