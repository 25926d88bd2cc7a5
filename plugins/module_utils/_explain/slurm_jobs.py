"""Finds and describes a Slurm job. For a node, it only says which findings are about the jobs on it."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from .._ansible import slurm
from .._ansible.task import Task
from .._core.finding import AnyFinding, Subject
from .._core.text import some
from .._owners.judge import Judge
from .._owners.reference import Unresolvable
from .._owners.status import UNKNOWN
from .._slurm.client.listings import read_jobs
from .._slurm.hostlist import names_in
from .._slurm.jobs.holds import is_held_by_a_person
from .._slurm.jobs.ledger import Ledger, Record
from .._slurm.jobs.snapshot import Snapshot
from .._slurm.jobs.system import Jobs
from .._slurm.jobs.work import family_of, job_name, owners_in, task_numbers
from .._slurm.jobs.workspaces import Workspaces
from .._slurm.marks import comment_command, keep_command, with_marks
from .._slurm.model import Job
from .._slurm.partitions import parse_partitions
from .description import BELOW, ITSELF, Description, Lookup, OwnerState, Step, about_owners, owner_in_another_system
from .question import JOB_ID, Question
from .slurm_facts import as_part, gpus_of, marks_in, state_of, unkeep_steps


def look_up(task: Task, question: Question) -> Lookup:
    options, commands = task.options, slurm.connect(task)
    listed, job_id = read_jobs(commands, with_ended=True), JOB_ID.fullmatch(question.name)
    if not job_id:
        if on_node := [job for job in listed if not job.has_freed_its_nodes and question.name in names_in(job.nodes)]:
            subject = Subject("Node", "", question.name, f"node/{question.name}")
            return Lookup([Description(subject, partial(_relation_to_node, _stop_ids(on_node)))])
        return Lookup(near_matches=[job_name(job) for job in listed if job.name == question.name][:5])
    workspaces, judge = Workspaces(options["workspace_roots"], task.deadline), Judge(options, task.deadline)
    partitions = parse_partitions(options["partitions"])
    cluster = Jobs(commands, Ledger(options["ledger_dir"]), workspaces, judge, partitions).observe()
    jobs = [job for job in listed if _has_id(job, int(job_id[1]), job_id[2], int(job_id[3] or 0))]
    records = [
        record
        for record in cluster.records
        if (record.job_id == int(job_id[1]) and not cluster.is_elsewhere(record) and (jobs or not job_id[2]))
        or any(job.id == each.id for each in cluster.attribution.jobs_of.get(record.id, ()) for job in jobs)
    ]
    if jobs or records:
        return Lookup([_describe(cluster, question.name, jobs, records)])
    ids = {str(family_of(job)) for job in listed}
    near = [job_id[1]] if job_id[1] in ids else question.closest(Question("", "", each) for each in ids)
    return Lookup(near_matches=near, problems=["Slurm forgets a job some minutes after its end; sacct may know it."])


def _has_id(job: Job, number: int, separator: str | None, index: int) -> bool:
    if separator == "+":
        return job.het_id == number and job.id == number + index
    if separator == "_":
        return job.array_id == number and index in task_numbers(job)
    return number in (job.id, family_of(job))


def _stop_ids(jobs: Iterable[Job]) -> set[str]:
    return {f"job {job.id}" for job in jobs}


def _relation_to_node(jobs: set[str], finding: AnyFinding) -> str | None:
    return None if jobs.isdisjoint(finding.target.stops) else BELOW


def _relation(jobs: set[str], records: set[str], finding: AnyFinding) -> str | None:
    if finding.subject.kind != "SlurmJob":
        return BELOW if finding.subject.id in records else None
    if jobs.isdisjoint(finding.target.stops):
        return None
    return ITSELF if jobs <= finding.target.stops else BELOW


def _describe(cluster: Snapshot, name: str, jobs: Sequence[Job], records: Sequence[Record]) -> Description:
    queued = [job for job in jobs if not job.has_left]
    first = next(iter([*queued, *jobs]), None)
    about = Description(
        Subject("SlurmJob", first.account or first.user, f"{name} ({first.name})", name)
        if first
        else Subject("SlurmJob", "", name, name),
        partial(_relation, _stop_ids(queued), {f"{record.id}.json" for record in records}),
        some(dict.fromkeys(state_of(job) for job in jobs)) or "no longer in the queue; the ledger has a record of it",
        list(dict.fromkeys(_owners(cluster, queued, records))) or _former_owners(() if queued else jobs),
        list(dict.fromkeys(mark for job in jobs for mark in marks_in(job.comment, f"job {family_of(job)}"))),
        gpus_of(jobs),
        [as_part(job) for job in jobs] if len(jobs) > 1 else (),
        holdings={str(job.id) for job in queued},
        unkeep=lambda finding: _unkeep(cluster, finding),
    )
    if not queued:
        about.reasons.append("It has finished, and holds no devices.")
        return about
    about.keep_command = keep_command(f"JobId={name}", queued[0].comment)
    if cluster.partitions is not None and not all(map(cluster.is_in_partitions, queued)):
        own = {partition for job in queued for partition in job.partition.split(",")}
        about.into_scope["partitions"] = sorted(cluster.partitions | own)
        about.reasons.append(f"It is out of scope: partitions has only {some(sorted(cluster.partitions), 10)}.")
        about.steps.append(Step("These settings bring it into scope.", options=about.into_scope))
    if any(map(is_held_by_a_person, queued)):
        about.reasons.append("A person holds it.")
    elif all("PENDING" in job.state for job in queued):
        about.reasons.append("It is queued, and holds no devices yet.")
    about.reasons += about_owners(about.owners)
    if not about.owners and cluster.jobs is not None:
        about.reasons.append("It has no owner, and that does not prove a leak.")
        command = comment_command(f"JobId={name}", with_marks(queued[0].comment, "noleak-owner=OWNER"))
        about.steps.append(Step("To have it cancelled when its owner ends, name that (docs/dispatch.md).", command))
    return about


def _owners(cluster: Snapshot, jobs: Sequence[Job], records: Sequence[Record]) -> Iterator[OwnerState]:
    ids = {job.id for job in jobs}
    own = (work for work in cluster.work if any(job.id in ids for job in work.jobs))
    made = {owner: float(cluster.made_at(work)) for work in own for owner in work.owners}
    for owner in sorted({*made, *(() if jobs else (record.owner for record in records))}, key=str):
        if isinstance(owner, Unresolvable):
            yield OwnerState("mark", UNKNOWN, owner.reason)
        else:
            yield owner_in_another_system(str(owner), cluster.statuses[owner], made.get(owner))


def _former_owners(jobs: Sequence[Job]) -> list[OwnerState]:
    named = {owner for job in jobs for owner in owners_in(job.comment)}
    return [
        OwnerState("mark", UNKNOWN, owner.reason)
        if isinstance(owner, Unresolvable)
        else OwnerState(str(owner), UNKNOWN, "was not looked up, because the job has finished")
        for owner in sorted(named, key=str)
    ]


def _unkeep(cluster: Snapshot, finding: AnyFinding) -> Iterator[Step]:
    for job in (each for each in finding.depends_on if isinstance(each, Job)):
        yield from unkeep_steps(f"JobId={job_name(job)}", job.comment, f"job {job_name(job)}", cluster.now)
        if is_held_by_a_person(job):
            command = shlex.join(["scontrol", "release", job_name(job)])
            yield Step("To stop keeping it, end the hold on it. It may then start before the next cleanup.", command)
