---
# Sweeps the cluster that it runs in. Apply rbac/acting.yaml and rbac/oversight.yaml first. To only report, apply
# rbac/read-only.yaml, and use the account noleak-audit and the playbook noleak.cluster.audit.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: noleak-data
  namespace: noleak
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 5Gi}
---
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
        metadata:
          labels: {app.kubernetes.io/name: noleak}
        spec:
          # The volume is on one node at a time, so all pods that use it share a node.
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - labelSelector:
                    matchLabels: {app.kubernetes.io/name: noleak}
                  topologyKey: kubernetes.io/hostname
          volumes:
            - name: data
              persistentVolumeClaim: {claimName: noleak-data}
          serviceAccountName: noleak-cleanup
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            runAsGroup: 0
            fsGroup: 1000
            # Otherwise each mount would open the history to the group.
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: cleanup
              # The execution environment with the collection installed; see docs/awx.md.
              image: registry.example.com/noleak:0.3.2
              # Use `args`, not `command`, so that the image's entrypoint runs. It adds the user to /etc/passwd and
              # forwards signals.
              args:
                - ansible-playbook
                - noleak.cluster.cleanup
                - --extra-vars=noleak_in_cluster=true
                - --extra-vars=noleak_notice=2h
                - --extra-vars=noleak_report_dir=/var/lib/noleak/reports
                - --extra-vars=noleak_history_dir=/var/lib/noleak/history
              volumeMounts:
                - {name: data, mountPath: /var/lib/noleak}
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
