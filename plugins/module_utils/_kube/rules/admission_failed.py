"""Pods that a kubelet refused to run. A controller can make thousands of them against one faulty node."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ..._core.finding import Finding
from ..._core.text import counted
from ..actions import Delete
from ..model.marks import ROLE
from ..model.resources import Pod, Resource
from ..model.snapshot import Snapshot
from ..model.store import Gap


def admission_failed(cluster: Snapshot) -> Iterator[Finding]:
    """A rejected pod that no unfinished owner still counts, and that is nobody's owner or leader."""
    rejected = needs(cluster)
    on_node = Counter(pod.node for pod in rejected)
    for pod in rejected:
        is_a_record = (
            ROLE in pod.labels or cluster.settings.gang.label in pod.labels or cluster.lineage.descendants(pod)
        )
        if not is_a_record and not _is_still_counted(pod, cluster):
            evidence = f"node {pod.node} rejected it ({pod.rejection}), {counted(on_node[pod.node], 'pod')} in all"
            yield Finding.leak(pod.subject, Delete(pod), evidence=evidence, since=pod.ended_at)


def needs(cluster: Snapshot) -> list[Pod]:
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
