# Copyright (c) the noleak.cluster contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  timeout:
    description:
      - Deadline for the whole task, waits and retries included.
      - Durations are written V(90), V(90s), V(5m), V(1h30m) or V(2d).
    type: raw
    default: 10m
  max_findings:
    description: How many findings the result lists, the largest first. The summary always counts all of them.
    type: int
    default: 500
attributes:
  check_mode:
    description: Returns the same plan and changes nothing.
    support: full
  diff_mode:
    description: Lists what is changed, or would be.
    support: full
  idempotent:
    description: A second run changes nothing.
    support: full
"""

    GUARDS = r"""
options:
  min_age:
    description: How long a leak must have been one before it is acted on, by the server's clock.
    type: raw
    default: 5m
  reap:
    description: Suspect rules to act on as well.
    type: list
    elements: str
    default: []
  skip:
    description: Rules to turn off.
    type: list
    elements: str
    default: []
  max_owners:
    description:
      - Cap on the ended owners whose running work one task may stop. A gang of any size counts once.
      - Above it, the task changes nothing and fails.
    type: int
    default: 100
  max_fleet_percent:
    description:
      - Cap on the share of accelerators in use, or of pods, jobs or instances, that is stopped on absence alone.
      - Applies above 10 owners. Above it, the task changes nothing and fails.
    type: float
    default: 25
"""

    SCOPE = r"""
options:
  namespaces:
    description:
      - The namespaces to work in; all of them if left out. An empty list is an error.
      - With this set, the task needs rights in these namespaces only.
    type: list
    elements: str
  exclude_namespaces:
    description:
      - Namespaces to leave alone, as names or shell globs.
      - Unless this or O(namespaces) is set, they are V(kube-system), V(kube-public) and V(kube-node-lease).
    type: list
    elements: str
  cluster_name:
    description: The name by which owner marks refer to this cluster. Without it only C(pod:./...) marks are resolved.
    type: str
  assume_alive:
    description: Kinds of owner, as C(Kind.group), that are never read and always count as alive.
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
      - A kubeconfig's path, several paths joined by colons, or its content as a dictionary.
      - Defaults to E(K8S_AUTH_KUBECONFIG), then E(KUBECONFIG), then C(~/.kube/config).
      - When this, O(context) or O(in_cluster) is set, the C(K8S_AUTH_*) variables for host, user and certificates
        are ignored.
    type: raw
  context:
    description: The kubeconfig's context. Also E(K8S_AUTH_CONTEXT).
    type: str
  in_cluster:
    description: Use the service account of the pod that this runs in. It is never used otherwise.
    type: bool
    default: false
  host:
    description: The API server's URL. Also E(K8S_AUTH_HOST).
    type: str
  api_key:
    description: A bearer token. Also E(K8S_AUTH_API_KEY).
    type: str
  username:
    description: The user for basic authentication. Also E(K8S_AUTH_USERNAME).
    type: str
  password:
    description: The password for basic authentication. Also E(K8S_AUTH_PASSWORD).
    type: str
  validate_certs:
    description: Whether to check the server's certificate. Also E(K8S_AUTH_VERIFY_SSL).
    type: bool
    aliases: [verify_ssl]
  ca_cert:
    description: The file of the certificate authority. Also E(K8S_AUTH_SSL_CA_CERT).
    type: path
    aliases: [ssl_ca_cert]
  client_cert:
    description: The file of a client certificate. Also E(K8S_AUTH_CERT_FILE).
    type: path
    aliases: [cert_file]
  client_key:
    description: The file of the client certificate's key. Also E(K8S_AUTH_KEY_FILE).
    type: path
    aliases: [key_file]
  proxy:
    description:
      - The URL of a proxy. Also E(K8S_AUTH_PROXY).
      - Defaults to the kubeconfig's C(proxy-url), then to E(HTTPS_PROXY).
    type: str
  no_proxy:
    description: Hosts, domains and networks that are reached directly, joined by commas. Also E(K8S_AUTH_NO_PROXY).
    type: str
  proxy_headers:
    description: Headers for the proxy. Also C(K8S_AUTH_PROXY_HEADERS_<NAME>).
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
    description: Write an auth provider's refreshed tokens back to the kubeconfig. Also E(K8S_AUTH_PERSIST_CONFIG).
    type: bool
  impersonate_user:
    description: The user to act as. Also E(K8S_AUTH_IMPERSONATE_USER).
    type: str
  impersonate_groups:
    description: The groups to act as. Also E(K8S_AUTH_IMPERSONATE_GROUPS), joined by commas.
    type: list
    elements: str
  request_timeout:
    description: Time limit for one request, and for one run of a credential plugin.
    type: raw
    default: 60s
  concurrency:
    description: How many requests may be under way at once, from 1 to 128.
    type: int
    default: 16
  accelerator_resources:
    description: Further resource names or DRA drivers, or globs for them, to count as accelerators.
    type: list
    elements: str
    default: []
"""

    FENCING = r"""
options:
  fenced_nodes:
    description:
      - The exact names of nodes that you know to be powered off.
      - The deletion of a pod on one of them may be forced, provided that the node is not Ready.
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
    description: A shell glob for the leader's name, where no member has the label C(noleak.cluster/role=leader).
    type: str
    default: "*-orch"
  workload_kinds:
    description:
      - Further kinds of workload. One that is built in is replaced.
      - The expressions are JMESPath, and are evaluated on the object.
    type: list
    elements: dict
    default: []
    suboptions:
      kind:
        description: The kind, as C(Kind.group). Its version comes from discovery.
        type: str
        required: true
      ended:
        description: True once the object has ended for good. Leave it out for a kind that never ends.
        type: str
      ended_at:
        description: The RFC 3339 time at which it ended.
        type: str
      state:
        description: The word for how it ended, for the evidence.
        type: str
      keeps_workers:
        description: True if the object's own policy keeps its workers after it has ended.
        type: str
      keeps_workers_for:
        description: The seconds for which it keeps them. A number here wins over C(keeps_workers).
        type: str
      runs:
        description:
          - The kinds of workload, as C(Kind.group), that it runs as its own work. Pods always are.
          - Once it has finished, these are leaks. Any other workload that it owns is only a suspect.
        type: list
        elements: str
      suspend:
        description: A merge patch of the C(spec) that suspends it.
        type: dict
      can_suspend:
        description: True if C(suspend) works on this object. By default it always does.
        type: str
      launcher:
        description: Whether it only starts other workloads, and does not replace one that is deleted.
        type: bool
      borrows:
        description: A workload that it uses without owning it, and that is then never touched.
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
      - For each system that C(run:SYSTEM/ID) marks name, the ids of all its live runs. Any other id has ended.
      - An empty list is an error.
    type: dict
    default: {}
  heartbeat_ttl:
    description: How long the file of a C(heartbeat:) owner may go untouched before that owner has ended.
    type: raw
    default: 10m
  workspace_roots:
    description: The folders under which ledger records may have workspaces removed. With none, no file is removed.
    type: list
    elements: path
    default: []
  jenkins:
    description: The Jenkins that is asked about C(jenkins:) owners, and whose agents ledger records name.
    type: dict
    suboptions:
      url:
        description: Its address.
        type: str
        required: true
      username:
        description: A user with Overall/Read and Job/Read, and with Agent/Delete if agents are to be deleted.
        type: str
      api_token:
        description: That user's API token.
        type: str
      ca_cert:
        description: The file of the certificate authority, where it is not among the system's.
        type: path
      agent_pattern:
        description: A shell glob for the agents that may be deleted. Without it, none is.
        type: str
"""

    SLURM = r"""
options:
  slurm_bin_dir:
    description: The folder of Slurm's commands; by default one in E(PATH), C(/opt/slurm/bin) or C(/usr/local/bin).
    type: path
  slurm_conf:
    description: The path of C(slurm.conf). By default E(SLURM_CONF), or wherever Slurm looks.
    type: path
  command_timeout:
    description: Time limit for one Slurm command, and for one request to a cloud.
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

    LEDGER = r"""
options:
  ledger_dir:
    description: The folder of the dispatch ledger; by default C(/var/lib/noleak/ledger), if that exists.
    type: path
"""
