---
# Written by `make generated`.
argument_specs:
  main:
    short_description: Remove the workers of a gang whose leader has ended
    description: Each variable sets the option of the same name in M(noleak.cluster.gang_teardown).
    options:
      gang_teardown_accelerator_resources:
        type: raw
        description: Further resource names or DRA drivers, or globs for them, to count as accelerators.
      gang_teardown_api_key:
        type: raw
        description: A bearer token. Also E(K8S_AUTH_API_KEY).
      gang_teardown_assume_alive:
        type: raw
        description: Kinds of owner, as C(Kind.group), that are never read and always count as alive.
      gang_teardown_ca_cert:
        type: raw
        description: The file of the certificate authority. Also E(K8S_AUTH_SSL_CA_CERT).
      gang_teardown_client_cert:
        type: raw
        description: The file of a client certificate. Also E(K8S_AUTH_CERT_FILE).
      gang_teardown_client_key:
        type: raw
        description: The file of the client certificate's key. Also E(K8S_AUTH_KEY_FILE).
      gang_teardown_cluster_name:
        type: raw
        description: The name by which owner marks refer to this cluster. Without it only C(pod:./...)
          marks are resolved.
      gang_teardown_concurrency:
        type: raw
        description: How many requests may be under way at once, from 1 to 128.
      gang_teardown_context:
        type: raw
        description: The kubeconfig's context. Also E(K8S_AUTH_CONTEXT).
      gang_teardown_exclude_namespaces:
        type: raw
        description: Namespaces to leave alone, as names or shell globs.
      gang_teardown_gang_id:
        type: raw
        description: The gang to tear down, whether or not its leader has ended, and without waiting for
          C(min_age).
      gang_teardown_gang_label:
        type: raw
        description: The label whose value is the id of a gang.
      gang_teardown_host:
        type: raw
        description: The API server's URL. Also E(K8S_AUTH_HOST).
      gang_teardown_impersonate_groups:
        type: raw
        description: The groups to act as. Also E(K8S_AUTH_IMPERSONATE_GROUPS), joined by commas.
      gang_teardown_impersonate_user:
        type: raw
        description: The user to act as. Also E(K8S_AUTH_IMPERSONATE_USER).
      gang_teardown_in_cluster:
        type: raw
        description: Use the service account of the pod that this runs in. It is never used otherwise.
      gang_teardown_kubeconfig:
        type: raw
        description: A kubeconfig's path, several paths joined by colons, or its content as a dictionary.
      gang_teardown_leader:
        type: raw
        description: A shell glob for the leader's name, where no member has the label C(noleak.cluster/role=leader).
      gang_teardown_max_findings:
        type: raw
        description: How many findings the result lists, the largest first. The summary always counts
          all of them.
      gang_teardown_max_fleet_percent:
        type: raw
        description: Cap on the share of accelerators in use, or of pods, jobs or instances, that is stopped
          on absence alone.
      gang_teardown_max_owners:
        type: raw
        description: Cap on the ended owners whose running work one task may stop. A gang of any size
          counts once.
      gang_teardown_min_age:
        type: raw
        description: How long a leak must have been one before it is acted on, by the server's clock.
      gang_teardown_namespace:
        type: raw
        description: The namespace of the gang to tear down.
      gang_teardown_namespaces:
        type: raw
        description: The namespaces to work in; all of them if left out. An empty list is an error.
      gang_teardown_no_proxy:
        type: raw
        description: Hosts, domains and networks that are reached directly, joined by commas. Also E(K8S_AUTH_NO_PROXY).
      gang_teardown_password:
        type: raw
        description: The password for basic authentication. Also E(K8S_AUTH_PASSWORD).
      gang_teardown_persist_config:
        type: raw
        description: Write an auth provider's refreshed tokens back to the kubeconfig. Also E(K8S_AUTH_PERSIST_CONFIG).
      gang_teardown_proxy:
        type: raw
        description: The URL of a proxy. Also E(K8S_AUTH_PROXY).
      gang_teardown_proxy_headers:
        type: raw
        description: Headers for the proxy. Also C(K8S_AUTH_PROXY_HEADERS_<NAME>).
      gang_teardown_reap:
        type: raw
        description: Suspect rules to act on as well.
      gang_teardown_remove_leader:
        type: raw
        description: With C(gang_id), delete the leader too. Otherwise it stays, so that Kubernetes records
          how it ended.
      gang_teardown_request_timeout:
        type: raw
        description: Time limit for one request, and for one run of a credential plugin.
      gang_teardown_skip:
        type: raw
        description: Rules to turn off.
      gang_teardown_timeout:
        type: raw
        description: Deadline for the whole task, waits and retries included.
      gang_teardown_username:
        type: raw
        description: The user for basic authentication. Also E(K8S_AUTH_USERNAME).
      gang_teardown_validate_certs:
        type: raw
        description: Whether to check the server's certificate. Also E(K8S_AUTH_VERIFY_SSL).
      gang_teardown_wait:
        type: raw
        description: Wait until the members' pods are gone. Otherwise their outcome stays V(planned).
      gang_teardown_workload_kinds:
        type: raw
        description: Further kinds of workload. One that is built in is replaced.
      gang_teardown_wrapper_namespaces:
        type: raw
        description: The namespaces in which to install the wrapper, with M(noleak.cluster.gang_wrapper).
