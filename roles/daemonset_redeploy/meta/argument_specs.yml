---
# Written by `make generated`.
argument_specs:
  main:
    short_description: Replace a DaemonSet safely, and leave no old pod or helper pod behind
    description: Each variable sets the option of the same name in M(noleak.cluster.daemonset_redeploy).
    options:
      daemonset_redeploy_accelerator_resources:
        type: raw
        description:
          - More resource names or DRA drivers to count as accelerators, as names or shell globs.
          - The value is a list.
      daemonset_redeploy_api_key:
        type: str
        description:
          - A bearer token. You can also set E(K8S_AUTH_API_KEY).
      daemonset_redeploy_auxiliary_pods:
        type: raw
        description:
          - Helper pods to remove after the old pods are gone. A pod whose owner is alive is not removed.
          - Each entry needs a C(label_selector), a C(name_pattern) or both.
          - The value is a list.
      daemonset_redeploy_ca_cert:
        type: path
        description:
          - The file of the certificate authority. You can also set E(K8S_AUTH_SSL_CA_CERT).
      daemonset_redeploy_client_cert:
        type: path
        description:
          - The file of a client certificate. You can also set E(K8S_AUTH_CERT_FILE).
      daemonset_redeploy_client_key:
        type: path
        description:
          - The file of the client certificate's key. You can also set E(K8S_AUTH_KEY_FILE).
      daemonset_redeploy_cluster_name:
        type: str
        description:
          - The name that owner marks use for this cluster.
      daemonset_redeploy_concurrency:
        type: raw
        description:
          - The most requests that the task sends at the same time, from 1 to 128.
          - The value is a whole number.
          - The default is C(16).
      daemonset_redeploy_context:
        type: str
        description:
          - The context to use from the kubeconfig. You can also set E(K8S_AUTH_CONTEXT).
      daemonset_redeploy_definition:
        type: raw
        description:
          - The DaemonSet, as a dictionary or as YAML or JSON text.
      daemonset_redeploy_fail_on:
        type: raw
        description:
          - Which results fail a validation. A V(faulty) node has reported a fault.
          - A V(silent) node has not reported every condition.
          - The value is a list.
          - The choices are V(faulty), V(silent).
          - The default is C([faulty, silent]).
      daemonset_redeploy_fenced_nodes:
        type: raw
        description:
          - The exact names of nodes that you know to be powered off.
          - The task may force the deletion of a pod on such a node, but only if the node is not Ready.
          - The value is a list.
      daemonset_redeploy_grace_period:
        type: raw
        description:
          - The minimum time that each old pod gets between SIGTERM and SIGKILL. A pod whose own grace
            period is longer gets that longer time.
          - Both times must be shorter than C(timeout).
          - The default is C(30).
      daemonset_redeploy_history_dir:
        type: path
        description:
          - A folder in which each change is written down before it is made. If that fails, the change
            is not made.
          - An entry has the evidence, the manifests of what is deleted, and the last lines of its pods'
            logs.
          - The folder is on the machine that runs the module, which for Slurm is the head node. Only
            this user can read it.
          - Check mode writes nothing. Without this option, no history is kept.
      daemonset_redeploy_history_retention:
        type: raw
        description:
          - Entries that are older than this duration are removed from C(history_dir).
          - The default is C(30d).
      daemonset_redeploy_host:
        type: str
        description:
          - The API server's URL. You can also set E(K8S_AUTH_HOST).
      daemonset_redeploy_impersonate_groups:
        type: raw
        description:
          - The groups to act as. You can also set E(K8S_AUTH_IMPERSONATE_GROUPS), joined by commas.
          - The value is a list.
      daemonset_redeploy_impersonate_user:
        type: str
        description:
          - The user to act as. You can also set E(K8S_AUTH_IMPERSONATE_USER).
      daemonset_redeploy_in_cluster:
        type: raw
        description:
          - Log in with the service account of the pod that the task runs in.
          - The task never uses that account unless you set this.
          - The value is V(true) or V(false).
          - The default is C(false).
      daemonset_redeploy_kubeconfig:
        type: raw
        description:
          - The path of a kubeconfig file, several paths joined by colons, or the content as a dictionary.
          - Defaults to E(K8S_AUTH_KUBECONFIG), then E(KUBECONFIG), then C(~/.kube/config).
          - If you set this, C(context) or C(in_cluster), the task ignores the C(K8S_AUTH_*) environment
            variables for the host, the user and the certificates.
      daemonset_redeploy_mark_silent_unknown:
        type: raw
        description:
          - After a validation, set the status C(Unknown) on each condition that a node did not report.
          - The value is V(true) or V(false).
          - The default is C(false).
      daemonset_redeploy_max_findings:
        type: raw
        description:
          - The most findings that the result lists. Those with the most accelerators come first.
          - The summary always counts all findings.
          - The value is a whole number.
          - The default is C(500).
      daemonset_redeploy_max_unready:
        type: raw
        description:
          - How many nodes may be lost, have no ready pod, or report no result. Give a number, or a percentage
            such as V(5%).
          - The task deletes the pods on lost nodes, but does not wait for them. If more nodes than this
            are lost, it changes nothing.
          - The default is C(0).
      daemonset_redeploy_name:
        type: str
        description:
          - The name of the DaemonSet. If C(src) has several DaemonSets, this chooses one.
          - Without C(definition) or C(src), the task takes the definition from the DaemonSet in the cluster.
      daemonset_redeploy_namespace:
        type: str
        description:
          - The namespace of the DaemonSet, if the definition has none.
          - With C(definition) or C(src), the default is the namespace of the kubeconfig's context, if
            it has one.
      daemonset_redeploy_no_proxy:
        type: str
        description:
          - The hosts, domains and networks to reach without the proxy, joined by commas.
          - You can also set E(K8S_AUTH_NO_PROXY).
      daemonset_redeploy_node_conditions:
        type: raw
        description:
          - The node conditions that the DaemonSet's pods report, for C(state=validated).
          - A condition with the status C(True) means that the node has a fault.
          - The value is a list.
      daemonset_redeploy_password:
        type: str
        description:
          - The password for basic authentication. You can also set E(K8S_AUTH_PASSWORD).
      daemonset_redeploy_persist_config:
        type: raw
        description:
          - When an auth provider refreshes its tokens, save them in the kubeconfig.
          - You can also set E(K8S_AUTH_PERSIST_CONFIG).
          - The value is V(true) or V(false).
      daemonset_redeploy_proxy:
        type: str
        description:
          - The URL of a proxy. You can also set E(K8S_AUTH_PROXY).
          - Defaults to the kubeconfig's C(proxy-url), then to E(HTTPS_PROXY).
      daemonset_redeploy_proxy_headers:
        type: raw
        description:
          - Headers for the proxy. You can also set C(K8S_AUTH_PROXY_HEADERS_<NAME>).
          - The value is a dictionary.
      daemonset_redeploy_request_timeout:
        type: raw
        description:
          - The time limit for one request, and for one run of a credential plugin.
          - The default is C(60s).
      daemonset_redeploy_results_timeout:
        type: raw
        description:
          - How long to wait for the C(node_conditions).
          - By default the task waits as long as it can and still has time to remove the DaemonSet within
            C(timeout).
      daemonset_redeploy_src:
        type: path
        description:
          - A YAML or JSON file with the DaemonSet, of at most 3 MiB. Other documents in it are ignored.
          - The file is read on the host where the module runs. On the controller, a relative path is
            searched in Ansible's usual places for files.
      daemonset_redeploy_state:
        type: str
        description:
          - V(present) creates the DaemonSet if it is missing. It redeploys it if it differs from the
            definition, or if an earlier run was interrupted.
          - V(redeployed) always redeploys it.
          - V(validated) deploys it, waits until its pods have reported the C(node_conditions), and removes
            it again.
          - V(absent) removes it.
          - The choices are V(present), V(redeployed), V(validated), V(absent).
          - The default is C(present).
      daemonset_redeploy_timeout:
        type: raw
        description:
          - The time limit for the whole task, including all waits and retries.
          - Write a duration as V(90) (seconds), V(90s), V(5m), V(1h30m) or V(2d). The most is V(100000d).
          - A sweep does not wait for a change that cannot finish in this time, such as a pod with a longer
            grace period. That finding is C(under_way). It does not fail the task, and its devices do
            not count as freed yet.
          - The task does wait for what you name, such as a gang, a DaemonSet or an owner to finalize.
            It fails if that is not finished in time.
          - The default is C(10m).
      daemonset_redeploy_username:
        type: str
        description:
          - The user for basic authentication. You can also set E(K8S_AUTH_USERNAME).
      daemonset_redeploy_validate_certs:
        type: raw
        description:
          - Whether to check the server's certificate. You can also set E(K8S_AUTH_VERIFY_SSL).
          - The value is V(true) or V(false).
      daemonset_redeploy_wait:
        type: raw
        description:
          - Wait until the new DaemonSet is ready. The task always waits until the old one is gone.
          - The value is V(true) or V(false).
          - The default is C(true).
      daemonset_redeploy_workload_kinds:
        type: raw
        description:
          - More kinds of workload for the task to understand. An entry for a built-in kind replaces the
            built-in one.
          - Each expression is written in JMESPath, and is evaluated on the workload object. It may have
            up to 50000 characters, and chain or nest up to 200 terms.
          - The value is a list.
