"""Schedulers' records that reserve quota for work that is over."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from ..._core.finding import Finding
from ..actions import Change, Delete, DeleteWorkload
from ..holders import KUEUE_WORKLOAD, POD_GROUPS
from ..kinds import POD
from ..lineage import Ending
from ..marks import GROUP_ANNOTATIONS, GROUP_LABELS
from ..resources import Resource
from ..snapshot import Snapshot
from ..store import Search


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
    return cluster.searches(*POD_GROUPS)


def needs_workloads(cluster: Snapshot) -> list[Search]:
    return cluster.searches(KUEUE_WORKLOAD)


def _reservation(cluster: Snapshot, change: Change, ending: Ending) -> Finding:
    holder: Resource = change.target
    pods = cluster.derived(_pods_by_group).get((holder.key.namespace, holder.key.name), set())
    return Finding.leak(
        holder.subject,
        change,
        evidence=ending.evidence,
        since=ending.since,
        on_absence=ending.absent,
        quota=holder.facts.get("quota", {}),
        after=frozenset({*pods, *(pod.uid for pod in cluster.pods_going_with(holder))}),
        witnesses=(Search(*POD, holder.key.namespace),),
    )


def _pods_by_group(cluster: Snapshot) -> dict[tuple[str, str], set[str]]:
    members = defaultdict(set)
    for pod in cluster.pods:
        for name in (*map(pod.annotations.get, GROUP_ANNOTATIONS), *map(pod.labels.get, GROUP_LABELS)):
            if name and not pod.ended_as:
                members[pod.key.namespace, name].add(pod.uid)
    return members
