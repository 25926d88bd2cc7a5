"""Schedulers' records that reserve quota for work that is over."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from ..._core.finding import Finding, Verdict
from ..actions import Change, Delete, DeleteWorkload
from ..model.holders import KAI_GROUP, KUEUE_WORKLOAD, POD_GROUPS
from ..model.lineage import Ending
from ..model.marks import GROUP_NAMES
from ..model.resources import Pod, Resource
from ..model.snapshot import Snapshot
from ..model.store import Search


def podgroup_left(cluster: Snapshot) -> Iterator[Finding]:
    """A PodGroup has no pods, and its owners have ended. A new group is podless too, but its owner is alive."""
    for group in cluster.objects(*POD_GROUPS):
        if not group.terminating and (ending := cluster.lineage.ending_of_owners(group)):
            yield _reservation(cluster, Delete(group), ending)


def workload_left(cluster: Snapshot) -> Iterator[Finding]:
    """A Kueue Workload's owner no longer exists."""
    for workload in cluster.objects(KUEUE_WORKLOAD):
        ending = cluster.lineage.ending_of_owners(workload)
        if ending and ending.absent:
            yield _reservation(cluster, DeleteWorkload(workload), ending)


def evicted_reserving(cluster: Snapshot) -> Iterator[Finding]:
    """A Kueue Workload was evicted and still reserves quota. Deleting it would stop its job."""
    for workload in cluster.objects(KUEUE_WORKLOAD):
        facts = workload.facts
        if facts["evicted"] and facts["reserving"]:
            yield Finding.suspect(
                workload.subject,
                None,
                evidence=f"it was evicted ({facts['evicted']}) and still reserves quota",
                since=facts["evicted_at"],
                quota=facts["quota"],
                witnesses=(workload.key,),
                detail="see why its job's pods have not stopped",
            )


def needs_groups(cluster: Snapshot) -> list[Search]:
    return _needs(cluster, *POD_GROUPS)


def needs_workloads(cluster: Snapshot) -> list[Search]:
    return _needs(cluster, KUEUE_WORKLOAD)


def _needs(cluster: Snapshot, *kinds: tuple[str, str]) -> list[Search]:
    left = sorted({each.key.namespace for each in cluster.objects(*kinds) if cluster.lineage.ending_of_owners(each)})
    return [*cluster.searches(*kinds), *cluster.searches(*cluster.settings.kinds.workloads, within=left)]


def _reservation(cluster: Snapshot, change: Change, ending: Ending) -> Finding:
    holder: Resource = change.target
    naming = cluster.derived(_users_by_group).get((holder.key.namespace, holder.key.name), ())
    # KAI makes the group anew for every pod that exists, finished or not, for as long as the pod's owner does.
    finished_pods_count = holder.key[:2] == KAI_GROUP and not ending.absent
    users = (user.uid for user in naming if not user.ended_as or (finished_pods_count and isinstance(user, Pod)))
    return Finding(
        Verdict.SUSPECT if ending.doubt else Verdict.LEAK,
        holder.subject,
        None if ending.doubt else change,
        detail=ending.doubt,
        evidence=ending.evidence,
        since=ending.since,
        on_absence=ending.absent,
        quota=holder.facts.get("quota", {}),
        after=frozenset({*users, *(pod.uid for pod in cluster.pods_going_with(holder))}),
        witnesses=tuple(Search(*kind, holder.key.namespace) for kind in cluster.settings.kinds.of_work),
    )


def _users_by_group(cluster: Snapshot) -> dict[tuple[str, str], list[Resource]]:
    """The pods that name each group, and the workloads whose templates do."""
    users = defaultdict(list)
    for user in cluster.objects(*cluster.settings.kinds.of_work):
        for name in {name for mark in GROUP_NAMES for name in user.named_in(mark)}:
            users[user.key.namespace, name].append(user)
    return users
