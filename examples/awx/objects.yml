---
# What apply.yml creates. Override any awx_ variable with --extra-vars; awx_scm_url and awx_image have no default.
awx_name: noleak
awx_organization: Default
awx_scm_branch: main
# Names of credentials that exist: a Kubernetes bearer token, a machine credential for head nodes.
awx_credentials: []
awx_every_minutes: 15
# The schedule's answers to the survey.
awx_mode: check
awx_namespaces: "*"
awx_min_age: default

# `ids` has the id of each object that was applied before.
execution_environment:
  organization: "{{ ids.organizations }}"
  image: "{{ awx_image }}"

project:
  organization: "{{ ids.organizations }}"
  scm_type: git
  scm_url: "{{ awx_scm_url }}"
  scm_branch: "{{ awx_scm_branch }}"
  # This code deletes things, so it is updated only when you run apply.yml.
  scm_update_on_launch: false

# While it is empty, the cluster of the Kubernetes credential is swept. Hosts that you add are left alone.
inventory:
  organization: "{{ ids.organizations }}"

job_template:
  description: Frees the accelerators that ended work still holds
  job_type: run
  project: "{{ ids.projects }}"
  inventory: "{{ ids.inventories }}"
  execution_environment: "{{ ids.execution_environments }}"
  playbook: awx.yml
  survey_enabled: true
  allow_simultaneous: false
  # With job slices, a head node could not ask the clusters about pods, and the report would be split.
  job_slice_count: 1
  # Only a last resort: each task ends by itself at noleak_timeout, and says what is left.
  timeout: 3600

# Every answer is required, so that an empty field cannot fall back to a wider scope.
survey:
  name: "{{ awx_name }}"
  description: What to sweep
  spec:
    - variable: survey_mode
      question_name: Mode
      question_description: check shows the plan and changes nothing; release carries it out.
      type: multiplechoice
      choices: [check, release]
      default: check
      required: true
    - variable: survey_namespaces
      question_name: Namespaces
      question_description: Names with commas between them, or * for all that the inventory allows.
      type: text
      min: 1
      max: 4096
      default: "{{ awx_namespaces if awx_namespaces is string else awx_namespaces | join(',') }}"
      required: true
    - variable: survey_min_age
      question_name: Minimum age
      question_description: How long a leak must have been one, such as 30m; or default, for the inventory's or else 5m.
      type: text
      min: 1
      max: 32
      default: "{{ awx_min_age | string }}"
      required: true

schedule:
  unified_job_template: "{{ ids.job_templates }}"
  rrule: DTSTART:20250101T000000Z RRULE:FREQ=MINUTELY;INTERVAL={{ awx_every_minutes }}
  extra_data:
    survey_mode: "{{ awx_mode }}"
    survey_namespaces: "{{ survey.spec[1].default }}"
    survey_min_age: "{{ survey.spec[2].default }}"
