---
# A gang of three JobSets whose leader removes the other two when it ends. See docs/gang-wrapper.md.
# Install the wrapper in the namespace first, and put in your own images and commands.
# The leader's image needs sh, sleep, date and kubectl.
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: run-42-train
  labels:
    scheduling.x-k8s.io/gang-id: run-42
spec:
  failurePolicy:
    maxRestarts: 10
  replicatedJobs:
    - name: worker
      template:
        spec:
          completionMode: Indexed
          completions: 4
          parallelism: 4
          backoffLimit: 0
          template:
            spec:
              restartPolicy: Never
              terminationGracePeriodSeconds: 300
              automountServiceAccountToken: false
              containers:
                - name: main
                  image: example.com/trainer:1.0
                  command: [python, -m, trainer]
                  resources:
                    limits:
                      nvidia.com/gpu: 8
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: run-42-roll
  labels:
    scheduling.x-k8s.io/gang-id: run-42
spec:
  failurePolicy:
    maxRestarts: 10
  replicatedJobs:
    - name: worker
      template:
        spec:
          completionMode: Indexed
          completions: 2
          parallelism: 2
          backoffLimit: 0
          template:
            spec:
              restartPolicy: Never
              terminationGracePeriodSeconds: 300
              automountServiceAccountToken: false
              containers:
                - name: main
                  image: example.com/trainer:1.0
                  command: [python, -m, rollout]
                  resources:
                    limits:
                      nvidia.com/gpu: 4
---
# The leader comes last, so that its workers already exist if it ends at once.
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: run-42-orch
  labels:
    scheduling.x-k8s.io/gang-id: run-42
    noleak.cluster/role: leader
spec:
  # This leader is never restarted. For one that is, set NOLEAK_TEARDOWN_ON to success,deletion.
  failurePolicy:
    maxRestarts: 0
  replicatedJobs:
    - name: leader
      template:
        spec:
          completions: 1
          parallelism: 1
          backoffLimit: 0
          template:
            spec:
              restartPolicy: Never
              terminationGracePeriodSeconds: 300
              serviceAccountName: noleak-gang-wrapper
              containers:
                - name: main
                  image: example.com/trainer:1.0
                  command: [/bin/sh, /noleak/noleak-gang-wrapper]
                  args: [python, -m, orchestrator]
                  env:
                    - name: NOLEAK_GANG_ID
                      value: run-42
                    # Keep this equal to terminationGracePeriodSeconds. A container cannot read that field.
                    - name: NOLEAK_GRACE_PERIOD
                      value: "300"
                    - name: NOLEAK_NAMESPACE
                      valueFrom:
                        fieldRef:
                          fieldPath: metadata.namespace
                    - name: NOLEAK_JOBSET_NAME
                      valueFrom:
                        fieldRef:
                          fieldPath: metadata.labels['jobset.sigs.k8s.io/jobset-name']
                    - name: NOLEAK_JOBSET_UID
                      valueFrom:
                        fieldRef:
                          fieldPath: metadata.labels['jobset.sigs.k8s.io/jobset-uid']
                  volumeMounts:
                    - name: noleak
                      mountPath: /noleak
                      readOnly: true
              volumes:
                - name: noleak
                  configMap:
                    name: noleak-gang-wrapper
