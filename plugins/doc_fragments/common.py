# Copyright (c) the noleak.cluster contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  timeout:
    description:
      - The time limit for the whole task, including all waits and retries.
      - Write a duration as V(90) (seconds), V(90s), V(5m), V(1h30m) or V(2d). The most is V(100000d).
      - A sweep does not wait for a change that cannot finish in this time, such as a pod with a longer grace period.
        That finding is C(under_way). It does not fail the task, and its devices do not count as freed yet.
      - The task does wait for what you name, such as a gang, a DaemonSet or an owner to finalize. It fails if that is
        not finished in time.
    type: raw
    default: 10m
  max_findings:
    description:
      - The most findings that the result lists. Those with the most accelerators come first.
      - The summary always counts all findings.
    type: int
    default: 500
attributes:
  check_mode:
    description: Shows what the task would do, and changes nothing.
    support: full
  diff_mode:
    description: Lists the changes. In check mode, lists the changes that the task would make.
    support: full
  idempotent:
    description: A second run changes nothing.
    support: full
"""

    GUARDS = r"""
options:
  min_age:
    description:
      - The task releases a leak only after it has been a leak for this long.
      - The time is measured on the server's clock.
    type: raw
    default: 5m
  notice:
    description:
      - Running work is stopped only after its owner has been told, and this time has passed. By default there is no
        notice.
      - What a task names outright gets none. Nor does a Slurm node, because its rules stop no job.
      - See C(docs/notices.md).
    type: raw
  reap:
    description: The names of rules whose suspects the task releases too. Other suspects are only reported.
    type: list
    elements: str
    default: []
  skip:
    description: The names of rules to turn off.
    type: list
    elements: str
    default: []
  max_owners:
    description:
      - A safety cap. One task may stop the running work of at most this many ended owners. A gang of any size counts as
        one owner. So do the expired pods of one workload.
      - The cap counts the whole chain, which includes the leaks that follow from releasing others.
      - A namespace or Slurm account that is over the cap by itself is held back and named, and the task fails. The rest
        is released if it fits the cap as a whole. If it does not, the task changes nothing.
    type: int
    default: 100
  max_fleet_percent:
    description:
      - A safety cap on the work that is stopped only because something, such as its owner, cannot be found.
      - It is a percentage of the accelerators in use, or of the pods, jobs or instances.
      - The cap applies when more than 10 owners are affected.
      - Like O(max_owners), it counts whole chains, and holds back only the namespace or Slurm account that exceeds it.
        If the rest exceeds it too, the task changes nothing. In both cases the task fails.
    type: float
    default: 25
"""

    POLICIES = r"""
options:
  policies:
    description:
      - A list of policies, which treat teams or rules differently. The first that matches a finding decides it, and
        what it leaves out comes from the task. No policy overrides a keep mark.
      - Each has C(match), and may have C(name), C(mode), C(min_age), C(notice) and C(idle_for).
      - C(match) takes C(namespaces) and C(namespace_selector) for Kubernetes, C(accounts) and C(partitions) for Slurm,
        and C(rules) for both. Namespaces, accounts and partitions are lists of names or shell globs.
      - C(mode) is V(release), V(report) or V(ignore). V(release) also releases the suspects of the rules that
        C(match) names, as O(reap) does.
      - Policies do not apply to an owner, a gang or nodes that the task is told to release by name.
    type: raw
"""

    APPROVAL = r"""
options:
  plan:
    description:
      - An approved plan. It is the path on the controller of the C(report.json) of a check-mode run, or its content.
        You may have removed entries from its C(findings).
      - The task acts only on what the plan lists as planned or as held back by a cap, and only if the rules and guards
        still arrive at it. What is new or has grown is reported and left.
      - The caps do not apply.
      - A plan that is of another cluster, is cut off, or is not from check mode is refused before any change.
    type: raw
"""

    SCOPE = r"""
options:
  namespaces:
    description:
      - The namespaces to work in. The default is all namespaces. An empty list is an error.
      - If you give only names, the task needs permissions only in these namespaces.
      - With a shell glob, such as V(team-*), it reads the whole cluster. A glob never matches V(kube-system),
        V(kube-public) or V(kube-node-lease).
    type: list
    elements: str
  exclude_namespaces:
    description:
      - Namespaces to leave alone, as names or shell globs.
      - If you set neither this nor O(namespaces), the task leaves V(kube-system), V(kube-public) and V(kube-node-lease)
        alone.
    type: list
    elements: str
  cluster_name:
    description:
      - The name that owner marks use for this cluster, as in C(pod:NAME/...).
      - Without it, the task checks only the pod marks that start with C(pod:./), which means the same cluster.
    type: str
  assume_alive:
    description: Kinds of owner that the task never reads and always treats as alive. Write each as C(Kind.group).
    type: list
    elements: str
    default: []
"""

    KUBERNETES = r"""
requirements:
  - kubernetes >= 29
  - jmespath
options:
  kubeconfig:
    description:
      - The path of a kubeconfig file, several paths joined by colons, or the content as a dictionary.
      - Defaults to E(K8S_AUTH_KUBECONFIG), then E(KUBECONFIG), then C(~/.kube/config).
      - If you set this, O(context) or O(in_cluster), the task ignores the C(K8S_AUTH_*) environment variables for the
        host, the user and the certificates.
    type: raw
  context:
    description: The context to use from the kubeconfig. You can also set E(K8S_AUTH_CONTEXT).
    type: str
  in_cluster:
    description:
      - Log in with the service account of the pod that the task runs in.
      - The task never uses that account unless you set this.
    type: bool
    default: false
  host:
    description: The API server's URL. You can also set E(K8S_AUTH_HOST).
    type: str
  api_key:
    description: A bearer token. You can also set E(K8S_AUTH_API_KEY).
    type: str
  username:
    description: The user for basic authentication. You can also set E(K8S_AUTH_USERNAME).
    type: str
  password:
    description: The password for basic authentication. You can also set E(K8S_AUTH_PASSWORD).
    type: str
  validate_certs:
    description: Whether to check the server's certificate. You can also set E(K8S_AUTH_VERIFY_SSL).
    type: bool
    aliases: [verify_ssl]
  ca_cert:
    description: The file of the certificate authority. You can also set E(K8S_AUTH_SSL_CA_CERT).
    type: path
    aliases: [ssl_ca_cert]
  client_cert:
    description: The file of a client certificate. You can also set E(K8S_AUTH_CERT_FILE).
    type: path
    aliases: [cert_file]
  client_key:
    description: The file of the client certificate's key. You can also set E(K8S_AUTH_KEY_FILE).
    type: path
    aliases: [key_file]
  proxy:
    description:
      - The URL of a proxy. You can also set E(K8S_AUTH_PROXY).
      - Defaults to the kubeconfig's C(proxy-url), then to E(HTTPS_PROXY).
    type: str
  no_proxy:
    description:
      - The hosts, domains and networks to reach without the proxy, joined by commas.
      - You can also set E(K8S_AUTH_NO_PROXY).
    type: str
  proxy_headers:
    description: Headers for the proxy. You can also set C(K8S_AUTH_PROXY_HEADERS_<NAME>).
    type: dict
    suboptions:
      proxy_basic_auth:
        description: C(user:password) for the C(Proxy-Authorization) header.
        type: str
      basic_auth:
        description: C(user:password) for the C(Authorization) header.
        type: str
      user_agent:
        description: The C(User-Agent) header.
        type: str
  persist_config:
    description:
      - When an auth provider refreshes its tokens, save them in the kubeconfig.
      - You can also set E(K8S_AUTH_PERSIST_CONFIG).
    type: bool
  impersonate_user:
    description: The user to act as. You can also set E(K8S_AUTH_IMPERSONATE_USER).
    type: str
  impersonate_groups:
    description: The groups to act as. You can also set E(K8S_AUTH_IMPERSONATE_GROUPS), joined by commas.
    type: list
    elements: str
  request_timeout:
    description: The time limit for one request, and for one run of a credential plugin.
    type: raw
    default: 60s
  concurrency:
    description: The most requests that the task sends at the same time, from 1 to 128.
    type: int
    default: 16
  accelerator_resources:
    description: More resource names or DRA drivers to count as accelerators, as names or shell globs.
    type: list
    elements: str
    default: []
"""

    HISTORY = r"""
options:
  history_dir:
    description:
      - A folder in which each change is written down before it is made. If that fails, the change is not made.
      - An entry has the evidence, the manifests of what is deleted, and the last lines of its pods' logs.
      - The folder is on the machine that runs the module, which for Slurm is the head node. Only this user can read it.
      - Check mode writes nothing. Without this option, no history is kept.
    type: path
  history_retention:
    description: Entries that are older than this duration are removed from O(history_dir).
    type: raw
    default: 30d
"""

    NOTIFY = r"""
options:
  notify:
    description:
      - Where to send notices and releases, grouped by contact. Give one URL or both. See C(docs/notify.md).
      - A notice counts as given only when one of these has taken it. Check mode sends nothing.
      - The host that runs the task sends the messages. For Slurm, that is the head node.
    type: dict
    version_added: 0.3.0
    suboptions:
      webhook_url:
        description: A URL that takes JSON, such as an incoming webhook of Slack or Mattermost.
        type: str
      webhook_token:
        description: A bearer token for the webhook.
        type: str
      webhook_ca_cert:
        description: The file of the webhook's certificate authority, if the system does not already trust it.
        type: path
      alertmanager_url:
        description: The base URL of an Alertmanager, without C(/api/v2).
        type: str
      alertmanager_token:
        description: A bearer token for Alertmanager, in place of a user and a password.
        type: str
      alertmanager_username:
        description: A user for Alertmanager's basic authentication.
        type: str
      alertmanager_password:
        description: That user's password.
        type: str
      alertmanager_ca_cert:
        description: The file of Alertmanager's certificate authority, if the system does not already trust it.
        type: path
"""

    CONTACTS = r"""
options:
  contact_keys:
    description:
      - The labels or annotations that say whom to tell about a finding, such as V(example.com/owner).
      - The nearest counts. The task looks at the object, then its owners, its pods and its namespace.
      - On Slurm the contact is the job's mail user, or else its user, whenever this or O(notify) is set.
    type: list
    elements: str
    version_added: 0.3.0
"""

    FENCING = r"""
options:
  fenced_nodes:
    description:
      - The exact names of nodes that you know to be powered off.
      - The task may force the deletion of a pod on such a node, but only if the node is not Ready.
    type: list
    elements: str
    default: []
"""

    WORKLOADS = r"""
options:
  gang_label:
    description: The label whose value is the id of a gang.
    type: str
    default: scheduling.x-k8s.io/gang-id
  leader:
    description:
      - A shell glob that matches the name of a gang's leader.
      - It is used only if no member of the gang has the label C(noleak.cluster/role=leader).
    type: str
    default: "*-orch"
"""

    KINDS = r"""
options:
  workload_kinds:
    description:
      - More kinds of workload for the task to understand. An entry for a built-in kind replaces the built-in one.
      - Each expression is written in JMESPath, and is evaluated on the workload object. It may have up to 50000
        characters, and chain or nest up to 200 terms.
    type: list
    elements: dict
    default: []
    suboptions:
      kind:
        description: The kind, as C(Kind.group). The task asks the API server for its version.
        type: str
        required: true
      ended:
        description:
          - An expression that is true when the workload has ended and will not run again.
          - Leave it out for a kind that never ends.
        type: str
      ended_at:
        description: An expression that gives the time when the workload ended, in RFC 3339 format.
        type: str
      state:
        description: An expression that gives a word for how it ended, such as V(Failed). The evidence shows this word.
        type: str
      keeps_workers:
        description: An expression that is true if the workload's own policy keeps its workers after it has ended.
        type: str
      keeps_workers_for:
        description:
          - An expression that gives the number of seconds for which the workload keeps its workers.
          - If it gives a number, C(keeps_workers) is ignored.
        type: str
      runs:
        description:
          - The kinds of workload that this kind starts to do its own work, as C(Kind.group). Pods are always included.
          - When the workload has finished, those are leaks. Any other workload that it owns is only a suspect.
        type: list
        elements: str
      suspend:
        description: A merge patch for the C(spec) that suspends the workload.
        type: dict
      can_suspend:
        description: An expression that is true if C(suspend) works on this workload. By default it always works.
        type: str
      launcher:
        description: Set this if the kind only starts other workloads, and does not replace one that is deleted.
        type: bool
      borrows:
        description: Another workload that this one uses but does not own. The task never changes that workload.
        type: dict
        suboptions:
          kind:
            description: That workload's kind, as C(Kind.group).
            type: str
            required: true
          name:
            description: The expression that gives its name.
            type: str
            required: true
"""

    OWNERS = r"""
options:
  live_runs:
    description:
      - The runs that are alive, for owner marks of the form C(run:SYSTEM/ID).
      - Each key is a system, and its value lists the ids of all live runs there. Any other id counts as ended.
      - An empty list is an error.
    type: dict
    default: {}
  heartbeat_ttl:
    description: A C(heartbeat:) owner counts as ended when its file has not been modified for this long.
    type: raw
    default: 10m
  workspace_roots:
    description:
      - The task removes a workspace that a ledger record names only if it is inside one of these folders.
      - If the list is empty, no workspace is removed.
    type: list
    elements: path
    default: []
  jenkins:
    description:
      - The Jenkins controller to ask about C(jenkins:) owners.
      - The agents that ledger records name are also looked up there.
      - On Kubernetes, an agent pod whose build has ended is a suspect. See C(docs/ci-pods.md).
    type: dict
    suboptions:
      url:
        description: The URL of Jenkins.
        type: str
        required: true
      username:
        description:
          - A user with the permissions Overall/Read and Job/Read. To delete agents, it also needs Agent/Delete.
        type: str
      api_token:
        description: That user's API token.
        type: str
      ca_cert:
        description: The file of the certificate authority. Needed only if the system does not already trust it.
        type: path
      agent_pattern:
        description: A shell glob for the names of the agents that may be deleted. Without it, no agent is deleted.
        type: str
      url_in_pods:
        description:
          - The URL with which the annotation C(buildUrl) of this Jenkins' agent pods begins.
          - Needed only if that is neither C(url) nor the Jenkins URL in the controller's own settings.
        type: str
        version_added: 0.3.0
  gitlab:
    description:
      - The GitLab to ask about C(gitlab:) owners, and about the pods of its runners' Kubernetes executor.
      - Such a pod is a leak when its job has ended. See C(docs/ci-pods.md).
    type: dict
    version_added: 0.3.0
    suboptions:
      url:
        description: The base URL of GitLab, without C(/api/v4).
        type: str
        required: true
      token:
        description: An access token with the scope C(read_api), whose user may see the projects' jobs.
        type: str
        required: true
      ca_cert:
        description: The file of the certificate authority. Needed only if the system does not already trust it.
        type: path
  airflow:
    description:
      - The Airflow 3 to ask about the pods of its KubernetesPodOperator and its Kubernetes executor.
      - Such a pod is a leak when its task instance has ended. See C(docs/airflow.md).
      - A sweep of Slurm does not use it.
    type: dict
    version_added: 0.3.0
    suboptions:
      url:
        description: The base URL of Airflow's API server, without C(/api/v2).
        type: str
        required: true
      namespaces:
        description:
          - The namespaces in which this Airflow, and no other, makes pods. A pod does not say which Airflow made it.
        type: list
        elements: str
        required: true
      username:
        description: A user who may read DAGs, DAG runs and task instances, as the role Viewer may.
        type: str
      password:
        description: That user's password.
        type: str
      token:
        description: A token for the API, in place of C(username) and C(password).
        type: str
      ca_cert:
        description: The file of the certificate authority. Needed only if the system does not already trust it.
        type: path
"""

    SLURM = r"""
options:
  slurm_bin_dir:
    description:
      - The folder that holds Slurm's commands.
      - By default the task looks in E(PATH), C(/opt/slurm/bin) and C(/usr/local/bin).
    type: path
  slurm_conf:
    description: The path of C(slurm.conf). The default is E(SLURM_CONF), or else Slurm's own default.
    type: path
  command_timeout:
    description: The time limit for one Slurm command, and for one request to a cloud.
    type: raw
    default: 60s
"""

    PARTITIONS = r"""
options:
  partitions:
    description: Change only what is in these partitions. An empty list is an error.
    type: list
    elements: str
"""

    USAGE = r"""
options:
  usage:
    description:
      - The Prometheus-compatible server that has the metrics of the devices. See C(docs/usage.md).
      - The host that runs the task asks it. For Slurm, that is the head node.
    type: dict
    version_added: 0.3.0
    suboptions:
      prometheus_url:
        description: The base URL of the server, without C(/api/v1).
        type: str
        required: true
      idle_for:
        description: How long a device must have done nothing to be idle. Less than C(30m) gives a warning.
        type: raw
        default: 4h
      token:
        description: A bearer token.
        type: str
      username:
        description: The user for basic authentication.
        type: str
      password:
        description: That user's password.
        type: str
      ca_cert:
        description: The file of the certificate authority. Needed only if the system does not already trust it.
        type: path
      headers:
        description: More headers for each request, such as C(X-Scope-OrgID) for a server with several tenants.
        type: dict
      matchers:
        description: Labels and their exact values, which select this cluster on a server that holds several.
        type: dict
      max_idle_percent:
        description:
          - If more than this share of the measured devices reads idle, the task distrusts the metrics, warns, and calls
            nothing idle. V(100) turns that off.
          - It applies from 10 workloads or jobs with idle devices, or from 3 that have 64 between them.
        type: float
        default: 90
      idle_watts:
        description:
          - The most power that an idle device draws. One that draws more is never idle or stalled.
          - The default is 150. It is 200 for AMD, 275 for B200 and B300, 100 for A10 and A30, and 50 for T4 and L4.
        type: float
      sources:
        description: More exporters, or changes to the built-in ones.
        type: list
        elements: dict
        suboptions:
          name:
            description: With the name of a built-in source, the fields that are given replace its own.
            type: str
            required: true
          signals:
            description: The metrics. At least one must have the role C(utilisation).
            type: list
            elements: dict
            suboptions:
              metric:
                description: The name of the metric.
                type: str
                required: true
              role:
                description: What it measures. C(work) is the activity of tensor cores or memory, C(activity) any other.
                type: str
                choices: [utilisation, work, activity, power, memory, energy]
                default: utilisation
              scale:
                description: The factor that turns a value into percent, watts, bytes or joules.
                type: float
                default: 1
              quiet:
                description: The highest value, in the metric's own unit, that is no activity.
                type: float
                default: 0
              covers_parts:
                description: Whether this measure of utilisation is valid for a part of a card.
                type: bool
                default: true
          device_labels:
            description: The labels that together name a card in the whole cluster.
            type: list
            elements: str
          part_labels:
            description: The labels that name a part of a card, such as a MIG instance.
            type: list
            elements: str
          namespace_labels:
            description: The labels that may hold the pod's namespace. The first that a series has counts.
            type: list
            elements: str
          pod_labels:
            description: The labels that may hold the pod's name. The first that a series has counts.
            type: list
            elements: str
          job_labels:
            description: The labels that may hold the id of the Slurm job. The first that a series has counts.
            type: list
            elements: str
          host_labels:
            description: The labels that name the node. An empty list turns off the check of the node.
            type: list
            elements: str
"""

    NOTICE_DIR = r"""
options:
  notice_dir:
    description:
      - The folder on a Slurm head node in which notices are kept. No other user may be able to write it.
      - The default is C(/var/lib/noleak/notices). It is created with the first notice.
      - On a cluster without accounting, a task that reaps V(allocation_unused) keeps its counters there too.
    type: path
"""

    LEDGER = r"""
options:
  ledger_dir:
    description: The folder of the dispatch ledger. The default is C(/var/lib/noleak/ledger), if that folder exists.
    type: path
"""
