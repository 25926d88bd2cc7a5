"""What a dispatcher leaves beside its job: workspaces, a Jenkins agent, and the record of them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from ..._core.finding import Evidence, Leak, Subject, Suspect
from ..._core.text import printable, quoted, some
from ..._owners.status import ENDED
from .actions import Release
from .finding import Finding, Target
from .job_rules import evidence_of_end, mark_problem
from .ledger import Record
from .path_index import PathIndex
from .snapshot import Snapshot


class _BusyRecords:
    """The records whose attempts may still use what they name."""

    def __init__(self, cluster: Snapshot, records: list[Record]):
        self._cluster = cluster
        self._by_path = PathIndex((cluster.real_path(path), each.id) for each in records for path in each.workspaces)
        self._by_agent: dict[str | None, list[str]] = defaultdict(list)
        self._heirs: dict[tuple[int, str | None], list[str]] = defaultdict(list)
        for each in records:
            self._by_agent[each.agent].append(each.id)
            for name in () if each.inherits or each.id in cluster.agent_at_work else (*each.workspaces, each.agent):
                self._heirs[each.uid, name].append(each.id)

    def another_uses(self, name: str, record: Record) -> bool:
        users = chain(self._by_agent.get(name, ()), self._by_path.overlapping(self._cluster.real_path(name)))
        return any(user != record.id for user in users)

    def another_will_release(self, name: str, record: Record) -> bool:
        """Another attempt of the same user names it too, and may be forgotten without a change to this record."""
        return any(heir != record.id for heir in self._heirs.get((record.uid, name), ()))


def dispatch_left(cluster: Snapshot) -> Iterator[Finding]:
    """A record's owner has ended. What it names goes once its jobs have left the queue."""
    ended = {
        record.id: evidence
        for record in cluster.records
        if not cluster.is_elsewhere(record) and (evidence := evidence_of_end(cluster, [record.owner], record.written))
    }
    busy = [
        record
        for record in (cluster.records if ended else ())
        if record.id not in ended
        or cluster.statuses[record.owner].state != ENDED
        or cluster.attribution.jobs_of.get(record.id)
        or record.id in cluster.agent_at_work
    ]
    others = _BusyRecords(cluster, busy)
    for record in cluster.records if cluster.jobs is not None else ():
        if record.id in ended:
            yield _release(cluster, record, others, ended[record.id])


def record_unusable(cluster: Snapshot) -> Iterator[Finding]:
    """A file in the ledger is damaged or oversized, or its owner cannot be resolved. It is kept."""
    for damaged in cluster.damaged:
        yield Suspect(Target(_subject(damaged.file_name)), Evidence(damaged.fault, damaged.written))
    for record in cluster.records:
        fault = mark_problem(cluster, record.owner, record.written)
        if cluster.is_elsewhere(record) and cluster.statuses[record.owner].state == ENDED:
            fault = f"its job went to the cluster {quoted(record.cluster)}, whose queue this run does not see"
        if fault:
            yield Suspect(Target(_subject(f"{record.id}.json")), Evidence(fault, record.written))


def _release(cluster: Snapshot, record: Record, busy: _BusyRecords, evidence: Evidence) -> Finding:
    own_jobs = cluster.attribution.jobs_of.get(record.id, [])
    own_ids = {job.id for job in own_jobs}

    removable, staying, passed_on = [], [], []
    for name in (*record.workspaces, *filter(None, [record.agent])):
        state = cluster.leftovers.get((record.id, name), "was not looked at")
        if state is False:
            continue
        if name in record.spares or busy.another_will_release(name, record):
            passed_on.append(printable(name, 100))
            continue
        if state is True and name in record.incomplete:
            state = "was written with a slash at its end or an empty part, as after an unset variable"
        if state is True and (busy.another_uses(name, record) or any(name in each.text for each in cluster.damaged)):
            state = "is also named by an attempt that may be live"
        if state is True and any(job not in own_ids for job in cluster.jobs_working_in(cluster.real_path(name))):
            state = "is used by another job"
        if state is True:
            removable.append(name)
        else:
            staying.append(f"{printable(name, 100)} {state}")

    subject = _subject(f"{record.id}.json")
    after = frozenset(f"job {job.id}" for job in own_jobs)
    if passed_on:
        evidence = replace(evidence, text=f"{evidence.text}; it leaves {some(passed_on)} to another attempt")
    if staying:
        evidence = replace(evidence, text=f"{evidence.text}; the record stays, because {some(staying)}")
        if not removable:
            return Suspect(Target(subject), evidence, (record.owner,), after=after)
    if removable:
        evidence = replace(
            evidence, text=f"{evidence.text}; it names {some(printable(name, 100) for name in removable)}"
        )
    workspaces = tuple(name for name in removable if name != record.agent)
    agent = record.agent if record.agent in removable else None
    release = Release(record, workspaces, agent, drops_record=not staying)
    tenant = cluster.tenant(record.uid, own_jobs)
    # Removing files counts against the caps as stopping work does.
    target = Target(subject, release, stops=frozenset([subject.id] if removable else ()), tenant=tenant)
    parts = frozenset(f"leftover {name}" for name in removable)
    target = replace(target, parts=parts, incarnation=(record.uid, record.content))
    return Leak(target, evidence, (record.owner,), after=after, at_once=cluster.is_finalizing)


def _subject(file_name: str) -> Subject:
    return Subject("Record", "", printable(file_name, 120), printable(file_name, 300))
