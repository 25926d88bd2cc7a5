---
# Written by `make generated`.
argument_specs:
  main:
    short_description: Release what still holds accelerators after its owner has ended
    description: Each variable sets the option of the same name in M(noleak.cluster.orphan_sweep).
    options:
      orphan_sweep_accelerator_resources:
        type: raw
        description: Further resource names or DRA drivers, or globs for them, to count as accelerators.
      orphan_sweep_api_key:
        type: raw
        description: A bearer token. Also E(K8S_AUTH_API_KEY).
      orphan_sweep_assume_alive:
        type: raw
        description: Kinds of owner, as C(Kind.group), that are never read and always count as alive.
      orphan_sweep_ca_cert:
        type: raw
        description: The file of the certificate authority. Also E(K8S_AUTH_SSL_CA_CERT).
      orphan_sweep_client_cert:
        type: raw
        description: The file of a client certificate. Also E(K8S_AUTH_CERT_FILE).
      orphan_sweep_client_key:
        type: raw
        description: The file of the client certificate's key. Also E(K8S_AUTH_KEY_FILE).
      orphan_sweep_cluster_name:
        type: raw
        description: The name by which owner marks refer to this cluster. Without it only C(pod:./...)
          marks are resolved.
      orphan_sweep_command_timeout:
        type: raw
        description: Time limit for one Slurm command, and for one request to a cloud.
      orphan_sweep_concurrency:
        type: raw
        description: How many requests may be under way at once, from 1 to 128.
      orphan_sweep_context:
        type: raw
        description: The kubeconfig's context. Also E(K8S_AUTH_CONTEXT).
      orphan_sweep_exclude_namespaces:
        type: raw
        description: Namespaces to leave alone, as names or shell globs.
      orphan_sweep_fenced_nodes:
        type: raw
        description: The exact names of nodes that you know to be powered off.
      orphan_sweep_gang_label:
        type: raw
        description: The label whose value is the id of a gang.
      orphan_sweep_gangs:
        type: raw
        description: Also find gangs as M(noleak.cluster.gang_teardown) does, in the same read and under
          the same caps.
      orphan_sweep_heartbeat_ttl:
        type: raw
        description: How long the file of a C(heartbeat:) owner may go untouched before that owner has
          ended.
      orphan_sweep_host:
        type: raw
        description: The API server's URL. Also E(K8S_AUTH_HOST).
      orphan_sweep_impersonate_groups:
        type: raw
        description: The groups to act as. Also E(K8S_AUTH_IMPERSONATE_GROUPS), joined by commas.
      orphan_sweep_impersonate_user:
        type: raw
        description: The user to act as. Also E(K8S_AUTH_IMPERSONATE_USER).
      orphan_sweep_in_cluster:
        type: raw
        description: Use the service account of the pod that this runs in. It is never used otherwise.
      orphan_sweep_jenkins:
        type: raw
        description: The Jenkins that is asked about C(jenkins:) owners, and whose agents ledger records
          name.
      orphan_sweep_kubeconfig:
        type: raw
        description: A kubeconfig's path, several paths joined by colons, or its content as a dictionary.
      orphan_sweep_leader:
        type: raw
        description: A shell glob for the leader's name, where no member has the label C(noleak.cluster/role=leader).
      orphan_sweep_ledger_dir:
        type: raw
        description: The folder of the dispatch ledger; by default C(/var/lib/noleak/ledger), if that
          exists.
      orphan_sweep_links:
        type: raw
        description: Ties pods that have no owner to a parent. They are leaks once it has finished or
          does not exist.
      orphan_sweep_live_runs:
        type: raw
        description: For each system that C(run:SYSTEM/ID) marks name, the ids of all its live runs. Any
          other id has ended.
      orphan_sweep_max_findings:
        type: raw
        description: How many findings the result lists, the largest first. The summary always counts
          all of them.
      orphan_sweep_max_fleet_percent:
        type: raw
        description: Cap on the share of accelerators in use, or of pods, jobs or instances, that is stopped
          on absence alone.
      orphan_sweep_max_owners:
        type: raw
        description: Cap on the ended owners whose running work one task may stop. A gang of any size
          counts once.
      orphan_sweep_min_age:
        type: raw
        description: How long a leak must have been one before it is acted on, by the server's clock.
      orphan_sweep_namespaces:
        type: raw
        description: The namespaces to work in; all of them if left out. An empty list is an error.
      orphan_sweep_no_proxy:
        type: raw
        description: Hosts, domains and networks that are reached directly, joined by commas. Also E(K8S_AUTH_NO_PROXY).
      orphan_sweep_owner:
        type: raw
        description: An owner reference. Declares that this owner has ended, and releases at once all
          that it holds and nothing else.
      orphan_sweep_partitions:
        type: raw
        description: Change only what is in these partitions. An empty list is an error.
      orphan_sweep_password:
        type: raw
        description: The password for basic authentication. Also E(K8S_AUTH_PASSWORD).
      orphan_sweep_persist_config:
        type: raw
        description: Write an auth provider's refreshed tokens back to the kubeconfig. Also E(K8S_AUTH_PERSIST_CONFIG).
      orphan_sweep_pod_owners:
        type: raw
        description: For each cluster that C(pod:) marks on Slurm jobs name, the result of M(noleak.cluster.owner_info)
          there.
      orphan_sweep_proxy:
        type: raw
        description: The URL of a proxy. Also E(K8S_AUTH_PROXY).
      orphan_sweep_proxy_headers:
        type: raw
        description: Headers for the proxy. Also C(K8S_AUTH_PROXY_HEADERS_<NAME>).
      orphan_sweep_reap:
        type: raw
        description: Suspect rules to act on as well.
      orphan_sweep_request_timeout:
        type: raw
        description: Time limit for one request, and for one run of a credential plugin.
      orphan_sweep_skip:
        type: raw
        description: Rules to turn off.
      orphan_sweep_slurm_bin_dir:
        type: raw
        description: The folder of Slurm's commands; by default one in E(PATH), C(/opt/slurm/bin) or C(/usr/local/bin).
      orphan_sweep_slurm_conf:
        type: raw
        description: The path of C(slurm.conf). By default E(SLURM_CONF), or wherever Slurm looks.
      orphan_sweep_target:
        type: raw
        description: The system to sweep. V(slurm) runs on a head node, and needs no Kubernetes credentials
          or package.
      orphan_sweep_timeout:
        type: raw
        description: Deadline for the whole task, waits and retries included.
      orphan_sweep_username:
        type: raw
        description: The user for basic authentication. Also E(K8S_AUTH_USERNAME).
      orphan_sweep_validate_certs:
        type: raw
        description: Whether to check the server's certificate. Also E(K8S_AUTH_VERIFY_SSL).
      orphan_sweep_workload_kinds:
        type: raw
        description: Further kinds of workload. One that is built in is replaced.
      orphan_sweep_workspace_roots:
        type: raw
        description: The folders under which ledger records may have workspaces removed. With none, no
          file is removed.
