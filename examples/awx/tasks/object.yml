---
# Gives the object named awx_name at item.endpoint the values of item.fields, and adds its id to `ids`.
- name: Look in {{ item.endpoint }}
  ansible.builtin.uri:
    url: "{{ awx_api }}/{{ item.endpoint }}/?{{ within | combine({'name': awx_name}) | urlencode }}"
  vars:
    within: "{{ item.within | default({'organization': ids.organizations}) }}"
  register: existing

- name: Write to {{ item.endpoint }}
  ansible.builtin.uri:
    url: "{{ awx_api }}/{{ item.endpoint }}/{{ current.id ~ '/' if current else '' }}"
    method: "{{ 'PATCH' if current else 'POST' }}"
    body: "{{ item.fields | combine({'name': awx_name}) }}"
    status_code: [200, 201]
  vars:
    current: "{{ existing.json.results[0] | default({}) }}"
  when: current | combine(item.fields) != current
  register: written
  changed_when: true

- name: Remember the id in {{ item.endpoint }}
  ansible.builtin.set_fact:
    ids: "{{ ids | combine({item.endpoint: (written.json if written is changed else existing.json.results[0]).id}) }}"
