"""The annotations and labels that the sweep reads."""

from __future__ import annotations

from ..._core.marks import KEEP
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

# Whoever writes one of these wants a keep mark. A fixed set costs nothing while annotations are read.
MISSPELT_KEEPS = frozenset(
    f"noleak{middle}{word}"
    for middle in (".cluster/", "-cluster/", ".cluster.io/", ".io/", "/", ".cluster.", ".", "-")
    for word in ("keep", "Keep", "KEEP", "keep-until", "keep_until", "keepUntil", "keep-alive")
) | {
    # A hyphen too many, or one character that is left out, doubled or swapped with the next.
    slip
    for at in range(len(KEEP))
    for slip in (
        KEEP[:at] + "-" + KEEP[at:],
        KEEP[:at] + KEEP[at + 1 :],
        KEEP[: at + 1] + KEEP[at:],
        KEEP[:at] + KEEP[at : at + 2][::-1] + KEEP[at + 2 :],
    )
}
MISSPELT_KEEPS -= {KEEP}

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

# All other annotations are dropped as they are read.
ANNOTATIONS_READ = frozenset(
    {KEEP, EXPIRES, OWNER, NOTICE, MIRROR_POD, YUNIKORN_APP, YUNIKORN_PARAMETERS, *YUNIKORN_PLACEHOLDER, *GROUP_NAMES}
)
ANNOTATIONS_READ |= {STOPPED, RECREATED_FROM, ROLE, ROLLED_BACK, *MISSPELT_KEEPS}
ANNOTATIONS_READ |= {*GITLAB_ANNOTATIONS, *JENKINS_ANNOTATIONS}
ANNOTATIONS_READ |= {KAI_FRACTION, KAI_MEMORY, KAI_DEVICES, *OTHER_CLEANERS}
ANNOTATIONS_READ |= {KUEUE_SERVING, KUEUE_RETRIABLE}
