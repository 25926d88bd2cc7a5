"""Pods that a kubelet refused to run. A controller can make thousands of them against one faulty node."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ..._core.finding import Evidence, Leak
from ..._core.text import counted
from ..actions import Delete
from ..model.marks import ROLE
from ..model.resources import Pod, Resource
from ..model.snapshot import Snapshot
from ..model.store import Gap
from ..rule import Finding, Need, Target


def admission_failed(cluster: Snapshot) -> Iterator[Finding]:
    """A kubelet rejected the pod. No unfinished owner counts it as a failure, and it is no owner or gang member."""
    rejected = _rejected(cluster)
    on_node = Counter(pod.node for pod in rejected)
    for pod in rejected:
        is_evidence_for_others = (
            ROLE in pod.labels or cluster.settings.gang.label in pod.labels or cluster.lineage.descendants(pod)
        )
        if not is_evidence_for_others and not _is_still_counted(pod, cluster):
            evidence = f"node {pod.node} rejected it ({pod.rejection}), {counted(on_node[pod.node], 'pod')} in all"
            yield Leak(Target(pod.subject, Delete(pod)), Evidence(evidence, pod.ended_at))


def needs(cluster: Snapshot) -> list[Need]:
    return [Need(pod.key) for pod in _rejected(cluster)]


def _rejected(cluster: Snapshot) -> list[Pod]:
    return [pod for pod in cluster.pods if pod.rejection and not pod.terminating]


def _is_still_counted(pod: Pod, cluster: Snapshot) -> bool:
    if cluster.lineage.may_have_live_marked_owner(pod, ()):
        return True
    for reference in pod.references:
        owner = cluster.lineage.resolve(reference)
        has_ended = owner is Gap.ABSENT or (isinstance(owner, Resource) and cluster.lineage.ending(owner))
        if not has_ended and not cluster.settings.kinds.never_ends(reference.key):
            return True
    return False
