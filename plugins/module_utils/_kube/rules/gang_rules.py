"""Gangs whose leader has ended, is missing or cannot run, and the gang that the operator names."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..._core.finding import Evidence, Leak, Suspect
from ..._core.text import counted
from ..._core.times import format_time, latest
from ..actions import Deactivate, Delete, Suspend
from ..model.gangs import Gang, find_gangs, gang_searches
from ..model.holders import KUEUE_WORKLOAD
from ..model.json_object import Json
from ..model.kinds import POD
from ..model.marks import KUEUE_QUEUE
from ..model.resources import Resource
from ..model.snapshot import Snapshot
from ..model.store import Read, Search, Unreadable
from ..model.strays import about_strays
from ..notice_places import notice_for
from ..rule import Finding, Need
from ..targets import deleting, reported, reporting, stopping


def leader_ended(cluster: Snapshot) -> Iterator[Finding]:
    """A member is unfinished although every leader of its gang has ended."""
    for gang in cluster.derived(find_gangs):
        if gang.ending is None:
            yield from _under_notice(cluster, gang)
            continue
        text = f"the leader of {gang.name}: {gang.ending.evidence}"
        for member in gang.workers:
            since = None if gang.ending.since is None else latest(gang.ending.since, member.joined)
            evidence = Evidence(text, since, on_absence=gang.ending.absent, owner=gang.name)
            only_waits_for_a_lost_node = member.top.terminating and not gang.pods(member)
            if member.top.ended_as or gang.is_of_a_later_run(member) or only_waits_for_a_lost_node:
                continue
            if gang.also_serves_another(member):
                obstacle: str | None = "it also has an owner outside the gang that may be alive"
            else:
                obstacle = gang.sign_of_another_leader or gang.obstacle(member)
            reads, shares = (member.top.key,), (gang.shared_reads,)
            if obstacle:
                yield Suspect(reporting(cluster, member.top), evidence, reads, advice=obstacle, shares=shares)
            else:
                yield Leak(deleting(cluster, member.top), evidence, reads, shares=shares)


def _under_notice(cluster: Snapshot, gang: Gang) -> Iterator[Finding]:
    """An ended leader is often deleted before its workers' notice runs out. That notice is the record of its end."""
    if not (gang.is_leaderless and cluster.settings.gives_notices) or gang.sign_of_another_leader:
        return
    last_joined = max(member.joined or cluster.now for member in gang.members)
    for member in (each for each in gang.members if not each.top.ended_as and gang.pods(each)):
        notice = notice_for(Delete(member.top, tuple(gang.pods(member))), cluster.settings.kinds)
        # A later member may be of a new run, whose leader is yet to be made.
        if notice is None or notice.rule != "leader_ended" or notice.is_void(cluster.now) or last_joined > notice.given:
            continue
        if not (gang.also_serves_another(member) or gang.obstacle(member)):
            text = f"the leader of {gang.name} had ended by the notice of {format_time(notice.given)}, and is gone"
            evidence = Evidence(text, member.joined, on_absence=True, owner=gang.name)
            yield Leak(deleting(cluster, member.top), evidence, (member.top.key,), shares=(gang.shared_reads,))


def leader_missing(cluster: Snapshot) -> Iterator[Finding]:
    """Members run and the gang has no leader. Some gangs never had one."""
    for gang in cluster.derived(find_gangs):
        if gang.is_leaderless:
            since = latest(*(member.joined for member in gang.members))
            evidence = Evidence(f"{gang.name} has no leader", since, on_absence=True, owner=gang.name)
            yield from _suspects(cluster, gang, evidence)


def partial_gang(cluster: Snapshot) -> Iterator[Finding]:
    """Some ranks hold accelerators while others cannot be scheduled."""
    for gang in cluster.derived(find_gangs):
        if evidence := _half_scheduled(cluster, gang):
            yield from _suspects(cluster, gang, evidence, Search(*POD, gang.namespace))


def teardown_requested(cluster: Snapshot) -> Iterator[Finding]:
    """The operator named the gang."""
    with_leader = cluster.settings.gang.remove_leader
    for gang in cluster.derived(find_gangs):
        since = gang.ending.since if gang.ending else cluster.now
        evidence = Evidence(f"it is a member of {gang.name}, which was named", since, owner=gang.name)
        for member in gang.members if with_leader else gang.workers:
            if gang.is_of_a_later_run(member):
                advice = "it was made after the leader ended, so it belongs to a later run"
                yield reported(cluster, member.top, Evidence(evidence.text, None), advice)
            else:
                obstacle = gang.obstacle(member, spare_leaders=not with_leader)
                target = reporting(cluster, member.top) if obstacle else deleting(cluster, member.top)
                reads, shares = (member.top.key,), (gang.shared_reads,)
                yield Leak(target, evidence, reads, obstacle or "", requested=True, at_once=True, shares=shares)


def teardown_warnings(cluster: Snapshot) -> Iterator[str]:
    gangs, settings = cluster.derived(find_gangs), cluster.settings.gang
    if not gangs and not cluster.unknown:
        yield f"Nothing has the label {settings.selector.text}; if the gang should exist, check gang_id and gang_label."
    for gang in gangs:
        if not gang.leaders and not settings.remove_leader:
            yield f"No member of {gang.name} has the leader's label or is named {settings.leader}, so none is spared."
    yield from about_strays(cluster, settings.label, "the gang")


def needs(cluster: Snapshot) -> Iterator[Need]:
    return map(Need, gang_searches(cluster))


def needs_for_reaping(cluster: Snapshot) -> Iterator[Need]:
    """Kueue's Workloads too, wherever a gang may be suspended."""
    yield from needs(cluster)
    suspect = (gang for gang in cluster.derived(find_gangs) if gang.is_leaderless or _half_scheduled(cluster, gang))
    for search in cluster.searches(KUEUE_WORKLOAD, within=sorted({gang.namespace for gang in suspect})):
        yield Need(search, if_allowed=True)


def _half_scheduled(cluster: Snapshot, gang: Gang) -> Evidence | None:
    pods = {pod.uid: pod for member in gang.members for pod in gang.pods(member) if not pod.terminating}.values()
    holding = [pod.created for pod in pods if pod.created and cluster.holds_devices(pod)]
    waiting = [pod.unschedulable_since for pod in pods if pod.unschedulable_since and (pod.accelerators or pod.claims)]
    if not holding or not waiting:
        return None
    text = f"{gang.name} has {counted(len(holding), 'pod')} on accelerators and {len(waiting)} unschedulable"
    return Evidence(text, max(min(holding), min(waiting)), owner=gang.name)


def _suspects(cluster: Snapshot, gang: Gang, evidence: Evidence, *reads: Read) -> Iterator[Finding]:
    """Each running member. With `reap` it is suspended, or deleted if its kind has no such switch."""
    for member in gang.members:
        top = member.top
        if top.ended_as or top.terminating or top.facts.get("suspended") or not gang.pods(member):
            continue
        suspect: Finding = Suspect(reporting(cluster, top), evidence, (top.key, *reads), shares=(gang.shared_reads,))
        if obstacle := gang.obstacle(member, spare_leaders=False):
            yield replace(suspect, advice=obstacle)
        elif patch := cluster.settings.kinds.suspension(top.key):
            yield _with_suspension(cluster, top, patch, suspect)
        elif not top.facts.get("can_suspend", True):
            yield replace(suspect, advice="a sweep cannot suspend it; stop or delete it if it is not wanted")
        else:
            yield replace(suspect, target=deleting(cluster, top))


def _with_suspension(cluster: Snapshot, job: Resource, patch: Json, suspect: Finding) -> Finding:
    search = Search(*KUEUE_WORKLOAD, job.key.namespace)
    failure = cluster.store.failure(search)
    if KUEUE_QUEUE in job.labels or not (isinstance(failure, Unreadable) and failure.forbidden):
        suspect = replace(suspect, depends_on=(*suspect.depends_on, search))
    below, pods = cluster.lineage.descendants(job), cluster.pods_going_with(job)
    workloads = [each for each in below if each.key[:2] == KUEUE_WORKLOAD and not each.facts["finished"]]
    if len(workloads) > 1:
        return replace(suspect, advice="Kueue has several Workloads for it; set spec.active to false on each")
    if workloads:
        return replace(suspect, target=stopping(cluster, Deactivate(workloads[0], pods, job=job)))
    if not job.facts["can_suspend"]:
        return replace(suspect, advice="suspending it would not free its devices; delete it if it is not wanted")
    return replace(suspect, target=stopping(cluster, Suspend(job, pods, patch)))
