---
# All that cleanup.yml reads and does, except noleak_daemonsets. See docs/privileges.md.
apiVersion: v1
kind: Namespace
metadata:
  name: noleak
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: noleak-cleanup
  namespace: noleak
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: noleak-cleanup
rules:
  # Keep marks on namespaces, and whether a pod's node is lost.
  - apiGroups: [""]
    resources: [namespaces, nodes]
    verbs: [get, list]
  # Keep marks on volumes that would be deleted with a workload.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [list]
  # So that reap replaces a crashing pod only once.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, create]
  # Pods and their owners. Add the kinds that you name in workload_kinds or links.
  - apiGroups: [""]
    resources: [pods, replicationcontrollers]
    verbs: [get, list, delete]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [get, list, delete]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get, list, delete]
  - apiGroups: [argoproj.io]
    resources: [cronworkflows, workflows]
    verbs: [get, list, delete]
  - apiGroups: [batch.paddlepaddle.org]
    resources: [paddlejobs]
    verbs: [get, list, delete]
  - apiGroups: [batch.volcano.sh]
    resources: [cronjobs, jobs]
    verbs: [get, list, delete]
  - apiGroups: [flow.volcano.sh]
    resources: [jobflows]
    verbs: [get, list, delete]
  - apiGroups: [jobset.x-k8s.io]
    resources: [jobsets]
    verbs: [get, list, delete]
  - apiGroups: [kubeflow.org]
    resources: [jaxjobs, mpijobs, notebooks, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]
    verbs: [get, list, delete]
  - apiGroups: [kubernetes.dask.org]
    resources: [daskclusters, daskjobs, daskworkergroups]
    verbs: [get, list, delete]
  - apiGroups: [leaderworkerset.x-k8s.io]
    resources: [leaderworkersets]
    verbs: [get, list, delete]
  - apiGroups: [ray.io]
    resources: [rayclusters, raycronjobs, rayjobs, rayservices]
    verbs: [get, list, delete]
  - apiGroups: [serving.knative.dev]
    resources: [configurations, revisions, services]
    verbs: [get, list, delete]
  - apiGroups: [serving.kserve.io]
    resources: [inferenceservices]
    verbs: [get, list, delete]
  - apiGroups: [sparkoperator.k8s.io]
    resources: [scheduledsparkapplications, sparkapplications]
    verbs: [get, list, delete]
  - apiGroups: [tekton.dev]
    resources: [pipelineruns, taskruns]
    verbs: [get, list, delete]
  - apiGroups: [trainer.kubeflow.org]
    resources: [trainjobs]
    verbs: [get, list, delete]
  - apiGroups: [workload.codeflare.dev]
    resources: [appwrappers]
    verbs: [get, list, delete]
  # Objects that hold quota.
  - apiGroups: [scheduling.run.ai, scheduling.volcano.sh, scheduling.x-k8s.io]
    resources: [podgroups]
    verbs: [get, list, delete]
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads]
    verbs: [get, list, delete]
  # DRA claims, which hold accelerators.
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims]
    verbs: [get, list]
  # claim_left deallocates a claim, and does not delete it.
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims/status]
    verbs: [patch]
  # Kubernetes 1.36 and later also ask for this. It counts only in a ClusterRoleBinding; see claims.yaml.
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims/binding]
    verbs: [patch]
  # claim_left removes the finalizer of a claim that somebody has deleted. The sweep passes without this.
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims]
    verbs: [patch]
  # stale_finalizer, stuck_terminating and workload_left remove a finalizer.
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads]
    verbs: [patch]
  # Suspending a gang. Only needed if reap names leader_missing or partial_gang.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [patch]
  - apiGroups: [jobset.x-k8s.io]
    resources: [jobsets]
    verbs: [patch]
  - apiGroups: [kubeflow.org]
    resources: [jaxjobs, mpijobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]
    verbs: [patch]
  - apiGroups: [ray.io]
    resources: [rayclusters, rayjobs]
    verbs: [patch]
  - apiGroups: [trainer.kubeflow.org]
    resources: [trainjobs]
    verbs: [patch]
  - apiGroups: [workload.codeflare.dev]
    resources: [appwrappers]
    verbs: [patch]
  # An Event for each action.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: noleak-cleanup
  labels:
    # To leave this binding out: kubectl apply --selector '!noleak.cluster/cluster-wide'
    noleak.cluster/cluster-wide: "true"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: noleak-cleanup
subjects:
  - kind: ServiceAccount
    name: noleak-cleanup
    namespace: noleak
