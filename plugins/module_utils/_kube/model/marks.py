"""The annotations and labels that the sweep reads."""

from __future__ import annotations

from functools import lru_cache

from ..._core.marks import KEEP
from ..._core.slips import mark_meant_by
from ..._owners.gitlab_labels import GITLAB_ANNOTATIONS
from ..._owners.jenkins_labels import JENKINS_ANNOTATIONS

EXPIRES = "noleak.cluster/expires"
OWNER = "noleak.cluster/owner"
NOTICE = "noleak.cluster/notice"
ROLE = "noleak.cluster/role"
# What a sweep has switched off, and the value that it had before.
STOPPED = "noleak.cluster/stopped"
# On what `undo` has created: the UID of the object that was deleted.
RECREATED_FROM = "noleak.cluster/recreated-from"

REDEPLOY_FINALIZER = "noleak.cluster/redeploy"

# Velero puts this label on all that it restores. The new objects have new UIDs, and their marks name the old ones.
RESTORED = "velero.io/restore-name"

# Kubernetes puts this on a Deployment's ReplicaSet when the Deployment goes back to it.
ROLLED_BACK = "deployment.kubernetes.io/revision-history"

MIRROR_POD = "kubernetes.io/config.mirror"

YUNIKORN_APP = "yunikorn.apache.org/app-id"
YUNIKORN_PARAMETERS = "yunikorn.apache.org/schedulingPolicyParameters"
YUNIKORN_PLACEHOLDER = ("internal.yunikorn.apache.org/placeholder", "yunikorn.apache.org/placeholder")

KUEUE_QUEUE = "kueue.x-k8s.io/queue-name"
# How a pod names its Kueue Workload: as labels, and from Kueue 0.18 as annotations.
KUEUE_NAMES = ("kueue.x-k8s.io/pod-group-name", "kueue.x-k8s.io/prebuilt-workload-name")
# The pods of a serving group never count as done. A pod that is not retriable ends its group.
KUEUE_SERVING = "kueue.x-k8s.io/pod-group-serving"
KUEUE_RETRIABLE = "kueue.x-k8s.io/retriable-in-group"
# How a pod names its PodGroup or its Workload.
GROUP_NAMES = (
    "scheduling.x-k8s.io/pod-group",
    "scheduling.k8s.io/group-name",
    "scheduling.volcano.sh/group-name",
    "pod-group-name",
    *KUEUE_NAMES,
)

# How a pod asks the KAI scheduler for a part of a GPU, and for that part of how many GPUs.
KAI_FRACTION = "gpu-fraction"
KAI_MEMORY = "gpu-memory"
KAI_DEVICES = "gpu-fraction-num-devices"

# When GitLab's Pod Cleanup and kube-janitor would delete an object.
GITLAB_TTL = "pod-cleanup.gitlab.com/ttl"
JANITOR_TTL = "janitor/ttl"
JANITOR_EXPIRES = "janitor/expires"
OTHER_CLEANERS = frozenset({GITLAB_TTL, JANITOR_TTL, JANITOR_EXPIRES})

_READ = frozenset(
    {KEEP, EXPIRES, OWNER, NOTICE, MIRROR_POD, YUNIKORN_APP, YUNIKORN_PARAMETERS, *YUNIKORN_PLACEHOLDER, *GROUP_NAMES}
)
_READ |= {STOPPED, RECREATED_FROM, ROLE, ROLLED_BACK}
_READ |= {*GITLAB_ANNOTATIONS, *JENKINS_ANNOTATIONS}
_READ |= {KAI_FRACTION, KAI_MEMORY, KAI_DEVICES, *OTHER_CLEANERS}
_READ |= {KUEUE_SERVING, KUEUE_RETRIABLE}


@lru_cache(maxsize=256)
def annotations_to_read(*names: str) -> list[str]:
    """All others are dropped as an object is read. The pods of one workload have the same names."""
    return [name for name in names if name in _READ or mark_meant_by(name) in ("keep", "role")]
