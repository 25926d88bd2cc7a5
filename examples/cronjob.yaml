---
# Sweeps the cluster that it runs in. Apply rbac/acting.yaml first. To only report, apply rbac/read-only.yaml, and use
# the account noleak-audit and the playbook noleak.cluster.audit.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: noleak-cleanup
  namespace: noleak
spec:
  schedule: "*/15 * * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 300
  jobTemplate:
    spec:
      # A failed run is not repeated, because the next one starts soon.
      backoffLimit: 0
      activeDeadlineSeconds: 840
      template:
        spec:
          serviceAccountName: noleak-cleanup
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            runAsGroup: 0
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: cleanup
              # The execution environment with the collection installed; see docs/awx.md.
              image: registry.example.com/noleak:0.1.0
              # Use `args`, not `command`, so that the image's entrypoint runs. It adds the user to /etc/passwd and
              # forwards signals.
              args: [ansible-playbook, noleak.cluster.cleanup, --extra-vars, noleak_in_cluster=true]
              env:
                - {name: HOME, value: /tmp}
                # This run needs no inventory, so Ansible need not warn that there is none.
                - {name: ANSIBLE_INVENTORY_UNPARSED_WARNING, value: "false"}
                - {name: ANSIBLE_LOCALHOST_WARNING, value: "false"}
              resources:
                requests: {cpu: 250m, memory: 256Mi}
                limits: {memory: 1Gi}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
