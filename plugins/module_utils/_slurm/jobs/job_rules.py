"""Jobs that outlive their owners, and jobs that can never start."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from ..._core.finding import Evidence, Leak, Subject, Suspect
from ..._core.text import printable, quoted, some
from ..._core.times import latest
from ..._owners.reference import Heartbeat, Owner, Unresolvable
from ..._owners.status import ENDED, KEPT, RULES_ON_MARKS, UNRESOLVABLE
from ..model import GPU, Job
from .actions import Cancel
from .finding import Finding, Target
from .holds import environment_failed, is_held_by_a_person, launch_failed, was_requeued_too_often
from .snapshot import Snapshot
from .unreadable import describe_unreadable
from .waiting import stuck_behind
from .work import Work, family_of


def owner_finished(cluster: Snapshot) -> Iterator[Finding]:
    """A job is in the queue although every owner that it names has finished."""
    return (finding for finding in _abandoned(cluster) if not finding.evidence.on_absence)


def owner_gone(cluster: Snapshot) -> Iterator[Finding]:
    """A job is in the queue although an owner that it names no longer exists, and no other is alive."""
    return (finding for finding in _abandoned(cluster) if finding.evidence.on_absence)


def owner_finalized(cluster: Snapshot) -> Iterator[Finding]:
    """The job's owner has declared its own end."""
    return _abandoned(cluster)


def owner_unknown(cluster: Snapshot) -> Iterator[Finding]:
    """A job or its mark cannot be read or resolved, or the job was not submitted while its owner ran."""
    for work in cluster.work:
        submitted = cluster.made_at(work)
        faults = [describe_unreadable(job) for job in work.jobs if job.unreadable]
        for fault in filter(None, [*faults, *(mark_problem(cluster, owner, submitted) for owner in work.owners)]):
            target = replace(cancelling(cluster, work), action=None)
            statuses = (cluster.statuses[owner] for owner in work.owners if not isinstance(owner, Unresolvable))
            undecided = RULES_ON_MARKS if any(status.state == UNRESOLVABLE for status in statuses) else ()
            yield Suspect(target, Evidence(fault, submitted or None), work.jobs, keeps_notice_of=undecided)


def dependency_never_satisfied(cluster: Snapshot) -> Iterator[Finding]:
    """A job waits for another to end in a way that it no longer can."""

    def cancelled_before(job: Job) -> list[str]:
        return cluster.cancellations.that_stop(job) if cluster.cancelled and not is_held_by_a_person(job) else []

    text = "its dependency can never be satisfied"
    for finding in _stuck(cluster, lambda job: job.is_never_satisfied or bool(cancelled_before(job)), text):
        jobs = [each for each in finding.depends_on if isinstance(each, Job)]
        evidence = finding.evidence
        if awaited := dict.fromkeys(each for job in jobs for each in cancelled_before(job)):
            evidence = replace(evidence, text=f"{text} once job {some(awaited)} is cancelled")
        if finding.action and all(not job.is_never_satisfied and cluster.dies_with_its_dependency(job) for job in jobs):
            # It goes whatever this run decides, so the plan and the caps must show it.
            evidence = replace(evidence, text=f"{evidence.text}, and Slurm is set to cancel such a job")
            yield Leak(finding.target, evidence, finding.depends_on, at_once=True)
        else:
            yield replace(finding, evidence=evidence)


def launch_failed_held(cluster: Snapshot) -> Iterator[Finding]:
    """Slurm, and not a person, holds the job because its launch failed."""
    return _stuck(cluster, launch_failed, "its launch failed, and Slurm has held it since")


def held_by_slurm(cluster: Snapshot) -> Iterator[Finding]:
    """Slurm has given up on starting the job, for another cause than one failed launch."""
    yield from _stuck(cluster, environment_failed, "Slurm could not load its user's environment, and has held it since")
    yield from _stuck(cluster, was_requeued_too_often, "Slurm requeued it too often, and has held it since")


def dependency_stuck(cluster: Snapshot) -> Iterator[Finding]:
    """A job waits, at any distance, for one whose dependency can never be satisfied."""
    heads = stuck_behind(cluster.jobs or (), lambda condition: True)
    doomed = stuck_behind(cluster.jobs or (), lambda condition: condition.needs_success)
    for finding in _stuck(cluster, lambda job: job.id in heads, "") if heads else ():
        stuck = [job for job in finding.depends_on if isinstance(job, Job) and job.id in heads]
        head = doomed.get(stuck[0].id, heads[stuck[0].id])
        text = f"it waits behind job {family_of(head)}, whose dependency can never be satisfied"
        # Whoever keeps the head means to mend the chain, so what protects the head protects this job.
        reads = (*finding.depends_on, *dict.fromkeys(doomed[job.id] for job in stuck if job.id in doomed))
        finding = replace(finding, evidence=replace(finding.evidence, text=text), depends_on=reads)
        if all(job.id in doomed for job in stuck):
            yield finding
        else:
            advice = f"it may start once job {family_of(head)} and the jobs between them are cancelled"
            yield replace(finding, target=replace(finding.target, action=None), advice=advice)


def mark_problem(cluster: Snapshot, owner: Owner | Unresolvable, created: float) -> str | None:
    """Why the mark cannot be used to judge something that was made at `created`, if it cannot."""
    if isinstance(owner, Unresolvable):
        return f"its owner mark {owner.reason}"
    status = cluster.statuses[owner]
    if status.state == UNRESOLVABLE:
        return f"its owner mark {status.evidence}"
    when = status.why_not_covered(created)
    return f"it was made or requeued {when} {quoted(owner)}" if when else None


def evidence_of_end(cluster: Snapshot, owners: Iterable[Owner | Unresolvable], created: float) -> Evidence | None:
    """The evidence for a leak, if there are owners and all of them have ended."""
    evidence, times, absent, names = [], [], False, []
    for owner in owners:
        if (
            isinstance(owner, Unresolvable)
            or cluster.statuses[owner].state not in (ENDED, KEPT)
            or mark_problem(cluster, owner, created)
        ):
            return None
        status = cluster.statuses[owner]
        since = status.since(cluster.now, created or None)
        if isinstance(owner, Heartbeat) and not cluster.is_finalizing:
            # A new run that reuses the file gets a whole period in which to touch it.
            since = latest(since, created + cluster.heartbeat_ttl)
            if since is not None and since > cluster.now:
                return None
        evidence.append(status.evidence)
        times.append(since)
        names.append(str(owner))
        absent |= status.absent
    if not names:
        return None
    return Evidence(some(sorted(evidence)), latest(*times), on_absence=absent, owner=min(names))


def _abandoned(cluster: Snapshot) -> Iterator[Finding]:
    for work in cluster.work:
        # Earlier releases kept these, so a sweep cancels them only if `reap` names held_by_slurm.
        if not cluster.is_finalizing and any(map(environment_failed, work.jobs)):
            continue
        if evidence := evidence_of_end(cluster, work.owners, made := cluster.made_at(work)):
            if made < min(job.submitted for job in work.jobs):
                evidence = replace(evidence, text=f"{evidence.text}; the job has been requeued since")
            reads = (*work.jobs, *(owner for owner in work.owners if not isinstance(owner, Unresolvable)))
            if work.target:
                yield Leak(cancelling(cluster, work), evidence, reads, at_once=cluster.is_finalizing)
            else:
                yield Suspect(
                    cancelling(cluster, work),
                    evidence,
                    reads,
                    "its tasks cannot be named apart from those that must stay",
                )


def _stuck(cluster: Snapshot, is_stuck: Callable[[Job], bool], text: str) -> Iterator[Finding]:
    for work in cluster.work:
        if stuck := [job for job in work.jobs if "PENDING" in job.state and is_stuck(job)]:
            target, evidence = (
                cancelling(cluster, work),
                Evidence(text, latest(*(job.submitted or None for job in stuck))),
            )
            if len(stuck) == len(work.jobs):
                yield Suspect(target, evidence, work.jobs)
            else:
                yield Suspect(
                    replace(target, action=None, holdings={}), evidence, work.jobs, "other parts of it are not stuck"
                )


def cancelling(cluster: Snapshot, work: Work) -> Target:
    first = work.jobs[0]
    job_id = work.target or str(first.id)
    return Target(
        Subject("SlurmJob", first.shown_account, f"{job_id} ({printable(first.name, 60)})", job_id),
        Cancel(work.target, work.jobs) if work.target else None,
        stops=frozenset(f"job {job.id}" for job in work.jobs),
        holdings={str(job.id): {GPU: job.gpus} for job in work.jobs if job.gpus_held},
        tenant=cluster.tenant(first.uid, work.jobs),
        awaits=frozenset(f"job {awaited}" for job in work.jobs for awaited in job.waits_for),
        incarnation=(first.uid, min(job.submitted for job in work.jobs)),
    )
