---
commit: a48937cb14f8703a611e1df86055df0d952302f3
options:
  daemonset_redeploy.accelerator_resources:
    default: []
    elements: str
    type: list
  daemonset_redeploy.api_key: {type: str}
  daemonset_redeploy.auxiliary_pods:
    default: []
    elements: dict
    type: list
  daemonset_redeploy.auxiliary_pods.label_selector: {type: str}
  daemonset_redeploy.auxiliary_pods.name_pattern: {type: str}
  daemonset_redeploy.auxiliary_pods.namespace: {type: str}
  daemonset_redeploy.ca_cert:
    aliases: [ssl_ca_cert]
    type: path
  daemonset_redeploy.client_cert:
    aliases: [cert_file]
    type: path
  daemonset_redeploy.client_key:
    aliases: [key_file]
    type: path
  daemonset_redeploy.cluster_name: {type: str}
  daemonset_redeploy.concurrency: {default: 16, type: int}
  daemonset_redeploy.context: {type: str}
  daemonset_redeploy.definition: {type: raw}
  daemonset_redeploy.fail_on:
    choices: [faulty, silent]
    default: [faulty, silent]
    elements: str
    type: list
  daemonset_redeploy.fenced_nodes:
    default: []
    elements: str
    type: list
  daemonset_redeploy.grace_period: {default: 30, type: raw}
  daemonset_redeploy.history_dir: {type: path}
  daemonset_redeploy.history_retention: {default: 30d, type: raw}
  daemonset_redeploy.host: {type: str}
  daemonset_redeploy.impersonate_groups: {elements: str, type: list}
  daemonset_redeploy.impersonate_user: {type: str}
  daemonset_redeploy.in_cluster: {default: false, type: bool}
  daemonset_redeploy.kubeconfig: {type: raw}
  daemonset_redeploy.mark_silent_unknown: {default: false, type: bool}
  daemonset_redeploy.max_findings: {default: 500, type: int}
  daemonset_redeploy.max_unready: {default: 0, type: raw}
  daemonset_redeploy.name: {type: str}
  daemonset_redeploy.namespace: {type: str}
  daemonset_redeploy.no_proxy: {type: str}
  daemonset_redeploy.node_conditions:
    default: []
    elements: str
    type: list
  daemonset_redeploy.password: {type: str}
  daemonset_redeploy.persist_config: {type: bool}
  daemonset_redeploy.proxy: {type: str}
  daemonset_redeploy.proxy_headers: {type: dict}
  daemonset_redeploy.proxy_headers.basic_auth: {type: str}
  daemonset_redeploy.proxy_headers.proxy_basic_auth: {type: str}
  daemonset_redeploy.proxy_headers.user_agent: {type: str}
  daemonset_redeploy.request_timeout: {default: 60s, type: raw}
  daemonset_redeploy.results_timeout: {type: raw}
  daemonset_redeploy.src: {type: path}
  daemonset_redeploy.state:
    choices: [present, redeployed, validated, absent]
    default: present
    type: str
  daemonset_redeploy.timeout: {default: 10m, type: raw}
  daemonset_redeploy.username: {type: str}
  daemonset_redeploy.validate_certs:
    aliases: [verify_ssl]
    type: bool
  daemonset_redeploy.wait: {default: true, type: bool}
  daemonset_redeploy.workload_kinds:
    default: []
    elements: dict
    type: list
  daemonset_redeploy.workload_kinds.borrows: {type: dict}
  daemonset_redeploy.workload_kinds.borrows.kind: {required: true, type: str}
  daemonset_redeploy.workload_kinds.borrows.name: {required: true, type: str}
  daemonset_redeploy.workload_kinds.can_suspend: {type: str}
  daemonset_redeploy.workload_kinds.ended: {type: str}
  daemonset_redeploy.workload_kinds.ended_at: {type: str}
  daemonset_redeploy.workload_kinds.keeps_workers: {type: str}
  daemonset_redeploy.workload_kinds.keeps_workers_for: {type: str}
  daemonset_redeploy.workload_kinds.kind: {required: true, type: str}
  daemonset_redeploy.workload_kinds.launcher: {type: bool}
  daemonset_redeploy.workload_kinds.runs: {elements: str, type: list}
  daemonset_redeploy.workload_kinds.state: {type: str}
  daemonset_redeploy.workload_kinds.suspend: {type: dict}
  fleet_report.fail_on:
    choices: [problems, leaks, never]
    default: problems
    type: str
  fleet_report.report_dir: {type: path}
  gang_teardown.accelerator_resources:
    default: []
    elements: str
    type: list
  gang_teardown.api_key: {type: str}
  gang_teardown.assume_alive:
    default: []
    elements: str
    type: list
  gang_teardown.ca_cert:
    aliases: [ssl_ca_cert]
    type: path
  gang_teardown.client_cert:
    aliases: [cert_file]
    type: path
  gang_teardown.client_key:
    aliases: [key_file]
    type: path
  gang_teardown.cluster_name: {type: str}
  gang_teardown.concurrency: {default: 16, type: int}
  gang_teardown.contact_keys: {elements: str, type: list}
  gang_teardown.context: {type: str}
  gang_teardown.exclude_namespaces: {elements: str, type: list}
  gang_teardown.gang_id: {type: raw}
  gang_teardown.gang_label: {default: scheduling.x-k8s.io/gang-id, type: str}
  gang_teardown.history_dir: {type: path}
  gang_teardown.history_retention: {default: 30d, type: raw}
  gang_teardown.host: {type: str}
  gang_teardown.impersonate_groups: {elements: str, type: list}
  gang_teardown.impersonate_user: {type: str}
  gang_teardown.in_cluster: {default: false, type: bool}
  gang_teardown.kubeconfig: {type: raw}
  gang_teardown.leader: {default: '*-orch', type: str}
  gang_teardown.max_findings: {default: 500, type: int}
  gang_teardown.max_fleet_percent: {default: 25, type: float}
  gang_teardown.max_owners: {default: 100, type: int}
  gang_teardown.min_age: {default: 5m, type: raw}
  gang_teardown.namespace: {type: str}
  gang_teardown.namespaces: {elements: str, type: list}
  gang_teardown.no_proxy: {type: str}
  gang_teardown.notice: {type: raw}
  gang_teardown.notify: {type: dict}
  gang_teardown.notify.alertmanager_ca_cert: {type: path}
  gang_teardown.notify.alertmanager_password: {type: str}
  gang_teardown.notify.alertmanager_token: {type: str}
  gang_teardown.notify.alertmanager_url: {type: str}
  gang_teardown.notify.alertmanager_username: {type: str}
  gang_teardown.notify.webhook_ca_cert: {type: path}
  gang_teardown.notify.webhook_token: {type: str}
  gang_teardown.notify.webhook_url: {type: str}
  gang_teardown.password: {type: str}
  gang_teardown.persist_config: {type: bool}
  gang_teardown.plan: {type: raw}
  gang_teardown.policies: {type: raw}
  gang_teardown.proxy: {type: str}
  gang_teardown.proxy_headers: {type: dict}
  gang_teardown.proxy_headers.basic_auth: {type: str}
  gang_teardown.proxy_headers.proxy_basic_auth: {type: str}
  gang_teardown.proxy_headers.user_agent: {type: str}
  gang_teardown.reap:
    default: []
    elements: str
    type: list
  gang_teardown.remove_leader: {default: false, type: bool}
  gang_teardown.request_timeout: {default: 60s, type: raw}
  gang_teardown.skip:
    default: []
    elements: str
    type: list
  gang_teardown.timeout: {default: 10m, type: raw}
  gang_teardown.username: {type: str}
  gang_teardown.validate_certs:
    aliases: [verify_ssl]
    type: bool
  gang_teardown.wait: {default: true, type: bool}
  gang_teardown.workload_kinds:
    default: []
    elements: dict
    type: list
  gang_teardown.workload_kinds.borrows: {type: dict}
  gang_teardown.workload_kinds.borrows.kind: {required: true, type: str}
  gang_teardown.workload_kinds.borrows.name: {required: true, type: str}
  gang_teardown.workload_kinds.can_suspend: {type: str}
  gang_teardown.workload_kinds.ended: {type: str}
  gang_teardown.workload_kinds.ended_at: {type: str}
  gang_teardown.workload_kinds.keeps_workers: {type: str}
  gang_teardown.workload_kinds.keeps_workers_for: {type: str}
  gang_teardown.workload_kinds.kind: {required: true, type: str}
  gang_teardown.workload_kinds.launcher: {type: bool}
  gang_teardown.workload_kinds.runs: {elements: str, type: list}
  gang_teardown.workload_kinds.state: {type: str}
  gang_teardown.workload_kinds.suspend: {type: dict}
  gang_wrapper.accelerator_resources:
    default: []
    elements: str
    type: list
  gang_wrapper.api_key: {type: str}
  gang_wrapper.ca_cert:
    aliases: [ssl_ca_cert]
    type: path
  gang_wrapper.client_cert:
    aliases: [cert_file]
    type: path
  gang_wrapper.client_key:
    aliases: [key_file]
    type: path
  gang_wrapper.concurrency: {default: 16, type: int}
  gang_wrapper.context: {type: str}
  gang_wrapper.history_dir: {type: path}
  gang_wrapper.history_retention: {default: 30d, type: raw}
  gang_wrapper.host: {type: str}
  gang_wrapper.impersonate_groups: {elements: str, type: list}
  gang_wrapper.impersonate_user: {type: str}
  gang_wrapper.in_cluster: {default: false, type: bool}
  gang_wrapper.kubeconfig: {type: raw}
  gang_wrapper.max_findings: {default: 500, type: int}
  gang_wrapper.namespaces: {elements: str, required: true, type: list}
  gang_wrapper.no_proxy: {type: str}
  gang_wrapper.password: {type: str}
  gang_wrapper.persist_config: {type: bool}
  gang_wrapper.proxy: {type: str}
  gang_wrapper.proxy_headers: {type: dict}
  gang_wrapper.proxy_headers.basic_auth: {type: str}
  gang_wrapper.proxy_headers.proxy_basic_auth: {type: str}
  gang_wrapper.proxy_headers.user_agent: {type: str}
  gang_wrapper.request_timeout: {default: 60s, type: raw}
  gang_wrapper.script: {type: str}
  gang_wrapper.state:
    choices: [present, absent]
    default: present
    type: str
  gang_wrapper.timeout: {default: 10m, type: raw}
  gang_wrapper.username: {type: str}
  gang_wrapper.validate_certs:
    aliases: [verify_ssl]
    type: bool
  orphan_sweep.accelerator_resources:
    default: []
    elements: str
    type: list
  orphan_sweep.airflow: {type: dict}
  orphan_sweep.airflow.ca_cert: {type: path}
  orphan_sweep.airflow.namespaces: {elements: str, required: true, type: list}
  orphan_sweep.airflow.password: {type: str}
  orphan_sweep.airflow.token: {type: str}
  orphan_sweep.airflow.url: {required: true, type: str}
  orphan_sweep.airflow.username: {type: str}
  orphan_sweep.api_key: {type: str}
  orphan_sweep.assume_alive:
    default: []
    elements: str
    type: list
  orphan_sweep.ca_cert:
    aliases: [ssl_ca_cert]
    type: path
  orphan_sweep.client_cert:
    aliases: [cert_file]
    type: path
  orphan_sweep.client_key:
    aliases: [key_file]
    type: path
  orphan_sweep.cluster_name: {type: str}
  orphan_sweep.command_timeout: {default: 60s, type: raw}
  orphan_sweep.concurrency: {default: 16, type: int}
  orphan_sweep.contact_keys: {elements: str, type: list}
  orphan_sweep.context: {type: str}
  orphan_sweep.exclude_namespaces: {elements: str, type: list}
  orphan_sweep.fenced_nodes:
    default: []
    elements: str
    type: list
  orphan_sweep.gang_label: {default: scheduling.x-k8s.io/gang-id, type: str}
  orphan_sweep.gangs: {default: false, type: bool}
  orphan_sweep.gitlab: {type: dict}
  orphan_sweep.gitlab.ca_cert: {type: path}
  orphan_sweep.gitlab.token: {required: true, type: str}
  orphan_sweep.gitlab.url: {required: true, type: str}
  orphan_sweep.heartbeat_ttl: {default: 10m, type: raw}
  orphan_sweep.history_dir: {type: path}
  orphan_sweep.history_retention: {default: 30d, type: raw}
  orphan_sweep.host: {type: str}
  orphan_sweep.impersonate_groups: {elements: str, type: list}
  orphan_sweep.impersonate_user: {type: str}
  orphan_sweep.in_cluster: {default: false, type: bool}
  orphan_sweep.jenkins: {type: dict}
  orphan_sweep.jenkins.agent_pattern: {type: str}
  orphan_sweep.jenkins.api_token: {type: str}
  orphan_sweep.jenkins.ca_cert: {type: path}
  orphan_sweep.jenkins.url: {required: true, type: str}
  orphan_sweep.jenkins.url_in_pods: {type: str}
  orphan_sweep.jenkins.username: {type: str}
  orphan_sweep.kubeconfig: {type: raw}
  orphan_sweep.leader: {default: '*-orch', type: str}
  orphan_sweep.ledger_dir: {type: path}
  orphan_sweep.links:
    default: []
    elements: dict
    type: list
  orphan_sweep.links.children: {required: true, type: dict}
  orphan_sweep.links.children.label_selector: {type: str}
  orphan_sweep.links.children.name_pattern: {type: str}
  orphan_sweep.links.children.namespace: {type: str}
  orphan_sweep.links.parent: {required: true, type: dict}
  orphan_sweep.links.parent.kind: {default: Pod, type: str}
  orphan_sweep.links.parent.label_selector: {type: str}
  orphan_sweep.links.parent.name: {type: str}
  orphan_sweep.links.parent.name_pattern: {type: str}
  orphan_sweep.links.parent.namespace: {type: str}
  orphan_sweep.links.parent.shared_label: {type: str}
  orphan_sweep.live_runs:
    default: {}
    type: dict
  orphan_sweep.max_findings: {default: 500, type: int}
  orphan_sweep.max_fleet_percent: {default: 25, type: float}
  orphan_sweep.max_owners: {default: 100, type: int}
  orphan_sweep.min_age: {default: 5m, type: raw}
  orphan_sweep.namespaces: {elements: str, type: list}
  orphan_sweep.no_proxy: {type: str}
  orphan_sweep.notice: {type: raw}
  orphan_sweep.notice_dir: {type: path}
  orphan_sweep.notify: {type: dict}
  orphan_sweep.notify.alertmanager_ca_cert: {type: path}
  orphan_sweep.notify.alertmanager_password: {type: str}
  orphan_sweep.notify.alertmanager_token: {type: str}
  orphan_sweep.notify.alertmanager_url: {type: str}
  orphan_sweep.notify.alertmanager_username: {type: str}
  orphan_sweep.notify.webhook_ca_cert: {type: path}
  orphan_sweep.notify.webhook_token: {type: str}
  orphan_sweep.notify.webhook_url: {type: str}
  orphan_sweep.owner: {type: str}
  orphan_sweep.partitions: {elements: str, type: list}
  orphan_sweep.password: {type: str}
  orphan_sweep.persist_config: {type: bool}
  orphan_sweep.plan: {type: raw}
  orphan_sweep.pod_owners:
    default: {}
    type: dict
  orphan_sweep.policies: {type: raw}
  orphan_sweep.proxy: {type: str}
  orphan_sweep.proxy_headers: {type: dict}
  orphan_sweep.proxy_headers.basic_auth: {type: str}
  orphan_sweep.proxy_headers.proxy_basic_auth: {type: str}
  orphan_sweep.proxy_headers.user_agent: {type: str}
  orphan_sweep.reap:
    default: []
    elements: str
    type: list
  orphan_sweep.request_timeout: {default: 60s, type: raw}
  orphan_sweep.skip:
    default: []
    elements: str
    type: list
  orphan_sweep.slurm_bin_dir: {type: path}
  orphan_sweep.slurm_conf: {type: path}
  orphan_sweep.target:
    choices: [kubernetes, slurm]
    default: kubernetes
    type: str
  orphan_sweep.timeout: {default: 10m, type: raw}
  orphan_sweep.usage: {type: dict}
  orphan_sweep.usage.ca_cert: {type: path}
  orphan_sweep.usage.headers: {type: dict}
  orphan_sweep.usage.idle_for: {default: 4h, type: raw}
  orphan_sweep.usage.idle_watts: {type: float}
  orphan_sweep.usage.matchers: {type: dict}
  orphan_sweep.usage.max_idle_percent: {default: 90, type: float}
  orphan_sweep.usage.password: {type: str}
  orphan_sweep.usage.prometheus_url: {required: true, type: str}
  orphan_sweep.usage.sources: {elements: dict, type: list}
  orphan_sweep.usage.sources.device_labels: {elements: str, type: list}
  orphan_sweep.usage.sources.host_labels: {elements: str, type: list}
  orphan_sweep.usage.sources.job_labels: {elements: str, type: list}
  orphan_sweep.usage.sources.name: {required: true, type: str}
  orphan_sweep.usage.sources.namespace_labels: {elements: str, type: list}
  orphan_sweep.usage.sources.part_labels: {elements: str, type: list}
  orphan_sweep.usage.sources.pod_labels: {elements: str, type: list}
  orphan_sweep.usage.sources.signals: {elements: dict, type: list}
  orphan_sweep.usage.sources.signals.covers_parts: {default: true, type: bool}
  orphan_sweep.usage.sources.signals.metric: {required: true, type: str}
  orphan_sweep.usage.sources.signals.quiet: {default: 0, type: float}
  orphan_sweep.usage.sources.signals.role:
    choices: [utilisation, work, activity, power, memory, energy]
    default: utilisation
    type: str
  orphan_sweep.usage.sources.signals.scale: {default: 1, type: float}
  orphan_sweep.usage.token: {type: str}
  orphan_sweep.usage.username: {type: str}
  orphan_sweep.username: {type: str}
  orphan_sweep.validate_certs:
    aliases: [verify_ssl]
    type: bool
  orphan_sweep.workload_kinds:
    default: []
    elements: dict
    type: list
  orphan_sweep.workload_kinds.borrows: {type: dict}
  orphan_sweep.workload_kinds.borrows.kind: {required: true, type: str}
  orphan_sweep.workload_kinds.borrows.name: {required: true, type: str}
  orphan_sweep.workload_kinds.can_suspend: {type: str}
  orphan_sweep.workload_kinds.ended: {type: str}
  orphan_sweep.workload_kinds.ended_at: {type: str}
  orphan_sweep.workload_kinds.keeps_workers: {type: str}
  orphan_sweep.workload_kinds.keeps_workers_for: {type: str}
  orphan_sweep.workload_kinds.kind: {required: true, type: str}
  orphan_sweep.workload_kinds.launcher: {type: bool}
  orphan_sweep.workload_kinds.runs: {elements: str, type: list}
  orphan_sweep.workload_kinds.state: {type: str}
  orphan_sweep.workload_kinds.suspend: {type: dict}
  orphan_sweep.workspace_roots:
    default: []
    elements: path
    type: list
  owner_info.accelerator_resources:
    default: []
    elements: str
    type: list
  owner_info.api_key: {type: str}
  owner_info.assume_alive:
    default: []
    elements: str
    type: list
  owner_info.ca_cert:
    aliases: [ssl_ca_cert]
    type: path
  owner_info.client_cert:
    aliases: [cert_file]
    type: path
  owner_info.client_key:
    aliases: [key_file]
    type: path
  owner_info.cluster_name: {type: str}
  owner_info.command_timeout: {default: 60s, type: raw}
  owner_info.concurrency: {default: 16, type: int}
  owner_info.context: {type: str}
  owner_info.exclude_namespaces: {elements: str, type: list}
  owner_info.gang_label: {default: scheduling.x-k8s.io/gang-id, type: str}
  owner_info.host: {type: str}
  owner_info.impersonate_groups: {elements: str, type: list}
  owner_info.impersonate_user: {type: str}
  owner_info.in_cluster: {default: false, type: bool}
  owner_info.kubeconfig: {type: raw}
  owner_info.leader: {default: '*-orch', type: str}
  owner_info.ledger_dir: {type: path}
  owner_info.max_findings: {default: 500, type: int}
  owner_info.namespaces: {elements: str, type: list}
  owner_info.no_proxy: {type: str}
  owner_info.owners:
    default: []
    elements: str
    type: list
  owner_info.partitions: {elements: str, type: list}
  owner_info.password: {type: str}
  owner_info.persist_config: {type: bool}
  owner_info.proxy: {type: str}
  owner_info.proxy_headers: {type: dict}
  owner_info.proxy_headers.basic_auth: {type: str}
  owner_info.proxy_headers.proxy_basic_auth: {type: str}
  owner_info.proxy_headers.user_agent: {type: str}
  owner_info.request_timeout: {default: 60s, type: raw}
  owner_info.slurm_bin_dir: {type: path}
  owner_info.slurm_conf: {type: path}
  owner_info.target:
    choices: [kubernetes, slurm]
    default: kubernetes
    type: str
  owner_info.timeout: {default: 10m, type: raw}
  owner_info.username: {type: str}
  owner_info.validate_certs:
    aliases: [verify_ssl]
    type: bool
  owner_info.workload_kinds:
    default: []
    elements: dict
    type: list
  owner_info.workload_kinds.borrows: {type: dict}
  owner_info.workload_kinds.borrows.kind: {required: true, type: str}
  owner_info.workload_kinds.borrows.name: {required: true, type: str}
  owner_info.workload_kinds.can_suspend: {type: str}
  owner_info.workload_kinds.ended: {type: str}
  owner_info.workload_kinds.ended_at: {type: str}
  owner_info.workload_kinds.keeps_workers: {type: str}
  owner_info.workload_kinds.keeps_workers_for: {type: str}
  owner_info.workload_kinds.kind: {required: true, type: str}
  owner_info.workload_kinds.launcher: {type: bool}
  owner_info.workload_kinds.runs: {elements: str, type: list}
  owner_info.workload_kinds.state: {type: str}
  owner_info.workload_kinds.suspend: {type: dict}
  slurm_dispatch.attempt: {type: str}
  slurm_dispatch.command_timeout: {default: 60s, type: raw}
  slurm_dispatch.jenkins_agent: {type: str}
  slurm_dispatch.job_id: {type: int}
  slurm_dispatch.ledger_dir: {type: path}
  slurm_dispatch.max_findings: {default: 500, type: int}
  slurm_dispatch.owner: {required: true, type: str}
  slurm_dispatch.slurm_bin_dir: {type: path}
  slurm_dispatch.slurm_conf: {type: path}
  slurm_dispatch.state:
    choices: [present, absent]
    default: present
    type: str
  slurm_dispatch.timeout: {default: 10m, type: raw}
  slurm_dispatch.workspaces:
    default: []
    elements: str
    type: list
  slurm_node_reset.boot_time: {default: 1h, type: raw}
  slurm_node_reset.clear_drain: {default: false, type: bool}
  slurm_node_reset.command_timeout: {default: 60s, type: raw}
  slurm_node_reset.ec2: {type: dict}
  slurm_node_reset.ec2.endpoint_url: {type: str}
  slurm_node_reset.ec2.profile: {type: str}
  slurm_node_reset.ec2.region: {required: true, type: str}
  slurm_node_reset.ec2.tags: {required: true, type: dict}
  slurm_node_reset.history_dir: {type: path}
  slurm_node_reset.history_retention: {default: 30d, type: raw}
  slurm_node_reset.instances: {elements: dict, type: list}
  slurm_node_reset.instances.address: {type: raw}
  slurm_node_reset.instances.head_node: {default: false, type: bool}
  slurm_node_reset.instances.id: {required: true, type: str}
  slurm_node_reset.instances.keep: {type: raw}
  slurm_node_reset.instances.launch_time: {type: raw}
  slurm_node_reset.instances.name: {type: str}
  slurm_node_reset.instances.state:
    choices: [running, starting, stopped]
    default: running
    type: str
  slurm_node_reset.max_findings: {default: 500, type: int}
  slurm_node_reset.max_fleet_percent: {default: 25, type: float}
  slurm_node_reset.max_owners: {default: 100, type: int}
  slurm_node_reset.max_resumes: {default: 3, type: int}
  slurm_node_reset.min_age: {default: 5m, type: raw}
  slurm_node_reset.mode:
    choices: [normal, asap, force]
    default: normal
    type: str
  slurm_node_reset.nodes: {type: raw}
  slurm_node_reset.notice: {type: raw}
  slurm_node_reset.notify: {type: dict}
  slurm_node_reset.notify.alertmanager_ca_cert: {type: path}
  slurm_node_reset.notify.alertmanager_password: {type: str}
  slurm_node_reset.notify.alertmanager_token: {type: str}
  slurm_node_reset.notify.alertmanager_url: {type: str}
  slurm_node_reset.notify.alertmanager_username: {type: str}
  slurm_node_reset.notify.webhook_ca_cert: {type: path}
  slurm_node_reset.notify.webhook_token: {type: str}
  slurm_node_reset.notify.webhook_url: {type: str}
  slurm_node_reset.partitions: {elements: str, type: list}
  slurm_node_reset.plan: {type: raw}
  slurm_node_reset.policies: {type: raw}
  slurm_node_reset.reap:
    default: []
    elements: str
    type: list
  slurm_node_reset.resume_dir: {type: path}
  slurm_node_reset.resume_reasons:
    default: []
    elements: raw
    type: list
  slurm_node_reset.skip:
    default: []
    elements: str
    type: list
  slurm_node_reset.slurm_bin_dir: {type: path}
  slurm_node_reset.slurm_conf: {type: path}
  slurm_node_reset.state:
    choices: [clean, reset, power_down, resumed]
    default: clean
    type: str
  slurm_node_reset.terminate_command: {type: raw}
  slurm_node_reset.timeout: {default: 10m, type: raw}
  undo.accelerator_resources:
    default: []
    elements: str
    type: list
  undo.api_key: {type: str}
  undo.ca_cert:
    aliases: [ssl_ca_cert]
    type: path
  undo.client_cert:
    aliases: [cert_file]
    type: path
  undo.client_key:
    aliases: [key_file]
    type: path
  undo.cluster_name: {type: str}
  undo.concurrency: {default: 16, type: int}
  undo.context: {type: str}
  undo.gang_label: {default: scheduling.x-k8s.io/gang-id, type: str}
  undo.history_dir: {type: path}
  undo.history_retention: {default: 30d, type: raw}
  undo.host: {type: str}
  undo.impersonate_groups: {elements: str, type: list}
  undo.impersonate_user: {type: str}
  undo.in_cluster: {default: false, type: bool}
  undo.keep_for: {default: 1d, type: raw}
  undo.kubeconfig: {type: raw}
  undo.leader: {default: '*-orch', type: str}
  undo.max_findings: {default: 500, type: int}
  undo.no_proxy: {type: str}
  undo.password: {type: str}
  undo.persist_config: {type: bool}
  undo.proxy: {type: str}
  undo.proxy_headers: {type: dict}
  undo.proxy_headers.basic_auth: {type: str}
  undo.proxy_headers.proxy_basic_auth: {type: str}
  undo.proxy_headers.user_agent: {type: str}
  undo.request_timeout: {default: 60s, type: raw}
  undo.timeout: {default: 10m, type: raw}
  undo.username: {type: str}
  undo.validate_certs:
    aliases: [verify_ssl]
    type: bool
  undo.what: {required: true, type: raw}
  undo.workload_kinds:
    default: []
    elements: dict
    type: list
  undo.workload_kinds.borrows: {type: dict}
  undo.workload_kinds.borrows.kind: {required: true, type: str}
  undo.workload_kinds.borrows.name: {required: true, type: str}
  undo.workload_kinds.can_suspend: {type: str}
  undo.workload_kinds.ended: {type: str}
  undo.workload_kinds.ended_at: {type: str}
  undo.workload_kinds.keeps_workers: {type: str}
  undo.workload_kinds.keeps_workers_for: {type: str}
  undo.workload_kinds.kind: {required: true, type: str}
  undo.workload_kinds.launcher: {type: bool}
  undo.workload_kinds.runs: {elements: str, type: list}
  undo.workload_kinds.state: {type: str}
  undo.workload_kinds.suspend: {type: dict}
names:
  action_groups:
  - 'kubernetes: daemonset_redeploy'
  - 'kubernetes: gang_teardown'
  - 'kubernetes: gang_wrapper'
  - 'kubernetes: orphan_sweep'
  - 'kubernetes: owner_info'
  - 'kubernetes: undo'
  - 'slurm: orphan_sweep'
  - 'slurm: owner_info'
  - 'slurm: slurm_dispatch'
  - 'slurm: slurm_node_reset'
  declared_role_variables:
  - daemonset_redeploy_accelerator_resources
  - daemonset_redeploy_api_key
  - daemonset_redeploy_auxiliary_pods
  - daemonset_redeploy_ca_cert
  - daemonset_redeploy_client_cert
  - daemonset_redeploy_client_key
  - daemonset_redeploy_cluster_name
  - daemonset_redeploy_concurrency
  - daemonset_redeploy_context
  - daemonset_redeploy_definition
  - daemonset_redeploy_fail_on
  - daemonset_redeploy_fenced_nodes
  - daemonset_redeploy_grace_period
  - daemonset_redeploy_history_dir
  - daemonset_redeploy_history_retention
  - daemonset_redeploy_host
  - daemonset_redeploy_impersonate_groups
  - daemonset_redeploy_impersonate_user
  - daemonset_redeploy_in_cluster
  - daemonset_redeploy_kubeconfig
  - daemonset_redeploy_mark_silent_unknown
  - daemonset_redeploy_max_findings
  - daemonset_redeploy_max_unready
  - daemonset_redeploy_name
  - daemonset_redeploy_namespace
  - daemonset_redeploy_no_proxy
  - daemonset_redeploy_node_conditions
  - daemonset_redeploy_password
  - daemonset_redeploy_persist_config
  - daemonset_redeploy_proxy
  - daemonset_redeploy_proxy_headers
  - daemonset_redeploy_request_timeout
  - daemonset_redeploy_results_timeout
  - daemonset_redeploy_src
  - daemonset_redeploy_state
  - daemonset_redeploy_timeout
  - daemonset_redeploy_username
  - daemonset_redeploy_validate_certs
  - daemonset_redeploy_wait
  - daemonset_redeploy_workload_kinds
  - gang_teardown_accelerator_resources
  - gang_teardown_api_key
  - gang_teardown_assume_alive
  - gang_teardown_ca_cert
  - gang_teardown_client_cert
  - gang_teardown_client_key
  - gang_teardown_cluster_name
  - gang_teardown_concurrency
  - gang_teardown_contact_keys
  - gang_teardown_context
  - gang_teardown_exclude_namespaces
  - gang_teardown_gang_id
  - gang_teardown_gang_label
  - gang_teardown_history_dir
  - gang_teardown_history_retention
  - gang_teardown_host
  - gang_teardown_impersonate_groups
  - gang_teardown_impersonate_user
  - gang_teardown_in_cluster
  - gang_teardown_kubeconfig
  - gang_teardown_leader
  - gang_teardown_max_findings
  - gang_teardown_max_fleet_percent
  - gang_teardown_max_owners
  - gang_teardown_min_age
  - gang_teardown_namespace
  - gang_teardown_namespaces
  - gang_teardown_no_proxy
  - gang_teardown_notice
  - gang_teardown_notify
  - gang_teardown_password
  - gang_teardown_persist_config
  - gang_teardown_plan
  - gang_teardown_policies
  - gang_teardown_proxy
  - gang_teardown_proxy_headers
  - gang_teardown_reap
  - gang_teardown_remove_leader
  - gang_teardown_request_timeout
  - gang_teardown_skip
  - gang_teardown_timeout
  - gang_teardown_username
  - gang_teardown_validate_certs
  - gang_teardown_wait
  - gang_teardown_workload_kinds
  - gang_teardown_wrapper_namespaces
  - orphan_sweep_accelerator_resources
  - orphan_sweep_airflow
  - orphan_sweep_api_key
  - orphan_sweep_assume_alive
  - orphan_sweep_ca_cert
  - orphan_sweep_client_cert
  - orphan_sweep_client_key
  - orphan_sweep_cluster_name
  - orphan_sweep_command_timeout
  - orphan_sweep_concurrency
  - orphan_sweep_contact_keys
  - orphan_sweep_context
  - orphan_sweep_exclude_namespaces
  - orphan_sweep_fenced_nodes
  - orphan_sweep_gang_label
  - orphan_sweep_gangs
  - orphan_sweep_gitlab
  - orphan_sweep_heartbeat_ttl
  - orphan_sweep_history_dir
  - orphan_sweep_history_retention
  - orphan_sweep_host
  - orphan_sweep_impersonate_groups
  - orphan_sweep_impersonate_user
  - orphan_sweep_in_cluster
  - orphan_sweep_jenkins
  - orphan_sweep_kubeconfig
  - orphan_sweep_leader
  - orphan_sweep_ledger_dir
  - orphan_sweep_links
  - orphan_sweep_live_runs
  - orphan_sweep_max_findings
  - orphan_sweep_max_fleet_percent
  - orphan_sweep_max_owners
  - orphan_sweep_min_age
  - orphan_sweep_namespaces
  - orphan_sweep_no_proxy
  - orphan_sweep_notice
  - orphan_sweep_notice_dir
  - orphan_sweep_notify
  - orphan_sweep_owner
  - orphan_sweep_partitions
  - orphan_sweep_password
  - orphan_sweep_persist_config
  - orphan_sweep_plan
  - orphan_sweep_pod_owners
  - orphan_sweep_policies
  - orphan_sweep_proxy
  - orphan_sweep_proxy_headers
  - orphan_sweep_reap
  - orphan_sweep_request_timeout
  - orphan_sweep_skip
  - orphan_sweep_slurm_bin_dir
  - orphan_sweep_slurm_conf
  - orphan_sweep_target
  - orphan_sweep_timeout
  - orphan_sweep_usage
  - orphan_sweep_username
  - orphan_sweep_validate_certs
  - orphan_sweep_workload_kinds
  - orphan_sweep_workspace_roots
  - slurm_dispatch_attempt
  - slurm_dispatch_command_timeout
  - slurm_dispatch_jenkins_agent
  - slurm_dispatch_job_id
  - slurm_dispatch_ledger_dir
  - slurm_dispatch_max_findings
  - slurm_dispatch_owner
  - slurm_dispatch_slurm_bin_dir
  - slurm_dispatch_slurm_conf
  - slurm_dispatch_state
  - slurm_dispatch_timeout
  - slurm_dispatch_workspaces
  - slurm_dispatch_wrapper_path
  - slurm_node_reset_boot_time
  - slurm_node_reset_clear_drain
  - slurm_node_reset_command_timeout
  - slurm_node_reset_ec2
  - slurm_node_reset_history_dir
  - slurm_node_reset_history_retention
  - slurm_node_reset_instances
  - slurm_node_reset_max_findings
  - slurm_node_reset_max_fleet_percent
  - slurm_node_reset_max_owners
  - slurm_node_reset_max_resumes
  - slurm_node_reset_min_age
  - slurm_node_reset_mode
  - slurm_node_reset_nodes
  - slurm_node_reset_notice
  - slurm_node_reset_notify
  - slurm_node_reset_partitions
  - slurm_node_reset_plan
  - slurm_node_reset_policies
  - slurm_node_reset_reap
  - slurm_node_reset_resume_dir
  - slurm_node_reset_resume_reasons
  - slurm_node_reset_skip
  - slurm_node_reset_slurm_bin_dir
  - slurm_node_reset_slurm_conf
  - slurm_node_reset_state
  - slurm_node_reset_terminate_command
  - slurm_node_reset_timeout
  - undo_accelerator_resources
  - undo_api_key
  - undo_ca_cert
  - undo_client_cert
  - undo_client_key
  - undo_cluster_name
  - undo_concurrency
  - undo_context
  - undo_gang_label
  - undo_history_dir
  - undo_history_retention
  - undo_host
  - undo_impersonate_groups
  - undo_impersonate_user
  - undo_in_cluster
  - undo_keep_for
  - undo_kubeconfig
  - undo_leader
  - undo_max_findings
  - undo_no_proxy
  - undo_password
  - undo_persist_config
  - undo_proxy
  - undo_proxy_headers
  - undo_request_timeout
  - undo_timeout
  - undo_username
  - undo_validate_certs
  - undo_what
  - undo_workload_kinds
  inventory_groups:
  - kubernetes_clusters
  - slurm_head_nodes
  marks:
  - noleak-attempt
  - noleak-keep
  - noleak-owner
  - noleak.cluster/deleted-pod
  - noleak.cluster/expires
  - noleak.cluster/keep
  - noleak.cluster/notice
  - noleak.cluster/owner
  - noleak.cluster/recreated-from
  - noleak.cluster/redeploy
  - noleak.cluster/role
  - noleak.cluster/saved-daemonset
  - noleak.cluster/stopped
  modules:
  - daemonset_redeploy
  - fleet_report
  - gang_teardown
  - gang_wrapper
  - orphan_sweep
  - owner_info
  - slurm_dispatch
  - slurm_node_reset
  - undo
  playbook_variables:
  - noleak_daemonsets
  - noleak_fail_on
  - noleak_gangs
  - noleak_owner
  - noleak_publish_plan
  - noleak_report_dir
  - noleak_what
  - survey_min_age
  - survey_mode
  - survey_namespaces
  playbooks:
  - awx.yml
  - cleanup.yml
  - playbooks/audit.yml
  - playbooks/cleanup.yml
  - playbooks/explain.yml
  - playbooks/finalize.yml
  - playbooks/undo.yml
  reapable_rules:
  - actions_runner_gone
  - allocation_unused
  - containers_ended
  - dependency_never_satisfied
  - dependency_stuck
  - held_by_slurm
  - idle
  - job_abandoned
  - kept_by_policy
  - kill_task_failed
  - labelled_owner_ended
  - launch_failed_held
  - leader_missing
  - mark_not_applied
  - not_starting
  - outlived_owner
  - partial_gang
  - quota_held
  - spark_driver_finished
  - stuck_powering
  - stuck_terminating
  - ttl_passed
  - work_ended
  registered_results:
  - daemonset_redeploy_result
  - gang_teardown_result
  - gang_teardown_wrapper_result
  - orphan_sweep_result
  - slurm_dispatch_result
  - slurm_node_reset_result
  - undo_result
  results:
  - daemonset_redeploy.accelerators_by_namespace
  - daemonset_redeploy.cluster
  - daemonset_redeploy.converged
  - daemonset_redeploy.daemonset
  - daemonset_redeploy.daemonset.action
  - daemonset_redeploy.daemonset.desired
  - daemonset_redeploy.daemonset.lost_nodes
  - daemonset_redeploy.daemonset.name
  - daemonset_redeploy.daemonset.namespace
  - daemonset_redeploy.daemonset.ready
  - daemonset_redeploy.daemonset.reason
  - daemonset_redeploy.daemonset.uid
  - daemonset_redeploy.findings
  - daemonset_redeploy.findings.accelerators
  - daemonset_redeploy.findings.action
  - daemonset_redeploy.findings.age_seconds
  - daemonset_redeploy.findings.contact
  - daemonset_redeploy.findings.detail
  - daemonset_redeploy.findings.due
  - daemonset_redeploy.findings.evidence
  - daemonset_redeploy.findings.fingerprint
  - daemonset_redeploy.findings.finished_pods
  - daemonset_redeploy.findings.finished_pods_omitted
  - daemonset_redeploy.findings.id
  - daemonset_redeploy.findings.kind
  - daemonset_redeploy.findings.name
  - daemonset_redeploy.findings.namespace
  - daemonset_redeploy.findings.nodes
  - daemonset_redeploy.findings.nodes_omitted
  - daemonset_redeploy.findings.outcome
  - daemonset_redeploy.findings.parts
  - daemonset_redeploy.findings.pods
  - daemonset_redeploy.findings.pods_omitted
  - daemonset_redeploy.findings.policy
  - daemonset_redeploy.findings.quota
  - daemonset_redeploy.findings.rule
  - daemonset_redeploy.findings.since
  - daemonset_redeploy.findings.since_exact
  - daemonset_redeploy.findings.verdict
  - daemonset_redeploy.findings.workload
  - daemonset_redeploy.findings_omitted
  - daemonset_redeploy.nodes
  - daemonset_redeploy.problems
  - daemonset_redeploy.server
  - daemonset_redeploy.summary
  - daemonset_redeploy.summary.accelerators_freed
  - daemonset_redeploy.summary.accelerators_held
  - daemonset_redeploy.summary.accelerators_out_of_service
  - daemonset_redeploy.summary.accelerators_planned
  - daemonset_redeploy.summary.blocked
  - daemonset_redeploy.summary.done
  - daemonset_redeploy.summary.failed
  - daemonset_redeploy.summary.interrupted
  - daemonset_redeploy.summary.kept
  - daemonset_redeploy.summary.leaks
  - daemonset_redeploy.summary.planned
  - daemonset_redeploy.summary.quota_freed
  - daemonset_redeploy.summary.reported
  - daemonset_redeploy.summary.suspects
  - daemonset_redeploy.summary.too_young
  - daemonset_redeploy.summary.under_way
  - daemonset_redeploy.summary.unknown
  - daemonset_redeploy.summary.unmeasured_by_reason
  - daemonset_redeploy.summary.warned
  - daemonset_redeploy.unknown
  - daemonset_redeploy.unknown.blocked
  - daemonset_redeploy.unknown.error
  - daemonset_redeploy.unknown.what
  - gang_teardown.accelerators_by_namespace
  - gang_teardown.cluster
  - gang_teardown.converged
  - gang_teardown.findings
  - gang_teardown.findings.accelerators
  - gang_teardown.findings.action
  - gang_teardown.findings.age_seconds
  - gang_teardown.findings.contact
  - gang_teardown.findings.detail
  - gang_teardown.findings.due
  - gang_teardown.findings.evidence
  - gang_teardown.findings.fingerprint
  - gang_teardown.findings.finished_pods
  - gang_teardown.findings.finished_pods_omitted
  - gang_teardown.findings.id
  - gang_teardown.findings.kind
  - gang_teardown.findings.name
  - gang_teardown.findings.namespace
  - gang_teardown.findings.nodes
  - gang_teardown.findings.nodes_omitted
  - gang_teardown.findings.outcome
  - gang_teardown.findings.parts
  - gang_teardown.findings.pods
  - gang_teardown.findings.pods_omitted
  - gang_teardown.findings.policy
  - gang_teardown.findings.quota
  - gang_teardown.findings.rule
  - gang_teardown.findings.since
  - gang_teardown.findings.since_exact
  - gang_teardown.findings.verdict
  - gang_teardown.findings.workload
  - gang_teardown.findings_omitted
  - gang_teardown.problems
  - gang_teardown.server
  - gang_teardown.summary
  - gang_teardown.summary.accelerators_freed
  - gang_teardown.summary.accelerators_held
  - gang_teardown.summary.accelerators_out_of_service
  - gang_teardown.summary.accelerators_planned
  - gang_teardown.summary.blocked
  - gang_teardown.summary.done
  - gang_teardown.summary.failed
  - gang_teardown.summary.interrupted
  - gang_teardown.summary.kept
  - gang_teardown.summary.leaks
  - gang_teardown.summary.planned
  - gang_teardown.summary.quota_freed
  - gang_teardown.summary.reported
  - gang_teardown.summary.suspects
  - gang_teardown.summary.too_young
  - gang_teardown.summary.under_way
  - gang_teardown.summary.unknown
  - gang_teardown.summary.unmeasured_by_reason
  - gang_teardown.summary.warned
  - gang_teardown.unknown
  - gang_teardown.unknown.blocked
  - gang_teardown.unknown.error
  - gang_teardown.unknown.what
  - gang_wrapper.changes
  - gang_wrapper.cluster
  - gang_wrapper.converged
  - gang_wrapper.problems
  - gang_wrapper.server
  - orphan_sweep.accelerators_by_namespace
  - orphan_sweep.cluster
  - orphan_sweep.converged
  - orphan_sweep.findings
  - orphan_sweep.findings.accelerators
  - orphan_sweep.findings.action
  - orphan_sweep.findings.age_seconds
  - orphan_sweep.findings.contact
  - orphan_sweep.findings.detail
  - orphan_sweep.findings.due
  - orphan_sweep.findings.evidence
  - orphan_sweep.findings.fingerprint
  - orphan_sweep.findings.finished_pods
  - orphan_sweep.findings.finished_pods_omitted
  - orphan_sweep.findings.id
  - orphan_sweep.findings.kind
  - orphan_sweep.findings.name
  - orphan_sweep.findings.namespace
  - orphan_sweep.findings.nodes
  - orphan_sweep.findings.nodes_omitted
  - orphan_sweep.findings.outcome
  - orphan_sweep.findings.parts
  - orphan_sweep.findings.pods
  - orphan_sweep.findings.pods_omitted
  - orphan_sweep.findings.policy
  - orphan_sweep.findings.quota
  - orphan_sweep.findings.rule
  - orphan_sweep.findings.since
  - orphan_sweep.findings.since_exact
  - orphan_sweep.findings.verdict
  - orphan_sweep.findings.workload
  - orphan_sweep.findings_omitted
  - orphan_sweep.problems
  - orphan_sweep.server
  - orphan_sweep.summary
  - orphan_sweep.summary.accelerators_freed
  - orphan_sweep.summary.accelerators_held
  - orphan_sweep.summary.accelerators_out_of_service
  - orphan_sweep.summary.accelerators_planned
  - orphan_sweep.summary.blocked
  - orphan_sweep.summary.done
  - orphan_sweep.summary.failed
  - orphan_sweep.summary.interrupted
  - orphan_sweep.summary.kept
  - orphan_sweep.summary.leaks
  - orphan_sweep.summary.planned
  - orphan_sweep.summary.quota_freed
  - orphan_sweep.summary.reported
  - orphan_sweep.summary.suspects
  - orphan_sweep.summary.too_young
  - orphan_sweep.summary.under_way
  - orphan_sweep.summary.unknown
  - orphan_sweep.summary.unmeasured_by_reason
  - orphan_sweep.summary.warned
  - orphan_sweep.unknown
  - orphan_sweep.unknown.blocked
  - orphan_sweep.unknown.error
  - orphan_sweep.unknown.what
  - owner_info.fates
  - owner_info.owners
  - owner_info.problems
  - slurm_dispatch.comment
  - slurm_dispatch.path
  - slurm_dispatch.problems
  - slurm_node_reset.accelerators_by_namespace
  - slurm_node_reset.cluster
  - slurm_node_reset.converged
  - slurm_node_reset.findings
  - slurm_node_reset.findings.accelerators
  - slurm_node_reset.findings.action
  - slurm_node_reset.findings.age_seconds
  - slurm_node_reset.findings.contact
  - slurm_node_reset.findings.detail
  - slurm_node_reset.findings.due
  - slurm_node_reset.findings.evidence
  - slurm_node_reset.findings.fingerprint
  - slurm_node_reset.findings.finished_pods
  - slurm_node_reset.findings.finished_pods_omitted
  - slurm_node_reset.findings.id
  - slurm_node_reset.findings.kind
  - slurm_node_reset.findings.name
  - slurm_node_reset.findings.namespace
  - slurm_node_reset.findings.nodes
  - slurm_node_reset.findings.nodes_omitted
  - slurm_node_reset.findings.outcome
  - slurm_node_reset.findings.parts
  - slurm_node_reset.findings.pods
  - slurm_node_reset.findings.pods_omitted
  - slurm_node_reset.findings.policy
  - slurm_node_reset.findings.quota
  - slurm_node_reset.findings.rule
  - slurm_node_reset.findings.since
  - slurm_node_reset.findings.since_exact
  - slurm_node_reset.findings.verdict
  - slurm_node_reset.findings.workload
  - slurm_node_reset.findings_omitted
  - slurm_node_reset.problems
  - slurm_node_reset.server
  - slurm_node_reset.summary
  - slurm_node_reset.summary.accelerators_freed
  - slurm_node_reset.summary.accelerators_held
  - slurm_node_reset.summary.accelerators_out_of_service
  - slurm_node_reset.summary.accelerators_planned
  - slurm_node_reset.summary.blocked
  - slurm_node_reset.summary.done
  - slurm_node_reset.summary.failed
  - slurm_node_reset.summary.interrupted
  - slurm_node_reset.summary.kept
  - slurm_node_reset.summary.leaks
  - slurm_node_reset.summary.planned
  - slurm_node_reset.summary.quota_freed
  - slurm_node_reset.summary.reported
  - slurm_node_reset.summary.suspects
  - slurm_node_reset.summary.too_young
  - slurm_node_reset.summary.under_way
  - slurm_node_reset.summary.unknown
  - slurm_node_reset.summary.unmeasured_by_reason
  - slurm_node_reset.summary.warned
  - slurm_node_reset.unknown
  - slurm_node_reset.unknown.blocked
  - slurm_node_reset.unknown.error
  - slurm_node_reset.unknown.what
  - undo.cluster
  - undo.converged
  - undo.found
  - undo.problems
  - undo.server
  - undo.undone
  - undo.undone.action
  - undo.undone.detail
  - undo.undone.keep
  - undo.undone.kind
  - undo.undone.lost
  - undo.undone.name
  - undo.undone.namespace
  role_defaults:
  - 'slurm_dispatch_wrapper_path: /usr/local/bin/noleak-sbatch'
  role_files:
  - roles/daemonset_redeploy/files/noleak_sigterm.py
  - roles/daemonset_redeploy/tasks/main.yml
  - roles/gang_teardown/files/noleak-gang-wrapper
  - roles/gang_teardown/tasks/main.yml
  - roles/gang_teardown/tasks/wrapper.yml
  - roles/orphan_sweep/tasks/main.yml
  - roles/orphan_sweep/tasks/owners.yml
  - roles/slurm_dispatch/files/noleak-sbatch
  - roles/slurm_dispatch/tasks/install.yml
  - roles/slurm_dispatch/tasks/main.yml
  - roles/slurm_dispatch/tasks/record.yml
  - roles/slurm_node_reset/tasks/main.yml
  - roles/undo/tasks/main.yml
  role_variables:
  - 'daemonset_redeploy: daemonset_redeploy_accelerator_resources sets accelerator_resources'
  - 'daemonset_redeploy: daemonset_redeploy_api_key sets api_key'
  - 'daemonset_redeploy: daemonset_redeploy_auxiliary_pods sets auxiliary_pods'
  - 'daemonset_redeploy: daemonset_redeploy_ca_cert sets ca_cert'
  - 'daemonset_redeploy: daemonset_redeploy_client_cert sets client_cert'
  - 'daemonset_redeploy: daemonset_redeploy_client_key sets client_key'
  - 'daemonset_redeploy: daemonset_redeploy_cluster_name sets cluster_name'
  - 'daemonset_redeploy: daemonset_redeploy_concurrency sets concurrency'
  - 'daemonset_redeploy: daemonset_redeploy_context sets context'
  - 'daemonset_redeploy: daemonset_redeploy_definition sets definition'
  - 'daemonset_redeploy: daemonset_redeploy_fail_on sets fail_on'
  - 'daemonset_redeploy: daemonset_redeploy_fenced_nodes sets fenced_nodes'
  - 'daemonset_redeploy: daemonset_redeploy_grace_period sets grace_period'
  - 'daemonset_redeploy: daemonset_redeploy_history_dir sets history_dir'
  - 'daemonset_redeploy: daemonset_redeploy_history_retention sets history_retention'
  - 'daemonset_redeploy: daemonset_redeploy_host sets host'
  - 'daemonset_redeploy: daemonset_redeploy_impersonate_groups sets impersonate_groups'
  - 'daemonset_redeploy: daemonset_redeploy_impersonate_user sets impersonate_user'
  - 'daemonset_redeploy: daemonset_redeploy_in_cluster sets in_cluster'
  - 'daemonset_redeploy: daemonset_redeploy_kubeconfig sets kubeconfig'
  - 'daemonset_redeploy: daemonset_redeploy_mark_silent_unknown sets mark_silent_unknown'
  - 'daemonset_redeploy: daemonset_redeploy_max_findings sets max_findings'
  - 'daemonset_redeploy: daemonset_redeploy_max_unready sets max_unready'
  - 'daemonset_redeploy: daemonset_redeploy_name sets name'
  - 'daemonset_redeploy: daemonset_redeploy_namespace sets namespace'
  - 'daemonset_redeploy: daemonset_redeploy_no_proxy sets no_proxy'
  - 'daemonset_redeploy: daemonset_redeploy_node_conditions sets node_conditions'
  - 'daemonset_redeploy: daemonset_redeploy_password sets password'
  - 'daemonset_redeploy: daemonset_redeploy_persist_config sets persist_config'
  - 'daemonset_redeploy: daemonset_redeploy_proxy sets proxy'
  - 'daemonset_redeploy: daemonset_redeploy_proxy_headers sets proxy_headers'
  - 'daemonset_redeploy: daemonset_redeploy_request_timeout sets request_timeout'
  - 'daemonset_redeploy: daemonset_redeploy_results_timeout sets results_timeout'
  - 'daemonset_redeploy: daemonset_redeploy_src sets src'
  - 'daemonset_redeploy: daemonset_redeploy_state sets state'
  - 'daemonset_redeploy: daemonset_redeploy_timeout sets timeout'
  - 'daemonset_redeploy: daemonset_redeploy_username sets username'
  - 'daemonset_redeploy: daemonset_redeploy_validate_certs sets validate_certs'
  - 'daemonset_redeploy: daemonset_redeploy_wait sets wait'
  - 'daemonset_redeploy: daemonset_redeploy_workload_kinds sets workload_kinds'
  - 'daemonset_redeploy: noleak_accelerator_resources sets accelerator_resources'
  - 'daemonset_redeploy: noleak_api_key sets api_key'
  - 'daemonset_redeploy: noleak_ca_cert sets ca_cert'
  - 'daemonset_redeploy: noleak_client_cert sets client_cert'
  - 'daemonset_redeploy: noleak_client_key sets client_key'
  - 'daemonset_redeploy: noleak_cluster_name sets cluster_name'
  - 'daemonset_redeploy: noleak_concurrency sets concurrency'
  - 'daemonset_redeploy: noleak_context sets context'
  - 'daemonset_redeploy: noleak_fenced_nodes sets fenced_nodes'
  - 'daemonset_redeploy: noleak_history_dir sets history_dir'
  - 'daemonset_redeploy: noleak_history_retention sets history_retention'
  - 'daemonset_redeploy: noleak_host sets host'
  - 'daemonset_redeploy: noleak_impersonate_groups sets impersonate_groups'
  - 'daemonset_redeploy: noleak_impersonate_user sets impersonate_user'
  - 'daemonset_redeploy: noleak_in_cluster sets in_cluster'
  - 'daemonset_redeploy: noleak_kubeconfig sets kubeconfig'
  - 'daemonset_redeploy: noleak_max_findings sets max_findings'
  - 'daemonset_redeploy: noleak_no_proxy sets no_proxy'
  - 'daemonset_redeploy: noleak_password sets password'
  - 'daemonset_redeploy: noleak_persist_config sets persist_config'
  - 'daemonset_redeploy: noleak_proxy sets proxy'
  - 'daemonset_redeploy: noleak_proxy_headers sets proxy_headers'
  - 'daemonset_redeploy: noleak_request_timeout sets request_timeout'
  - 'daemonset_redeploy: noleak_timeout sets timeout'
  - 'daemonset_redeploy: noleak_username sets username'
  - 'daemonset_redeploy: noleak_validate_certs sets validate_certs'
  - 'daemonset_redeploy: noleak_workload_kinds sets workload_kinds'
  - 'gang_teardown: gang_teardown_accelerator_resources sets accelerator_resources'
  - 'gang_teardown: gang_teardown_api_key sets api_key'
  - 'gang_teardown: gang_teardown_assume_alive sets assume_alive'
  - 'gang_teardown: gang_teardown_ca_cert sets ca_cert'
  - 'gang_teardown: gang_teardown_client_cert sets client_cert'
  - 'gang_teardown: gang_teardown_client_key sets client_key'
  - 'gang_teardown: gang_teardown_cluster_name sets cluster_name'
  - 'gang_teardown: gang_teardown_concurrency sets concurrency'
  - 'gang_teardown: gang_teardown_contact_keys sets contact_keys'
  - 'gang_teardown: gang_teardown_context sets context'
  - 'gang_teardown: gang_teardown_exclude_namespaces sets exclude_namespaces'
  - 'gang_teardown: gang_teardown_gang_id sets gang_id'
  - 'gang_teardown: gang_teardown_gang_label sets gang_label'
  - 'gang_teardown: gang_teardown_history_dir sets history_dir'
  - 'gang_teardown: gang_teardown_history_retention sets history_retention'
  - 'gang_teardown: gang_teardown_host sets host'
  - 'gang_teardown: gang_teardown_impersonate_groups sets impersonate_groups'
  - 'gang_teardown: gang_teardown_impersonate_user sets impersonate_user'
  - 'gang_teardown: gang_teardown_in_cluster sets in_cluster'
  - 'gang_teardown: gang_teardown_kubeconfig sets kubeconfig'
  - 'gang_teardown: gang_teardown_leader sets leader'
  - 'gang_teardown: gang_teardown_max_findings sets max_findings'
  - 'gang_teardown: gang_teardown_max_fleet_percent sets max_fleet_percent'
  - 'gang_teardown: gang_teardown_max_owners sets max_owners'
  - 'gang_teardown: gang_teardown_min_age sets min_age'
  - 'gang_teardown: gang_teardown_namespace sets namespace'
  - 'gang_teardown: gang_teardown_namespaces sets namespaces'
  - 'gang_teardown: gang_teardown_no_proxy sets no_proxy'
  - 'gang_teardown: gang_teardown_notice sets notice'
  - 'gang_teardown: gang_teardown_notify sets notify'
  - 'gang_teardown: gang_teardown_password sets password'
  - 'gang_teardown: gang_teardown_persist_config sets persist_config'
  - 'gang_teardown: gang_teardown_plan sets plan'
  - 'gang_teardown: gang_teardown_policies sets policies'
  - 'gang_teardown: gang_teardown_proxy sets proxy'
  - 'gang_teardown: gang_teardown_proxy_headers sets proxy_headers'
  - 'gang_teardown: gang_teardown_reap sets reap'
  - 'gang_teardown: gang_teardown_remove_leader sets remove_leader'
  - 'gang_teardown: gang_teardown_request_timeout sets request_timeout'
  - 'gang_teardown: gang_teardown_skip sets skip'
  - 'gang_teardown: gang_teardown_timeout sets timeout'
  - 'gang_teardown: gang_teardown_username sets username'
  - 'gang_teardown: gang_teardown_validate_certs sets validate_certs'
  - 'gang_teardown: gang_teardown_wait sets wait'
  - 'gang_teardown: gang_teardown_workload_kinds sets workload_kinds'
  - 'gang_teardown: noleak_accelerator_resources sets accelerator_resources'
  - 'gang_teardown: noleak_api_key sets api_key'
  - 'gang_teardown: noleak_assume_alive sets assume_alive'
  - 'gang_teardown: noleak_ca_cert sets ca_cert'
  - 'gang_teardown: noleak_client_cert sets client_cert'
  - 'gang_teardown: noleak_client_key sets client_key'
  - 'gang_teardown: noleak_cluster_name sets cluster_name'
  - 'gang_teardown: noleak_concurrency sets concurrency'
  - 'gang_teardown: noleak_contact_keys sets contact_keys'
  - 'gang_teardown: noleak_context sets context'
  - 'gang_teardown: noleak_exclude_namespaces sets exclude_namespaces'
  - 'gang_teardown: noleak_gang_label sets gang_label'
  - 'gang_teardown: noleak_history_dir sets history_dir'
  - 'gang_teardown: noleak_history_retention sets history_retention'
  - 'gang_teardown: noleak_host sets host'
  - 'gang_teardown: noleak_impersonate_groups sets impersonate_groups'
  - 'gang_teardown: noleak_impersonate_user sets impersonate_user'
  - 'gang_teardown: noleak_in_cluster sets in_cluster'
  - 'gang_teardown: noleak_kubeconfig sets kubeconfig'
  - 'gang_teardown: noleak_leader sets leader'
  - 'gang_teardown: noleak_max_findings sets max_findings'
  - 'gang_teardown: noleak_max_fleet_percent sets max_fleet_percent'
  - 'gang_teardown: noleak_max_owners sets max_owners'
  - 'gang_teardown: noleak_min_age sets min_age'
  - 'gang_teardown: noleak_namespaces sets namespaces'
  - 'gang_teardown: noleak_no_proxy sets no_proxy'
  - 'gang_teardown: noleak_notice sets notice'
  - 'gang_teardown: noleak_notify sets notify'
  - 'gang_teardown: noleak_password sets password'
  - 'gang_teardown: noleak_persist_config sets persist_config'
  - 'gang_teardown: noleak_plan sets plan'
  - 'gang_teardown: noleak_policies sets policies'
  - 'gang_teardown: noleak_proxy sets proxy'
  - 'gang_teardown: noleak_proxy_headers sets proxy_headers'
  - 'gang_teardown: noleak_reap sets reap'
  - 'gang_teardown: noleak_request_timeout sets request_timeout'
  - 'gang_teardown: noleak_skip sets skip'
  - 'gang_teardown: noleak_timeout sets timeout'
  - 'gang_teardown: noleak_username sets username'
  - 'gang_teardown: noleak_validate_certs sets validate_certs'
  - 'gang_teardown: noleak_workload_kinds sets workload_kinds'
  - 'orphan_sweep: noleak_accelerator_resources sets accelerator_resources'
  - 'orphan_sweep: noleak_airflow sets airflow'
  - 'orphan_sweep: noleak_api_key sets api_key'
  - 'orphan_sweep: noleak_assume_alive sets assume_alive'
  - 'orphan_sweep: noleak_ca_cert sets ca_cert'
  - 'orphan_sweep: noleak_client_cert sets client_cert'
  - 'orphan_sweep: noleak_client_key sets client_key'
  - 'orphan_sweep: noleak_cluster_name sets cluster_name'
  - 'orphan_sweep: noleak_command_timeout sets command_timeout'
  - 'orphan_sweep: noleak_concurrency sets concurrency'
  - 'orphan_sweep: noleak_contact_keys sets contact_keys'
  - 'orphan_sweep: noleak_context sets context'
  - 'orphan_sweep: noleak_exclude_namespaces sets exclude_namespaces'
  - 'orphan_sweep: noleak_fenced_nodes sets fenced_nodes'
  - 'orphan_sweep: noleak_gang_label sets gang_label'
  - 'orphan_sweep: noleak_gitlab sets gitlab'
  - 'orphan_sweep: noleak_heartbeat_ttl sets heartbeat_ttl'
  - 'orphan_sweep: noleak_history_dir sets history_dir'
  - 'orphan_sweep: noleak_history_retention sets history_retention'
  - 'orphan_sweep: noleak_host sets host'
  - 'orphan_sweep: noleak_impersonate_groups sets impersonate_groups'
  - 'orphan_sweep: noleak_impersonate_user sets impersonate_user'
  - 'orphan_sweep: noleak_in_cluster sets in_cluster'
  - 'orphan_sweep: noleak_jenkins sets jenkins'
  - 'orphan_sweep: noleak_kubeconfig sets kubeconfig'
  - 'orphan_sweep: noleak_leader sets leader'
  - 'orphan_sweep: noleak_ledger_dir sets ledger_dir'
  - 'orphan_sweep: noleak_links sets links'
  - 'orphan_sweep: noleak_live_runs sets live_runs'
  - 'orphan_sweep: noleak_max_findings sets max_findings'
  - 'orphan_sweep: noleak_max_fleet_percent sets max_fleet_percent'
  - 'orphan_sweep: noleak_max_owners sets max_owners'
  - 'orphan_sweep: noleak_min_age sets min_age'
  - 'orphan_sweep: noleak_namespaces sets namespaces'
  - 'orphan_sweep: noleak_no_proxy sets no_proxy'
  - 'orphan_sweep: noleak_notice sets notice'
  - 'orphan_sweep: noleak_notice_dir sets notice_dir'
  - 'orphan_sweep: noleak_notify sets notify'
  - 'orphan_sweep: noleak_partitions sets partitions'
  - 'orphan_sweep: noleak_password sets password'
  - 'orphan_sweep: noleak_persist_config sets persist_config'
  - 'orphan_sweep: noleak_plan sets plan'
  - 'orphan_sweep: noleak_policies sets policies'
  - 'orphan_sweep: noleak_proxy sets proxy'
  - 'orphan_sweep: noleak_proxy_headers sets proxy_headers'
  - 'orphan_sweep: noleak_reap sets reap'
  - 'orphan_sweep: noleak_request_timeout sets request_timeout'
  - 'orphan_sweep: noleak_skip sets skip'
  - 'orphan_sweep: noleak_slurm_bin_dir sets slurm_bin_dir'
  - 'orphan_sweep: noleak_slurm_conf sets slurm_conf'
  - 'orphan_sweep: noleak_timeout sets timeout'
  - 'orphan_sweep: noleak_usage sets usage'
  - 'orphan_sweep: noleak_username sets username'
  - 'orphan_sweep: noleak_validate_certs sets validate_certs'
  - 'orphan_sweep: noleak_workload_kinds sets workload_kinds'
  - 'orphan_sweep: noleak_workspace_roots sets workspace_roots'
  - 'orphan_sweep: orphan_sweep_accelerator_resources sets accelerator_resources'
  - 'orphan_sweep: orphan_sweep_airflow sets airflow'
  - 'orphan_sweep: orphan_sweep_api_key sets api_key'
  - 'orphan_sweep: orphan_sweep_assume_alive sets assume_alive'
  - 'orphan_sweep: orphan_sweep_ca_cert sets ca_cert'
  - 'orphan_sweep: orphan_sweep_client_cert sets client_cert'
  - 'orphan_sweep: orphan_sweep_client_key sets client_key'
  - 'orphan_sweep: orphan_sweep_cluster_name sets cluster_name'
  - 'orphan_sweep: orphan_sweep_command_timeout sets command_timeout'
  - 'orphan_sweep: orphan_sweep_concurrency sets concurrency'
  - 'orphan_sweep: orphan_sweep_contact_keys sets contact_keys'
  - 'orphan_sweep: orphan_sweep_context sets context'
  - 'orphan_sweep: orphan_sweep_exclude_namespaces sets exclude_namespaces'
  - 'orphan_sweep: orphan_sweep_fenced_nodes sets fenced_nodes'
  - 'orphan_sweep: orphan_sweep_gang_label sets gang_label'
  - 'orphan_sweep: orphan_sweep_gangs sets gangs'
  - 'orphan_sweep: orphan_sweep_gitlab sets gitlab'
  - 'orphan_sweep: orphan_sweep_heartbeat_ttl sets heartbeat_ttl'
  - 'orphan_sweep: orphan_sweep_history_dir sets history_dir'
  - 'orphan_sweep: orphan_sweep_history_retention sets history_retention'
  - 'orphan_sweep: orphan_sweep_host sets host'
  - 'orphan_sweep: orphan_sweep_impersonate_groups sets impersonate_groups'
  - 'orphan_sweep: orphan_sweep_impersonate_user sets impersonate_user'
  - 'orphan_sweep: orphan_sweep_in_cluster sets in_cluster'
  - 'orphan_sweep: orphan_sweep_jenkins sets jenkins'
  - 'orphan_sweep: orphan_sweep_kubeconfig sets kubeconfig'
  - 'orphan_sweep: orphan_sweep_leader sets leader'
  - 'orphan_sweep: orphan_sweep_ledger_dir sets ledger_dir'
  - 'orphan_sweep: orphan_sweep_links sets links'
  - 'orphan_sweep: orphan_sweep_live_runs sets live_runs'
  - 'orphan_sweep: orphan_sweep_max_findings sets max_findings'
  - 'orphan_sweep: orphan_sweep_max_fleet_percent sets max_fleet_percent'
  - 'orphan_sweep: orphan_sweep_max_owners sets max_owners'
  - 'orphan_sweep: orphan_sweep_min_age sets min_age'
  - 'orphan_sweep: orphan_sweep_namespaces sets namespaces'
  - 'orphan_sweep: orphan_sweep_no_proxy sets no_proxy'
  - 'orphan_sweep: orphan_sweep_notice sets notice'
  - 'orphan_sweep: orphan_sweep_notice_dir sets notice_dir'
  - 'orphan_sweep: orphan_sweep_notify sets notify'
  - 'orphan_sweep: orphan_sweep_owner sets owner'
  - 'orphan_sweep: orphan_sweep_partitions sets partitions'
  - 'orphan_sweep: orphan_sweep_password sets password'
  - 'orphan_sweep: orphan_sweep_persist_config sets persist_config'
  - 'orphan_sweep: orphan_sweep_plan sets plan'
  - 'orphan_sweep: orphan_sweep_pod_owners sets pod_owners'
  - 'orphan_sweep: orphan_sweep_policies sets policies'
  - 'orphan_sweep: orphan_sweep_proxy sets proxy'
  - 'orphan_sweep: orphan_sweep_proxy_headers sets proxy_headers'
  - 'orphan_sweep: orphan_sweep_reap sets reap'
  - 'orphan_sweep: orphan_sweep_request_timeout sets request_timeout'
  - 'orphan_sweep: orphan_sweep_skip sets skip'
  - 'orphan_sweep: orphan_sweep_slurm_bin_dir sets slurm_bin_dir'
  - 'orphan_sweep: orphan_sweep_slurm_conf sets slurm_conf'
  - 'orphan_sweep: orphan_sweep_target sets target'
  - 'orphan_sweep: orphan_sweep_timeout sets timeout'
  - 'orphan_sweep: orphan_sweep_usage sets usage'
  - 'orphan_sweep: orphan_sweep_username sets username'
  - 'orphan_sweep: orphan_sweep_validate_certs sets validate_certs'
  - 'orphan_sweep: orphan_sweep_workload_kinds sets workload_kinds'
  - 'orphan_sweep: orphan_sweep_workspace_roots sets workspace_roots'
  - 'slurm_dispatch: noleak_command_timeout sets command_timeout'
  - 'slurm_dispatch: noleak_ledger_dir sets ledger_dir'
  - 'slurm_dispatch: noleak_max_findings sets max_findings'
  - 'slurm_dispatch: noleak_slurm_bin_dir sets slurm_bin_dir'
  - 'slurm_dispatch: noleak_slurm_conf sets slurm_conf'
  - 'slurm_dispatch: noleak_timeout sets timeout'
  - 'slurm_dispatch: slurm_dispatch_attempt sets attempt'
  - 'slurm_dispatch: slurm_dispatch_command_timeout sets command_timeout'
  - 'slurm_dispatch: slurm_dispatch_jenkins_agent sets jenkins_agent'
  - 'slurm_dispatch: slurm_dispatch_job_id sets job_id'
  - 'slurm_dispatch: slurm_dispatch_ledger_dir sets ledger_dir'
  - 'slurm_dispatch: slurm_dispatch_max_findings sets max_findings'
  - 'slurm_dispatch: slurm_dispatch_owner sets owner'
  - 'slurm_dispatch: slurm_dispatch_slurm_bin_dir sets slurm_bin_dir'
  - 'slurm_dispatch: slurm_dispatch_slurm_conf sets slurm_conf'
  - 'slurm_dispatch: slurm_dispatch_state sets state'
  - 'slurm_dispatch: slurm_dispatch_timeout sets timeout'
  - 'slurm_dispatch: slurm_dispatch_workspaces sets workspaces'
  - 'slurm_node_reset: noleak_command_timeout sets command_timeout'
  - 'slurm_node_reset: noleak_ec2 sets ec2'
  - 'slurm_node_reset: noleak_history_dir sets history_dir'
  - 'slurm_node_reset: noleak_history_retention sets history_retention'
  - 'slurm_node_reset: noleak_instances sets instances'
  - 'slurm_node_reset: noleak_max_findings sets max_findings'
  - 'slurm_node_reset: noleak_max_fleet_percent sets max_fleet_percent'
  - 'slurm_node_reset: noleak_max_owners sets max_owners'
  - 'slurm_node_reset: noleak_max_resumes sets max_resumes'
  - 'slurm_node_reset: noleak_min_age sets min_age'
  - 'slurm_node_reset: noleak_notice sets notice'
  - 'slurm_node_reset: noleak_notify sets notify'
  - 'slurm_node_reset: noleak_partitions sets partitions'
  - 'slurm_node_reset: noleak_plan sets plan'
  - 'slurm_node_reset: noleak_policies sets policies'
  - 'slurm_node_reset: noleak_reap sets reap'
  - 'slurm_node_reset: noleak_resume_dir sets resume_dir'
  - 'slurm_node_reset: noleak_resume_reasons sets resume_reasons'
  - 'slurm_node_reset: noleak_skip sets skip'
  - 'slurm_node_reset: noleak_slurm_bin_dir sets slurm_bin_dir'
  - 'slurm_node_reset: noleak_slurm_conf sets slurm_conf'
  - 'slurm_node_reset: noleak_terminate_command sets terminate_command'
  - 'slurm_node_reset: noleak_timeout sets timeout'
  - 'slurm_node_reset: slurm_node_reset_boot_time sets boot_time'
  - 'slurm_node_reset: slurm_node_reset_clear_drain sets clear_drain'
  - 'slurm_node_reset: slurm_node_reset_command_timeout sets command_timeout'
  - 'slurm_node_reset: slurm_node_reset_ec2 sets ec2'
  - 'slurm_node_reset: slurm_node_reset_history_dir sets history_dir'
  - 'slurm_node_reset: slurm_node_reset_history_retention sets history_retention'
  - 'slurm_node_reset: slurm_node_reset_instances sets instances'
  - 'slurm_node_reset: slurm_node_reset_max_findings sets max_findings'
  - 'slurm_node_reset: slurm_node_reset_max_fleet_percent sets max_fleet_percent'
  - 'slurm_node_reset: slurm_node_reset_max_owners sets max_owners'
  - 'slurm_node_reset: slurm_node_reset_max_resumes sets max_resumes'
  - 'slurm_node_reset: slurm_node_reset_min_age sets min_age'
  - 'slurm_node_reset: slurm_node_reset_mode sets mode'
  - 'slurm_node_reset: slurm_node_reset_nodes sets nodes'
  - 'slurm_node_reset: slurm_node_reset_notice sets notice'
  - 'slurm_node_reset: slurm_node_reset_notify sets notify'
  - 'slurm_node_reset: slurm_node_reset_partitions sets partitions'
  - 'slurm_node_reset: slurm_node_reset_plan sets plan'
  - 'slurm_node_reset: slurm_node_reset_policies sets policies'
  - 'slurm_node_reset: slurm_node_reset_reap sets reap'
  - 'slurm_node_reset: slurm_node_reset_resume_dir sets resume_dir'
  - 'slurm_node_reset: slurm_node_reset_resume_reasons sets resume_reasons'
  - 'slurm_node_reset: slurm_node_reset_skip sets skip'
  - 'slurm_node_reset: slurm_node_reset_slurm_bin_dir sets slurm_bin_dir'
  - 'slurm_node_reset: slurm_node_reset_slurm_conf sets slurm_conf'
  - 'slurm_node_reset: slurm_node_reset_state sets state'
  - 'slurm_node_reset: slurm_node_reset_terminate_command sets terminate_command'
  - 'slurm_node_reset: slurm_node_reset_timeout sets timeout'
  - 'undo: noleak_accelerator_resources sets accelerator_resources'
  - 'undo: noleak_api_key sets api_key'
  - 'undo: noleak_ca_cert sets ca_cert'
  - 'undo: noleak_client_cert sets client_cert'
  - 'undo: noleak_client_key sets client_key'
  - 'undo: noleak_cluster_name sets cluster_name'
  - 'undo: noleak_concurrency sets concurrency'
  - 'undo: noleak_context sets context'
  - 'undo: noleak_gang_label sets gang_label'
  - 'undo: noleak_history_dir sets history_dir'
  - 'undo: noleak_history_retention sets history_retention'
  - 'undo: noleak_host sets host'
  - 'undo: noleak_impersonate_groups sets impersonate_groups'
  - 'undo: noleak_impersonate_user sets impersonate_user'
  - 'undo: noleak_in_cluster sets in_cluster'
  - 'undo: noleak_kubeconfig sets kubeconfig'
  - 'undo: noleak_leader sets leader'
  - 'undo: noleak_max_findings sets max_findings'
  - 'undo: noleak_no_proxy sets no_proxy'
  - 'undo: noleak_password sets password'
  - 'undo: noleak_persist_config sets persist_config'
  - 'undo: noleak_proxy sets proxy'
  - 'undo: noleak_proxy_headers sets proxy_headers'
  - 'undo: noleak_request_timeout sets request_timeout'
  - 'undo: noleak_timeout sets timeout'
  - 'undo: noleak_username sets username'
  - 'undo: noleak_validate_certs sets validate_certs'
  - 'undo: noleak_workload_kinds sets workload_kinds'
  - 'undo: undo_accelerator_resources sets accelerator_resources'
  - 'undo: undo_api_key sets api_key'
  - 'undo: undo_ca_cert sets ca_cert'
  - 'undo: undo_client_cert sets client_cert'
  - 'undo: undo_client_key sets client_key'
  - 'undo: undo_cluster_name sets cluster_name'
  - 'undo: undo_concurrency sets concurrency'
  - 'undo: undo_context sets context'
  - 'undo: undo_gang_label sets gang_label'
  - 'undo: undo_history_dir sets history_dir'
  - 'undo: undo_history_retention sets history_retention'
  - 'undo: undo_host sets host'
  - 'undo: undo_impersonate_groups sets impersonate_groups'
  - 'undo: undo_impersonate_user sets impersonate_user'
  - 'undo: undo_in_cluster sets in_cluster'
  - 'undo: undo_keep_for sets keep_for'
  - 'undo: undo_kubeconfig sets kubeconfig'
  - 'undo: undo_leader sets leader'
  - 'undo: undo_max_findings sets max_findings'
  - 'undo: undo_no_proxy sets no_proxy'
  - 'undo: undo_password sets password'
  - 'undo: undo_persist_config sets persist_config'
  - 'undo: undo_proxy sets proxy'
  - 'undo: undo_proxy_headers sets proxy_headers'
  - 'undo: undo_request_timeout sets request_timeout'
  - 'undo: undo_timeout sets timeout'
  - 'undo: undo_username sets username'
  - 'undo: undo_validate_certs sets validate_certs'
  - 'undo: undo_what sets what'
  - 'undo: undo_workload_kinds sets workload_kinds'
  rules:
  - actions_runner_gone
  - admission_failed
  - allocation_unused
  - claim_left
  - containers_ended
  - created_after_end
  - deletion_held
  - deletion_overdue
  - dependency_never_satisfied
  - dependency_stuck
  - dispatch_left
  - drained_but_billed
  - duplicate_address
  - evicted_reserving
  - expired
  - held_by_slurm
  - idle
  - instance_left
  - invalid_registration
  - job_abandoned
  - kept_by_policy
  - kill_task_failed
  - labelled_owner_ended
  - launch_failed_held
  - leader_ended
  - leader_missing
  - mark_not_applied
  - node_down
  - node_drained
  - node_flapping
  - not_responding
  - not_starting
  - orphan_instance
  - outlived_owner
  - owner_finalized
  - owner_finished
  - owner_gone
  - owner_unknown
  - parent_gone
  - partial_gang
  - partly_idle
  - placeholder_left
  - podgroup_left
  - power_down_requested
  - quota_held
  - rank_ended
  - record_unusable
  - redeploy_unfinished
  - reservation_unused
  - reset_requested
  - resume_due
  - resume_requested
  - spark_driver_finished
  - stale_address
  - stale_finalizer
  - stalled
  - stuck_completing
  - stuck_powering
  - stuck_terminating
  - teardown_requested
  - ttl_passed
  - unbacked_node
  - work_ended
  - workload_left
  script_variables:
  - 'noleak-gang-wrapper: NOLEAK_GANG_ID'
  - 'noleak-gang-wrapper: NOLEAK_GANG_LABEL'
  - 'noleak-gang-wrapper: NOLEAK_GRACE_PERIOD'
  - 'noleak-gang-wrapper: NOLEAK_JOBSET_NAME'
  - 'noleak-gang-wrapper: NOLEAK_JOBSET_UID'
  - 'noleak-gang-wrapper: NOLEAK_KUBECTL'
  - 'noleak-gang-wrapper: NOLEAK_LEADER'
  - 'noleak-gang-wrapper: NOLEAK_NAMESPACE'
  - 'noleak-gang-wrapper: NOLEAK_TEARDOWN_ON'
  - 'noleak-gang-wrapper: NOLEAK_TEARDOWN_TIMEOUT'
  - 'noleak-sbatch: NOLEAK_JENKINS_AGENT'
  - 'noleak-sbatch: NOLEAK_LEDGER_DIR'
  - 'noleak-sbatch: NOLEAK_OWNER'
  - 'noleak-sbatch: NOLEAK_SBATCH'
  - 'noleak-sbatch: NOLEAK_WORKSPACES'
