"""Words for Slurm's jobs and comments, which the descriptions of jobs and of nodes share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from .._slurm.jobs.work import job_name
from .._slurm.marks import as_words, comment_command, has_keep_mark, kept_by, without_keep_marks, words_of
from .._slurm.model import GPU, Job
from .description import Mark, Part, Step


def state_of(job: Job) -> str:
    state = "+".join(sorted(job.state))
    if "PENDING" in job.state:
        return f"{state} ({job.reason})" if job.reason not in ("", "None") else state
    return f"{state} on {job.nodes}" if job.nodes and not job.has_freed_its_nodes else state


def gpus_of(jobs: Iterable[Job]) -> dict[str, int]:
    count = sum(job.gpus for job in jobs if "PENDING" not in job.state and not job.has_freed_its_nodes)
    return {GPU: count} if count else {}


def as_part(job: Job) -> Part:
    return Part(f"SlurmJob {job_name(job)} ({job.name})", state_of(job), gpus_of([job]))


def marks_in(comment: str, holder: str) -> Iterator[Mark]:
    for word in words_of(as_words(comment)):
        if word.startswith("noleak-") or has_keep_mark(word):
            name, _separator, value = word.partition("=")
            yield Mark(name, value, holder)


def unkeep_steps(target: str, comment: str, holder: str, now: float) -> Iterator[Step]:
    if kept_by(comment, holder, now):
        rest = without_keep_marks(comment)
        yield Step(f"To stop keeping it, remove the keep mark from {holder}.", comment_command(target, rest))
