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
      # The next run is the retry.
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
              # Not `command`: the image's entrypoint gives the user a name and passes signals on.
              args: [ansible-playbook, noleak.cluster.cleanup, --extra-vars, noleak_in_cluster=true]
              env:
                - {name: HOME, value: /tmp}
              resources:
                requests: {cpu: 250m, memory: 256Mi}
                limits: {memory: 1Gi}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
