"""The annotations and labels that the sweep reads."""

from __future__ import annotations

from .._core.marks import KEEP

EXPIRES = "noleak.cluster/expires"
OWNER = "noleak.cluster/owner"
ROLE = "noleak.cluster/role"

REDEPLOY_FINALIZER = "noleak.cluster/redeploy"

GANG_LABEL = "scheduling.x-k8s.io/gang-id"
LEADER_PATTERN = "*-orch"

MIRROR_POD = "kubernetes.io/config.mirror"

YUNIKORN_APP = "yunikorn.apache.org/app-id"
YUNIKORN_PARAMETERS = "yunikorn.apache.org/schedulingPolicyParameters"
YUNIKORN_PLACEHOLDER = ("internal.yunikorn.apache.org/placeholder", "yunikorn.apache.org/placeholder")

# How a pod names its PodGroup or its Kueue Workload.
KUEUE_LABELS = ("kueue.x-k8s.io/pod-group-name", "kueue.x-k8s.io/prebuilt-workload-name")
GROUP_LABELS = ("scheduling.x-k8s.io/pod-group", *KUEUE_LABELS)
GROUP_ANNOTATIONS = ("scheduling.k8s.io/group-name", "scheduling.volcano.sh/group-name", "pod-group-name")

# All other annotations are dropped as they are read.
ANNOTATIONS_READ = frozenset(
    {KEEP, EXPIRES, OWNER, MIRROR_POD, YUNIKORN_APP, YUNIKORN_PARAMETERS, *YUNIKORN_PLACEHOLDER, *GROUP_ANNOTATIONS}
)
