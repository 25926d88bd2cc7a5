---
# Written by `make generated`.
argument_specs:
  main:
    short_description: Replace a DaemonSet with no race, no killed cleanup handler and no helper pod left
    description: Each variable sets the option of the same name in M(noleak.cluster.daemonset_redeploy).
    options:
      daemonset_redeploy_accelerator_resources:
        type: raw
        description: Further resource names or DRA drivers, or globs for them, to count as accelerators.
      daemonset_redeploy_api_key:
        type: raw
        description: A bearer token. Also E(K8S_AUTH_API_KEY).
      daemonset_redeploy_auxiliary_pods:
        type: raw
        description: Helper pods to remove once the old pods are gone. Those with a live owner are left
          alone.
      daemonset_redeploy_ca_cert:
        type: raw
        description: The file of the certificate authority. Also E(K8S_AUTH_SSL_CA_CERT).
      daemonset_redeploy_client_cert:
        type: raw
        description: The file of a client certificate. Also E(K8S_AUTH_CERT_FILE).
      daemonset_redeploy_client_key:
        type: raw
        description: The file of the client certificate's key. Also E(K8S_AUTH_KEY_FILE).
      daemonset_redeploy_cluster_name:
        type: raw
        description: The name by which owner marks refer to this cluster.
      daemonset_redeploy_concurrency:
        type: raw
        description: How many requests may be under way at once, from 1 to 128.
      daemonset_redeploy_context:
        type: raw
        description: The kubeconfig's context. Also E(K8S_AUTH_CONTEXT).
      daemonset_redeploy_definition:
        type: raw
        description: The DaemonSet, as a dictionary or as YAML or JSON text.
      daemonset_redeploy_fail_on:
        type: raw
        description: The verdicts that fail a validation.
      daemonset_redeploy_fenced_nodes:
        type: raw
        description: The exact names of nodes that you know to be powered off.
      daemonset_redeploy_grace_period:
        type: raw
        description: The least time that each old pod gets between SIGTERM and SIGKILL. A pod that asks
          for more keeps it.
      daemonset_redeploy_host:
        type: raw
        description: The API server's URL. Also E(K8S_AUTH_HOST).
      daemonset_redeploy_impersonate_groups:
        type: raw
        description: The groups to act as. Also E(K8S_AUTH_IMPERSONATE_GROUPS), joined by commas.
      daemonset_redeploy_impersonate_user:
        type: raw
        description: The user to act as. Also E(K8S_AUTH_IMPERSONATE_USER).
      daemonset_redeploy_in_cluster:
        type: raw
        description: Use the service account of the pod that this runs in. It is never used otherwise.
      daemonset_redeploy_kubeconfig:
        type: raw
        description: A kubeconfig's path, several paths joined by colons, or its content as a dictionary.
      daemonset_redeploy_mark_silent_unknown:
        type: raw
        description: After a validation, set each condition that was not reported to C(Unknown).
      daemonset_redeploy_max_findings:
        type: raw
        description: How many findings the result lists, the largest first. The summary always counts
          all of them.
      daemonset_redeploy_max_unready:
        type: raw
        description: How many nodes may be lost, or stay unready or silent, as a number or as a percentage
          such as V(5%).
      daemonset_redeploy_name:
        type: raw
        description: The name of a live DaemonSet to use as its own definition, or of one among several
          in C(src).
      daemonset_redeploy_namespace:
        type: raw
        description: Its namespace, where the definition has none.
      daemonset_redeploy_no_proxy:
        type: raw
        description: Hosts, domains and networks that are reached directly, joined by commas. Also E(K8S_AUTH_NO_PROXY).
      daemonset_redeploy_node_conditions:
        type: raw
        description: The node conditions that the validator reports. A status of C(True) is a fault.
      daemonset_redeploy_password:
        type: raw
        description: The password for basic authentication. Also E(K8S_AUTH_PASSWORD).
      daemonset_redeploy_persist_config:
        type: raw
        description: Write an auth provider's refreshed tokens back to the kubeconfig. Also E(K8S_AUTH_PERSIST_CONFIG).
      daemonset_redeploy_proxy:
        type: raw
        description: The URL of a proxy. Also E(K8S_AUTH_PROXY).
      daemonset_redeploy_proxy_headers:
        type: raw
        description: Headers for the proxy. Also C(K8S_AUTH_PROXY_HEADERS_<NAME>).
      daemonset_redeploy_request_timeout:
        type: raw
        description: Time limit for one request, and for one run of a credential plugin.
      daemonset_redeploy_results_timeout:
        type: raw
        description: How long to wait for the conditions. By default, as much of C(timeout) as leaves
          time for the removal.
      daemonset_redeploy_src:
        type: raw
        description: A YAML or JSON file with the DaemonSet, of at most 3 MiB. Other documents in it are
          ignored.
      daemonset_redeploy_state:
        type: raw
        description: V(present) creates it, or redeploys it if it differs or an earlier run was cut short.
      daemonset_redeploy_timeout:
        type: raw
        description: Deadline for the whole task, waits and retries included.
      daemonset_redeploy_username:
        type: raw
        description: The user for basic authentication. Also E(K8S_AUTH_USERNAME).
      daemonset_redeploy_validate_certs:
        type: raw
        description: Whether to check the server's certificate. Also E(K8S_AUTH_VERIFY_SSL).
      daemonset_redeploy_wait:
        type: raw
        description: Wait until the DaemonSet is ready. The removal of the old one is always awaited.
