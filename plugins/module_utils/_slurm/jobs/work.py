"""Slurm's jobs, grouped into the pieces that can be cancelled without touching any other."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..._owners.reference import Owner, Unresolvable, parse_owner
from ..marks import as_words, has_keep_mark, spans_of
from ..model import Job
from .holds import is_held_by_a_person
from .ledger import Record

_OWNER = re.compile(r"(?<![\w-])noleak-owner=(\S*)")
# What follows the name of a misspelt mark. That may be a member of JSON, lack the equals sign, or have more words.
_OWNERS_VALUE = re.compile(
    r'=(\S*)|"?\s*[=:]\s*"?([^\s"]*)|[^a-z]{0,4}([a-z]+:[^\s"]+)|[^\s=:]{1,30}\s*[=:]\s*"?([a-z]+:[^\s"]+)'
)
_ATTEMPT = re.compile(r"(?<![\w-])noleak-attempt=([A-Za-z0-9_-]+)")
_TASKS = re.compile(r"([0-9][0-9,:-]*)(?:%[0-9]+)?")
_STEPPED = re.compile(r"([0-9]+)-([0-9]+):([1-9][0-9]*)")
_RANGE = re.compile(r"([0-9]{1,7})(?:-([0-9]{1,7})(?::([1-9][0-9]*))?)?")
# Linux takes at most 128 KiB in one argument.
_LONGEST_TARGET = 100_000
# Submit times have whole seconds, and the ledger may be on another machine's disk.
_CLOCK_SLACK = 5


class Work(NamedTuple):
    # What scancel would be given; None if that cannot be said exactly.
    target: str | None
    jobs: tuple[Job, ...]
    owners: frozenset[Owner | Unresolvable]


def family_of(job: Job) -> int:
    """The id that sbatch printed."""
    return job.array_id or job.het_id or job.id


def job_name(job: Job) -> str:
    """As scontrol takes it. The id of an array's pending tasks would stand for the whole array."""
    tasks = job.array_tasks.partition("%")[0]
    if not (job.array_id and tasks):
        return str(job.id)
    return f"{job.array_id}_{tasks}" if tasks.isdigit() else f"{job.array_id}_[{tasks}]"


def task_numbers(job: Job) -> list[int]:
    return numbers_in(job.array_tasks)


def numbers_in(array_tasks: str) -> list[int]:
    """Empty unless all are known. Slurm cuts a long list short."""
    tasks = _TASKS.fullmatch(array_tasks)
    ranges = _RANGE.findall(tasks[1]) if tasks else []
    return [task for first, last, step in ranges for task in range(int(first), int(last or first) + 1, int(step or 1))]


class Attribution:
    """Which ledger records name which jobs. A record can name only jobs of the user who owns it."""

    def __init__(self, jobs: Sequence[Job], records: Sequence[Record]):
        by_id = {(record.uid, record.id): record for record in records}
        by_job = defaultdict(list)
        for record in records:
            by_job[record.uid, record.job_id].append(record)
        self.owners_of: dict[int, set[Owner]] = defaultdict(set)
        self.jobs_of: dict[str, list[Job]] = defaultdict(list)
        # By job id, of requeued jobs.
        self.first_submitted = {job.id: job.first_submitted for job in jobs if job.first_submitted}
        for job in jobs if records else ():
            by_word = [by_id[key] for word in _ATTEMPT.findall(job.comment) if (key := (job.uid, word)) in by_id]
            for record in {*by_word, *by_job.get((job.uid, family_of(job)), ()), *by_job.get((job.uid, job.id), ())}:
                # A job that may have been requeued is not cancelled, but may still use the workspace.
                self.jobs_of[record.id].append(job)
                if record in by_word or _was_submitted_at(job, record.submitted):
                    self.owners_of[job.id].add(record.owner)
                # A job that was submitted again with the same comment has another id.
                if job.restarts and record in by_word and record.job_id == family_of(job) and record.submitted:
                    self.first_submitted.setdefault(job.id, record.submitted)
            # Replacing the comment with noleak-keep erases the attempt's id. So any earlier record of this user
            # that has no job id may be this job's.
            if has_keep_mark(job.comment) and not _ATTEMPT.search(job.comment):
                for record in by_job.get((job.uid, None), ()):
                    if record.written - _CLOCK_SLACK <= job.submitted:
                        self.jobs_of[record.id].append(job)


def _was_submitted_at(job: Job, moment: int | None) -> bool:
    is_first = moment and job.first_submitted and abs(job.first_submitted - moment) <= _CLOCK_SLACK
    return moment == job.submitted or bool(is_first)


def owners_in(comment: str, recorded: Iterable[Owner] = ()) -> frozenset[Owner | Unresolvable]:
    """A misspelt mark counts only beside another owner, so it can keep a job and never makes one a leak."""
    words = as_words(comment)
    owners = frozenset({*map(parse_owner, _OWNER.findall(words)), *recorded})
    if not owners:
        return owners
    ends = {
        *(end for _start, end in spans_of("owner", words)),
        *(it.end() for it in re.finditer("noleak-owner", words)),
    }
    values = filter(None, (_OWNERS_VALUE.match(words, end) for end in ends))
    return owners.union(parse_owner("".join(value.groups(""))) for value in values)


def group(jobs: Sequence[Job], attribution: Attribution) -> Iterator[Work]:
    families = defaultdict(list)
    for job in jobs:
        families[family_of(job)].append(job)
    for family, members in families.items():
        owners = [owners_in(job.comment, attribution.owners_of.get(job.id, ())) for job in members]
        is_uniform = len({(o, j.comment, is_held_by_a_person(j), j.partition) for o, j in zip(owners, members)}) == 1
        # The components of a heterogeneous job run as one, and sbatch marks only the first.
        if is_uniform or not members[0].array_id:
            yield Work(str(family), tuple(members), frozenset().union(*owners))
            continue
        # The job id of an array's pending tasks would cancel its running tasks too.
        for job, its_owners in zip(members, owners):
            tasks = _TASKS.fullmatch(job.array_tasks)
            numbers = _STEPPED.sub(_without_step, tasks[1]) if tasks else ""
            target = f"{family}_{numbers}" if numbers.isdigit() else f"{family}_[{numbers}]"
            yield Work(target if 0 < len(numbers) < _LONGEST_TARGET else None, (job,), its_owners)


def by_task(work: Work) -> Iterator[Work]:
    if not work.jobs[0].array_id:
        yield work
        return
    for job in work.jobs:
        yield Work(job_name(job) if job.array_tasks.isdigit() else None, (job,), work.owners)


def _without_step(stepped: re.Match[str]) -> str:
    """Slurm prints 1-5:2, and scancel does not take it."""
    first, last, step = map(int, stepped.groups())
    return ",".join(map(str, range(first, last + 1, step)[:_LONGEST_TARGET]))
