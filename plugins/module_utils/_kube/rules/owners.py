"""Work that outlives its owners."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..._core.finding import Finding
from ..._core.text import quoted
from ..._core.times import format_time, latest, parse_time
from ..model.lineage import Abandoned, Ending
from ..model.marks import EXPIRES, OWNER
from ..model.resources import Pod, Resource
from ..model.snapshot import Snapshot
from ..model.store import Search

_MAY_BE_MEANT_TO_STAY = f"it runs a workload that may be meant to stay; if not, give that a {OWNER} mark"


def owner_finished(cluster: Snapshot) -> Iterator[Finding]:
    """A pod still runs although everything that owns it has finished."""
    for top, ending, outlived in _unretained(cluster):
        if not ending.absent and not outlived:
            yield cluster.leak_after(ending, top)


def owner_gone(cluster: Snapshot) -> Iterator[Finding]:
    """A pod still runs although an owner no longer exists, and no other is alive."""
    for top, ending, outlived in _unretained(cluster):
        # After an ordinary delete, Kubernetes is already doing this.
        is_being_collected = top.references and top.terminating and not top.is_overdue(cluster.now)
        if ending.absent and not outlived and not is_being_collected:
            yield cluster.leak_after(ending, top)


def outlived_owner(cluster: Snapshot) -> Iterator[Finding]:
    """A workload runs under a finished owner that does not run its kind. An installer's service looks like this."""
    return (_outlived(cluster, top, ending) for top, ending, outlived in _unretained(cluster) if outlived)


def owner_finalized(cluster: Snapshot) -> Iterator[Finding]:
    """The owner has declared its own end."""
    queued = (each for each in cluster.objects(*cluster.settings.kinds.suspendable) if not each.terminating)
    branches = (_judged(cluster, branch) for each in queued for branch in cluster.lineage.abandoned(each))
    for top, ending, outlived in _unretained(cluster, *branches):
        if ending.finalized:
            yield (
                _outlived(cluster, top, ending) if outlived else replace(cluster.leak_after(ending, top), at_once=True)
            )


def needs_queued_work(cluster: Snapshot) -> list[Search]:
    """It has no pods yet, and would start them after its owner's end."""
    return cluster.searches(*cluster.settings.kinds.suspendable)


def kept_by_policy(cluster: Snapshot) -> Iterator[Finding]:
    """The owner has finished, and its own policy says to keep the workers."""
    for top, ending, outlived in cluster.derived(_abandoned):
        if ending.retention and ending.retention.until > cluster.now:
            owner, until = ending.retention
            facts: dict[str, Any] = {
                "evidence": f"{ending.evidence}, and the policy of {owner} keeps its workers",
                "since": ending.since,
            }
            if outlived or ending.doubt:
                yield Finding.suspect(**cluster.reporting(top), **facts, detail=ending.doubt or _MAY_BE_MEANT_TO_STAY)
            elif until == math.inf:
                yield Finding.suspect(**cluster.stopping(top), **facts, owner=ending.owner)
            else:
                yield Finding.suspect(
                    **cluster.reporting(top), **facts, detail=f"its TTL runs until {format_time(until)}"
                )


def owner_unknown(cluster: Snapshot) -> Iterator[Finding]:
    """Running work carries a mark or a reference that this run cannot resolve."""
    for resource in cluster.active_work:
        if fault := cluster.lineage.unresolvable(resource) or _unreadable_expiry(resource):
            yield Finding.suspect(**cluster.reporting(resource), evidence=fault, since=resource.created)


def _unreadable_expiry(resource: Resource) -> str | None:
    text = resource.annotations.get(EXPIRES)
    if text is None or parse_time(text) is not None:
        return None
    return f"its {EXPIRES} mark is {quoted(text)}, which is not an RFC 3339 time such as 2030-01-31T12:00:00Z"


def _abandoned(cluster: Snapshot) -> list[Abandoned]:
    # A placeholder's owner is only the first pod of its application.
    branches = (branch for pod in cluster.active_pods for branch in cluster.lineage.abandoned(pod))
    by_top = {b.top.uid: b for b in branches if not (isinstance(b.top, Pod) and b.top.is_placeholder)}
    return [_judged(cluster, branch) for branch in by_top.values()]


def _judged(cluster: Snapshot, branch: Abandoned) -> Abandoned:
    """Deleting a finished Job's last pod would also take the service that this pod has installed."""
    top, kinds = branch.top, cluster.settings.kinds
    if branch.outlived or branch.ending.absent or OWNER in top.annotations:
        return branch
    installed = (
        each
        for each in cluster.lineage.descendants(top)
        if not each.ended_as and not any(kinds.runs(reference.key, each.key) for reference in each.references)
    )
    return branch._replace(outlived=any(OWNER not in each.annotations for each in installed))


def _outlived(cluster: Snapshot, top: Resource, ending: Ending) -> Finding:
    return Finding.suspect(
        **(cluster.reporting(top) if ending.doubt else cluster.stopping(top)),
        evidence=ending.evidence,
        since=ending.since,
        on_absence=ending.absent,
        owner=ending.owner,
        detail=ending.doubt or _MAY_BE_MEANT_TO_STAY,
    )


def _unretained(cluster: Snapshot, *more: Abandoned) -> Iterator[Abandoned]:
    for branch in (*cluster.derived(_abandoned), *more):
        ending = branch.ending
        if ending.retention is None:
            yield branch
        elif ending.retention.until <= cluster.now:
            yield branch._replace(ending=ending._replace(since=latest(ending.since, ending.retention.until)))
