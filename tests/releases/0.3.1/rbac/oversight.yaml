---
# What notices, reversible stops, history and undo need besides acting.yaml. See docs/privileges.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: noleak-oversight
rules:
  # The history keeps the end of the logs of the pods that are deleted. Without this right, it goes on without them.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # A notice is an annotation on what will be stopped. Add the kinds that you name in workload_kinds.
  - apiGroups: [""]
    resources: [pods, replicationcontrollers]
    verbs: [patch]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [patch]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [patch]
  - apiGroups: [argoproj.io]
    resources: [cronworkflows, workflows]
    verbs: [patch]
  - apiGroups: [batch.paddlepaddle.org]
    resources: [paddlejobs]
    verbs: [patch]
  - apiGroups: [batch.volcano.sh]
    resources: [cronjobs, jobs]
    verbs: [patch]
  - apiGroups: [flow.volcano.sh]
    resources: [jobflows]
    verbs: [patch]
  - apiGroups: [jobset.x-k8s.io]
    resources: [jobsets]
    verbs: [patch]
  - apiGroups: [kubeflow.org]
    resources: [jaxjobs, mpijobs, notebooks, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]
    verbs: [patch]
  - apiGroups: [kubernetes.dask.org]
    resources: [daskclusters, daskjobs, daskworkergroups]
    verbs: [patch]
  - apiGroups: [leaderworkerset.x-k8s.io]
    resources: [leaderworkersets]
    verbs: [patch]
  - apiGroups: [ray.io]
    resources: [rayclusters, raycronjobs, rayjobs, rayservices]
    verbs: [patch]
  - apiGroups: [serving.knative.dev]
    resources: [configurations, revisions, services]
    verbs: [patch]
  - apiGroups: [serving.kserve.io]
    resources: [inferenceservices]
    verbs: [patch]
  - apiGroups: [sparkoperator.k8s.io]
    resources: [scheduledsparkapplications, sparkapplications]
    verbs: [patch]
  - apiGroups: [tekton.dev]
    resources: [pipelineruns, taskruns]
    verbs: [patch]
  - apiGroups: [trainer.kubeflow.org]
    resources: [trainjobs]
    verbs: [patch]
  - apiGroups: [workload.codeflare.dev]
    resources: [appwrappers]
    verbs: [patch]
  - apiGroups: [scheduling.run.ai, scheduling.volcano.sh, scheduling.x-k8s.io]
    resources: [podgroups]
    verbs: [patch]
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: noleak-oversight
  labels:
    # To leave this binding out: kubectl apply --selector '!noleak.cluster/cluster-wide'
    noleak.cluster/cluster-wide: "true"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: noleak-oversight
subjects:
  - kind: ServiceAccount
    name: noleak-cleanup
    namespace: noleak
