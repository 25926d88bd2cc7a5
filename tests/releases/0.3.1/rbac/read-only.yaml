---
# All that audit.yml reads. See docs/privileges.md.
apiVersion: v1
kind: Namespace
metadata:
  name: noleak
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: noleak-audit
  namespace: noleak
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: noleak-audit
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
    verbs: [get, list]
  # Pods and their owners. Add the kinds that you name in workload_kinds or links.
  - apiGroups: [""]
    resources: [pods, replicationcontrollers]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get, list]
  - apiGroups: [argoproj.io]
    resources: [cronworkflows, workflows]
    verbs: [get, list]
  - apiGroups: [batch.paddlepaddle.org]
    resources: [paddlejobs]
    verbs: [get, list]
  - apiGroups: [batch.volcano.sh]
    resources: [cronjobs, jobs]
    verbs: [get, list]
  - apiGroups: [flow.volcano.sh]
    resources: [jobflows]
    verbs: [get, list]
  - apiGroups: [jobset.x-k8s.io]
    resources: [jobsets]
    verbs: [get, list]
  - apiGroups: [kubeflow.org]
    resources: [jaxjobs, mpijobs, notebooks, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]
    verbs: [get, list]
  - apiGroups: [kubernetes.dask.org]
    resources: [daskclusters, daskjobs, daskworkergroups]
    verbs: [get, list]
  - apiGroups: [leaderworkerset.x-k8s.io]
    resources: [leaderworkersets]
    verbs: [get, list]
  - apiGroups: [ray.io]
    resources: [rayclusters, raycronjobs, rayjobs, rayservices]
    verbs: [get, list]
  - apiGroups: [serving.knative.dev]
    resources: [configurations, revisions, services]
    verbs: [get, list]
  - apiGroups: [serving.kserve.io]
    resources: [inferenceservices]
    verbs: [get, list]
  - apiGroups: [sparkoperator.k8s.io]
    resources: [scheduledsparkapplications, sparkapplications]
    verbs: [get, list]
  - apiGroups: [tekton.dev]
    resources: [pipelineruns, taskruns]
    verbs: [get, list]
  - apiGroups: [trainer.kubeflow.org]
    resources: [trainjobs]
    verbs: [get, list]
  - apiGroups: [workload.codeflare.dev]
    resources: [appwrappers]
    verbs: [get, list]
  # Objects that hold quota.
  - apiGroups: [scheduling.run.ai, scheduling.volcano.sh, scheduling.x-k8s.io]
    resources: [podgroups]
    verbs: [get, list]
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads]
    verbs: [get, list]
  # DRA claims, which hold accelerators.
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: noleak-audit
  labels:
    # To leave this binding out: kubectl apply --selector '!noleak.cluster/cluster-wide'
    noleak.cluster/cluster-wide: "true"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: noleak-audit
subjects:
  - kind: ServiceAccount
    name: noleak-audit
    namespace: noleak
