"""Work that outlives its owners."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

from ..._core.finding import Evidence, Suspect
from ..._core.text import quoted
from ..._core.times import format_time, latest, parse_time
from ..._owners.status import RULES_ON_MARKS, UNRESOLVABLE
from ..model.ending import Ending
from ..model.lineage import Abandoned
from ..model.marks import EXPIRES, OWNER
from ..model.resources import Pod, Resource
from ..model.snapshot import Snapshot
from ..model.strays import about_strays
from ..rule import Finding, Need
from ..targets import deleting, leak_after, reported

_MAY_BE_MEANT_TO_STAY = f"it runs a workload that may be meant to stay; if not, give that a {OWNER} mark"


def owner_finished(cluster: Snapshot) -> Iterator[Finding]:
    """A pod still runs although everything that owns it has finished."""
    for top, ending, outlived in _not_kept_by_policy(cluster):
        if not ending.absent and not outlived:
            yield leak_after(cluster, ending, top)


def owner_gone(cluster: Snapshot) -> Iterator[Finding]:
    """A pod still runs although an owner no longer exists, and no other is alive."""
    for top, ending, outlived in _not_kept_by_policy(cluster):
        # After an ordinary delete, Kubernetes is already doing this.
        is_being_collected = top.references and top.terminating and not top.is_overdue(cluster.now)
        if ending.absent and not outlived and not is_being_collected:
            yield leak_after(cluster, ending, top)


def outlived_owner(cluster: Snapshot) -> Iterator[Finding]:
    """A workload runs under a finished owner that does not run its kind. An installer's service looks like this."""
    return (_outlived(cluster, top, ending) for top, ending, outlived in _not_kept_by_policy(cluster) if outlived)


def owner_finalized(cluster: Snapshot) -> Iterator[Finding]:
    """The owner has declared its own end."""
    queued = (each for each in cluster.objects(*cluster.settings.kinds.suspendable) if not each.terminating)
    branches = (_with_what_it_installed(cluster, each) for job in queued for each in cluster.lineage.abandoned(job))
    for top, ending, outlived in _not_kept_by_policy(cluster, *branches):
        if ending.finalized and outlived:
            yield _outlived(cluster, top, ending)
        elif ending.finalized:
            yield replace(leak_after(cluster, ending, top), at_once=True)


def finalizing_warnings(cluster: Snapshot) -> Iterator[str]:
    return about_strays(cluster, OWNER, "this owner's work")


def needs_queued_work(cluster: Snapshot) -> Iterator[Need]:
    """It has no pods yet, and would start them after its owner's end."""
    return map(Need, cluster.searches(*cluster.settings.kinds.suspendable))


def kept_by_policy(cluster: Snapshot) -> Iterator[Finding]:
    """The owner has finished, and its own policy says to keep the workers."""
    for top, ending, outlived in cluster.derived(_abandoned):
        if ending.retention and ending.retention.until > cluster.now:
            owner, until = ending.retention
            text = f"{ending.evidence}, and the policy of {owner} keeps its workers"
            evidence = Evidence(text, ending.since, owner=ending.owner)
            if outlived or ending.doubt:
                yield reported(cluster, top, evidence, ending.doubt or _MAY_BE_MEANT_TO_STAY)
            elif until == math.inf:
                yield Suspect(deleting(cluster, top), evidence)
            else:
                yield reported(cluster, top, evidence, f"its TTL runs until {format_time(until)}")


def owner_unknown(cluster: Snapshot) -> Iterator[Finding]:
    """Running work has a mark or a reference that this run cannot resolve."""
    for resource in cluster.active_work:
        if fault := cluster.lineage.unresolvable(resource) or unreadable_expiry(resource):
            owner = cluster.lineage.foreign_owner(resource)
            status = owner and cluster.store.owner_statuses.get(owner)
            undecided = RULES_ON_MARKS if owner and (not status or status.state == UNRESOLVABLE) else ()
            yield replace(reported(cluster, resource, Evidence(fault, resource.created)), keeps_notice_of=undecided)


def unreadable_expiry(resource: Resource) -> str | None:
    text = resource.annotations.get(EXPIRES)
    if text is None or parse_time(text) is not None:
        return None
    if text.startswith(("0001-01-01T", "1970-01-01T")):
        return f"its {EXPIRES} mark is {quoted(text)}, which programs write for a time that was never set"
    return f"its {EXPIRES} mark is {quoted(text)}, which is not an RFC 3339 time such as 2030-01-31T12:00:00Z"


def _abandoned(cluster: Snapshot) -> list[Abandoned]:
    branches = (branch for pod in cluster.active_pods for branch in cluster.lineage.abandoned(pod))
    # A YuniKorn placeholder names only the first pod of its application as its owner, so it has a rule of its own.
    by_top = {b.top.uid: b for b in branches if not (isinstance(b.top, Pod) and b.top.is_placeholder)}
    return [_with_what_it_installed(cluster, branch) for branch in by_top.values()]


def _with_what_it_installed(cluster: Snapshot, branch: Abandoned) -> Abandoned:
    """Deleting a finished Job's last pod would also take the service that this pod has installed."""
    top, kinds = branch.top, cluster.settings.kinds
    if branch.outlived or branch.ending.absent or OWNER in top.annotations:
        return branch
    installed = (
        each
        for each in cluster.lineage.descendants(top)
        if not each.ended_as and not any(kinds.is_own_work(reference.key, each) for reference in each.references)
    )
    return branch._replace(outlived=any(OWNER not in each.annotations for each in installed))


def _outlived(cluster: Snapshot, top: Resource, ending: Ending) -> Finding:
    if ending.doubt:
        return reported(cluster, top, ending.as_evidence(), ending.doubt)
    return Suspect(deleting(cluster, top), ending.as_evidence(), advice=_MAY_BE_MEANT_TO_STAY)


def _not_kept_by_policy(cluster: Snapshot, *more: Abandoned) -> Iterator[Abandoned]:
    """Where an owner kept its workers for a time, they are wasted only from the end of that time."""
    for branch in (*cluster.derived(_abandoned), *more):
        ending = branch.ending
        if ending.retention is None:
            yield branch
        elif ending.retention.until <= cluster.now:
            yield branch._replace(ending=ending._replace(since=latest(ending.since, ending.retention.until)))
