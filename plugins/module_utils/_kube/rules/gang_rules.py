"""Gangs whose leader has ended, is missing or cannot run, and the gang that the operator names."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..._core.finding import Finding
from ..._core.text import counted
from ..._core.times import latest
from ..actions import Deactivate, Delete, Suspend
from ..model.gangs import Gang, Member, find_gangs
from ..model.gangs import needs as needs_of_gangs
from ..model.holders import KUEUE_WORKLOAD
from ..model.kinds import POD
from ..model.marks import KUEUE_QUEUE
from ..model.resources import Resource
from ..model.snapshot import Snapshot
from ..model.store import Search, Unreadable
from ..observe.observer import IfAllowed, Need


def leader_ended(cluster: Snapshot) -> Iterator[Finding]:
    """A member is unfinished although every leader of its gang has ended."""
    for gang in cluster.derived(find_gangs):
        for member in gang.workers if gang.ending else ():
            only_waits_for_a_lost_node = member.top.terminating and not gang.pods(member)
            if gang.ending and not (
                member.top.ended_as or gang.is_of_a_later_run(member) or only_waits_for_a_lost_node
            ):
                facts = _stopping(cluster, gang, member, Delete, spare_leaders=True)
                if gang.also_serves_another(member):
                    facts.update(action=None, detail="it also has an owner outside the gang that may be alive")
                verdict = Finding.leak if facts["action"] else Finding.suspect
                yield verdict(
                    **facts, evidence=f"the leader of {gang.name}: {gang.ending.evidence}", since=gang.ending.since
                )


def leader_missing(cluster: Snapshot) -> Iterator[Finding]:
    """Members run and the gang has no leader. Some gangs never had one."""
    for gang in cluster.derived(find_gangs):
        if not gang.leaders:
            since = latest(*(member.joined for member in gang.members))
            for facts in _reaping(cluster, gang):
                yield Finding.suspect(**facts, evidence=f"{gang.name} has no leader", since=since, on_absence=True)


def partial_gang(cluster: Snapshot) -> Iterator[Finding]:
    """Some ranks hold accelerators while others cannot be scheduled."""
    for gang in cluster.derived(find_gangs):
        if times := _half_scheduled(cluster, gang):
            holding, waiting = times
            evidence = (
                f"{gang.name} has {counted(len(holding), 'pod')} on accelerators and {len(waiting)} unschedulable"
            )
            for facts in _reaping(cluster, gang):
                facts["witnesses"] += (Search(*POD, gang.namespace),)
                yield Finding.suspect(**facts, evidence=evidence, since=max(min(holding), min(waiting)))


def _half_scheduled(cluster: Snapshot, gang: Gang) -> tuple[list[float], list[float]] | None:
    """Since when each pod has held accelerators, and since when each has waited for some, if the gang has both."""
    pods = {pod.uid: pod for member in gang.members for pod in gang.pods(member) if not pod.terminating}.values()
    holding = [pod.created for pod in pods if pod.created and cluster.holds_devices(pod)]
    waiting = [pod.unschedulable_since for pod in pods if pod.unschedulable_since and (pod.accelerators or pod.claims)]
    return (holding, waiting) if holding and waiting else None


def teardown_requested(cluster: Snapshot) -> Iterator[Finding]:
    """The operator named the gang."""
    with_leader = cluster.settings.gang.remove_leader
    for gang in cluster.derived(find_gangs):
        for member in gang.members if with_leader else gang.workers:
            evidence = f"it is a member of {gang.name}, which was named"
            if gang.is_of_a_later_run(member):
                detail = "it was made after the leader ended, so it belongs to a later run"
                yield Finding.suspect(**cluster.reporting(member.top), evidence=evidence, since=None, detail=detail)
            else:
                facts = _stopping(cluster, gang, member, Delete, spare_leaders=not with_leader)
                since = gang.ending.since if gang.ending else cluster.now
                yield Finding.leak(**facts, evidence=evidence, since=since, requested=True, at_once=True)


def teardown_warnings(cluster: Snapshot) -> Iterator[str]:
    gangs, settings = cluster.derived(find_gangs), cluster.settings.gang
    if not gangs and not cluster.unknown:
        yield f"Nothing has the label {settings.selector.text}; if the gang should exist, check gang_id and gang_label."
    for gang in gangs:
        if not gang.leaders and not settings.remove_leader:
            yield f"No member of {gang.name} has the leader's label or is named {settings.leader}, so none is spared."


def _reaping(cluster: Snapshot, gang: Gang) -> Iterator[dict[str, Any]]:
    for member in gang.members:
        top = member.top
        if not (top.ended_as or top.terminating or top.facts.get("suspended")) and gang.pods(member):
            change = Suspend if cluster.settings.kinds.suspension(top.key) else Delete
            facts = _stopping(cluster, gang, member, change, spare_leaders=False)
            if isinstance(facts["action"], Suspend):
                _choose_suspension(cluster, top, facts)
            yield facts


def _choose_suspension(cluster: Snapshot, job: Resource, facts: dict[str, Any]) -> None:
    search = Search(*KUEUE_WORKLOAD, job.key.namespace)
    failure = cluster.store.failure(search)
    if KUEUE_QUEUE in job.labels or not (isinstance(failure, Unreadable) and failure.forbidden):
        facts["witnesses"] += (search,)
    workloads = [
        each
        for each in cluster.lineage.descendants(job)
        if each.key[:2] == KUEUE_WORKLOAD and not each.facts["finished"]
    ]
    if len(workloads) > 1:
        facts.update(action=None, detail="Kueue has several Workloads for it; set spec.active to false on each")
    elif workloads:
        facts["action"] = Deactivate(workloads[0], facts["action"].pods, job=job)
    elif not job.facts["can_suspend"]:
        facts.update(action=None, detail="suspending it would not free its devices; delete it if it is not wanted")


def needs_for_reaping(cluster: Snapshot) -> list[Need]:
    """Kueue's Workloads too, wherever a gang may be suspended."""
    suspect = (gang for gang in cluster.derived(find_gangs) if not gang.leaders or _half_scheduled(cluster, gang))
    namespaces = sorted({gang.namespace for gang in suspect})
    return [*needs_of_gangs(cluster), *map(IfAllowed, cluster.searches(KUEUE_WORKLOAD, within=namespaces))]


def _stopping(
    cluster: Snapshot, gang: Gang, member: Member, change: type[Delete | Suspend], *, spare_leaders: bool
) -> dict[str, Any]:
    facts = cluster.stopping(member.top, change)
    facts.update(owner=gang.name, witnesses=(member.top.key, *gang.witnesses))
    if obstacle := gang.obstacle(member, spare_leaders=spare_leaders):
        facts.update(action=None, detail=obstacle)
    return facts
