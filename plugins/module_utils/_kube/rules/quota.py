"""PodGroups and Kueue Workloads that reserve quota for work that has ended or does not run.

It is one rule under several names. The name says how much is known, and so what may be done.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ..._core.finding import Evidence, Leak, Suspect
from ..._core.text import some
from ..._core.times import format_time
from ..actions import Change, Delete, DeleteWorkload
from ..model.ending import Ending
from ..model.holders import KAI_GROUP, KUEUE_WORKLOAD, POD_GROUPS
from ..model.kinds import POD
from ..model.marks import GROUP_NAMES
from ..model.resources import Pod, Resource
from ..model.snapshot import Snapshot
from ..model.store import Gap, Search
from ..rule import Finding, Need, Target
from .work_ended import TIME_TO_REACT


class _Pods(NamedTuple):
    """What matters of some pods. With no pods, all have ended."""

    have_ended: bool
    last_end: float | None

    @classmethod
    def among(cls, resources: Iterable[Resource]) -> _Pods:
        return cls.of_all([cls(bool(each.ended_as), each.ended_at) for each in resources if isinstance(each, Pod)])

    @classmethod
    def of_all(cls, parts: Sequence[_Pods]) -> _Pods:
        ends = (part.last_end for part in parts)
        return cls(all(part.have_ended for part in parts), max(filter(None, ends), default=None))


def podgroup_left(cluster: Snapshot) -> Iterator[Finding]:
    """A PodGroup has no pods, and its owners have ended. A new group is podless too, but its owner is alive."""
    return _left(cluster, *POD_GROUPS)


def workload_left(cluster: Snapshot) -> Iterator[Finding]:
    """A Kueue Workload's owner no longer exists."""
    return _left(cluster, KUEUE_WORKLOAD)


def quota_held(cluster: Snapshot) -> Iterator[Finding]:
    """Quota is reserved with no pod, and all work that it is for has finished, cannot start or is scaled to zero."""
    for holder, work in _unused(cluster):
        if not work or (_proof(cluster, holder) and all(each.ended_as for each in work)):
            continue
        times = [holder.created, holder.facts.get("reserved_at"), *(each.ended_at for each in work)]
        times.append(_pods(cluster, holder, work).last_end)
        reasons = some(f"{each} {_why_idle(cluster, each)}" for each in work)
        evidence = Evidence(
            f"it reserves quota and has no pod, and {reasons}",
            max(filter(None, times), default=None),
            since_is_bound=not all(each.ended_at for each in work),
        )
        obstacle = _obstacle(cluster, holder, work)
        yield Suspect(
            _target(holder, None if obstacle else DeleteWorkload(holder)),
            evidence,
            (holder.key, *_searches_for_users(cluster, holder)),
            advice=obstacle or "see why Kueue has not finished it; to delete it, add quota_held to reap",
        )


def evicted_reserving(cluster: Snapshot) -> Iterator[Finding]:
    """A Kueue Workload was evicted and still reserves quota. Deleting it would stop its job."""
    for workload in cluster.objects(KUEUE_WORKLOAD):
        facts = workload.facts
        if facts["evicted"] and facts["reserving"]:
            owners = (cluster.lineage.resolve(reference) for reference in workload.references)
            pods = _pods(cluster, workload, [owner for owner in owners if isinstance(owner, Resource)])
            yield Suspect(
                _target(workload),
                Evidence(f"it was evicted ({facts['evicted']}) and still reserves quota", facts["evicted_at"]),
                depends_on=(workload.key,),
                advice="none of its pods runs; see why Kueue has not released the quota"
                if pods.have_ended
                else "see why its job's pods have not stopped",
            )


def needs_groups(cluster: Snapshot) -> list[Need]:
    return _needs(cluster, *POD_GROUPS)


def needs_workloads(cluster: Snapshot) -> list[Need]:
    return _needs(cluster, KUEUE_WORKLOAD)


def needs_users(cluster: Snapshot) -> list[Need]:
    """It lists no holders itself, so whoever skips the rules that do needs no right to read them."""
    return _needs_work(cluster, [holder for holder, _work in _unused(cluster)])


def _needs(cluster: Snapshot, *kinds: tuple[str, str]) -> list[Need]:
    left = [each for each in cluster.objects(*kinds) if cluster.lineage.ending_of_owners(each)]
    return [*map(Need, cluster.searches(*kinds)), *_needs_work(cluster, left)]


def _needs_work(cluster: Snapshot, holders: Sequence[Resource]) -> list[Need]:
    namespaces = sorted({each.key.namespace for each in holders})
    return list(map(Need, cluster.searches(*cluster.settings.kinds.workloads, within=namespaces)))


def _proof(cluster: Snapshot, holder: Resource) -> Ending | None:
    """Kueue keeps the Workload of a finished job on purpose, so for a Workload only an absence is proof."""
    ending = cluster.lineage.ending_of_owners(holder)
    return ending if ending and (ending.absent or holder.key[:2] != KUEUE_WORKLOAD) else None


def _left(cluster: Snapshot, *kinds: tuple[str, str]) -> Iterator[Finding]:
    for holder in cluster.objects(*kinds):
        if not (ending := _proof(cluster, holder)):
            continue
        # KAI makes the group anew for every pod that exists, finished or not, for as long as the pod's owner does.
        finished_pods_count = holder.key[:2] == KAI_GROUP and not ending.absent
        naming = _naming(cluster, holder)
        # Such a workload may want the holder again, so this is for quota_held.
        if any(not user.ended_as and _why_idle(cluster, user) for user in naming):
            continue
        users = (user.uid for user in naming if not user.ended_as or (finished_pods_count and isinstance(user, Pod)))
        after = frozenset({*users, *(pod.uid for pod in cluster.pods_going_with(holder))})
        evidence, reads = Evidence(ending.evidence, ending.since, ending.absent), _searches_for_users(cluster, holder)
        if ending.doubt:
            yield Suspect(_target(holder), evidence, reads, advice=ending.doubt, after=after)
        else:
            change = DeleteWorkload(holder) if holder.key[:2] == KUEUE_WORKLOAD else Delete(holder)
            yield Leak(_target(holder, change), evidence, reads, after=after)


def _unused(cluster: Snapshot) -> Iterator[tuple[Resource, list[Resource]]]:
    """Each reservation that nothing is known to use, with its owners and the unfinished workloads that name it."""
    for holder in cluster.objects(*POD_GROUPS, KUEUE_WORKLOAD):
        if not holder.facts.get("reserving") or cluster.lineage.may_have_live_marked_owner(holder, ()):
            continue
        answers = [cluster.lineage.resolve(reference) for reference in holder.references]
        if not all(each is Gap.ABSENT or (isinstance(each, Resource) and _why_idle(cluster, each)) for each in answers):
            continue
        owners = [each for each in answers if isinstance(each, Resource)]
        work = list(dict.fromkeys([*owners, *(user for user in _naming(cluster, holder) if not user.ended_as)]))
        if all(_why_idle(cluster, each) for each in work) and _pods(cluster, holder, work).have_ended:
            yield holder, work


def _why_idle(cluster: Snapshot, work: Resource) -> str:
    """Why it will make no pod. Empty if it may: it runs, is new or queued, or may be between two restarts."""
    if work.ended_as:
        is_over = cluster.lineage.ending(work) or cluster.now - (work.ended_at or math.inf) >= TIME_TO_REACT
        return f"is {work.ended_as}" if is_over else ""
    if reason := work.facts.get("cannot_start"):
        return f"cannot start ({reason})"
    return "is scaled to zero" if work.facts.get("scaled_to_zero") else ""


def _obstacle(cluster: Snapshot, holder: Resource, work: Sequence[Resource]) -> str:
    """What the operator can do, if deleting the holder is unsafe or would not last."""
    if live := next((each for each in work if not each.ended_as), None):
        if live.facts.get("cannot_start"):
            return f"correct or delete {live}"
        return f"see why its scheduler has not released the quota; if {live} is no longer needed, delete it"
    # Kueue deletes the finished pods of a group, and so their logs, when the Workload goes.
    if any(each.key[:2] == POD for each in work):
        return "if no pod will replace those that have ended, delete it"
    ending = cluster.lineage.ending_of_owners(holder)
    if ending is None:
        return "if that work will not run again, delete it"
    if ending.retention and cluster.now < ending.retention.until < math.inf:
        return f"{ending.retention.owner} keeps its resources until {format_time(ending.retention.until)}"
    return ending.doubt


def _pods(cluster: Snapshot, holder: Resource, work: Sequence[Resource]) -> _Pods:
    below = map(cluster.derived(_pods_below), (holder, *work))
    return _Pods.of_all([_Pods.among((*work, *_naming(cluster, holder))), *below])


def _pods_below(cluster: Snapshot) -> Callable[[Resource], _Pods]:
    """One workload can own many holders, so its pods are gone through once."""
    return cache(lambda top: _Pods.among(cluster.lineage.descendants(top)))


def _target(holder: Resource, change: Change | None = None) -> Target:
    return Target(holder.subject, change, quota=holder.facts.get("quota", {}))


def _searches_for_users(cluster: Snapshot, holder: Resource) -> tuple[Search, ...]:
    return tuple(Search(*kind, holder.key.namespace) for kind in cluster.settings.kinds.of_work)


def _naming(cluster: Snapshot, holder: Resource) -> Sequence[Resource]:
    return cluster.derived(_users_by_group).get((holder.key.namespace, holder.key.name), ())


def _users_by_group(cluster: Snapshot) -> dict[tuple[str, str], list[Resource]]:
    """The pods that name each group, and the workloads whose templates do."""
    users = defaultdict(list)
    for user in cluster.objects(*cluster.settings.kinds.of_work):
        for name in {name for mark in GROUP_NAMES for name in user.named_in(mark)}:
            users[user.key.namespace, name].append(user)
    return users
