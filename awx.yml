---
# The clean-up behind the survey of examples/awx. A survey can neither switch a job to check mode nor leave a variable
# unset on purpose, so its answers are words that this playbook translates.
- name: Read the survey
  hosts: all:localhost
  gather_facts: false
  become: false
  any_errors_fatal: true
  vars:
    answers:
      mode: "{{ survey_mode | default('', true) }}"
      namespaces: "{{ survey_namespaces | default('', true) | string | trim }}"
      min_age: "{{ '' if survey_min_age | default(none) is none else survey_min_age | string | trim }}"
  tasks:
    - name: Refuse a blank or missing answer
      ansible.builtin.assert:
        that:
          - answers.mode in ['check', 'release']
          - answers.namespaces != ''
          - answers.min_age != ''
        fail_msg: >-
          The survey needs all three answers: survey_mode (check or release), survey_namespaces (names, or *) and
          survey_min_age (a duration, or default).
        quiet: true

    - name: Note that the answers are being applied
      ansible.builtin.set_fact:
        __noleak_survey_was_read: true

    - name: Set the namespaces
      ansible.builtin.set_fact:
        noleak_namespaces: "{{ answers.namespaces.split(',') }}"
      when: answers.namespaces != '*'

    - name: Set the minimum age
      ansible.builtin.set_fact:
        noleak_min_age: "{{ answers.min_age }}"
      when: answers.min_age != 'default'

- name: Release leaks, or only report them
  ansible.builtin.import_playbook: "noleak.cluster.{{ 'cleanup' if survey_mode | default('') == 'release' else 'audit' }}"
  vars:
    # A job that starts in the middle has skipped the play above, and would ignore the limits in the answers.
    __noleak_refusal: >-
      {{ '' if __noleak_survey_was_read is defined
         else "survey_mode is set, and the survey's answers were not applied; run awx.yml, from its start." }}
