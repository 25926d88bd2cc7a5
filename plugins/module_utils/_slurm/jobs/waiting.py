"""Which pending jobs wait, at any distance, for one whose dependency can never be satisfied.

Slurm leaves such a job pending, so it neither fails nor fulfils the dependencies of the jobs behind it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from functools import cached_property

from ..dependencies import Condition
from ..model import Job
from .work import family_of, task_numbers


class _StuckParts:
    """The parts of one array whose chains are known to be stuck."""

    def __init__(self, family: Sequence[Job], heads: Container[int]):
        self.parts = [part for part in family if part.id in heads]
        self.is_whole = len(self.parts) == len(family)

    @cached_property
    def by_task(self) -> dict[int, Job]:
        return {task: part for part in reversed(self.parts) for task in task_numbers(part)}

    def that_holds(self, condition: Condition, job: Job) -> Job | None:
        if condition.kind == "aftercorr" and job.array_id:
            # Each task waits for the task with its own number.
            own = task_numbers(job)
            return self.parts[0] if own and all(task in self.by_task for task in own) else None
        if condition.task != "*":
            return self.by_task.get(int(condition.task)) if self.parts else None
        return self.parts[0] if self.parts and self.is_whole else None


def stuck_behind(jobs: Sequence[Job], counts: Callable[[Condition], bool]) -> dict[int, Job]:
    """By job id, the job at the head of its chain. Only the conditions that `counts` accepts make a chain."""
    heads = {job.id: job for job in jobs if "PENDING" in job.state and job.is_never_satisfied}
    families, waiting = defaultdict(list), defaultdict(list)
    for job in jobs if heads else ():
        families[family_of(job)].append(job)
        for condition in job.dependency.conditions if "PENDING" in job.state else ():
            waiting[condition.job_id].append(job)
    # By family. It is worked out again when another of its parts turns out to be stuck.
    stuck: dict[int, _StuckParts] = {}

    def head_of(condition: Condition, job: Job) -> Job | None:
        if not counts(condition):
            return None
        if not condition.task:
            return heads.get(condition.job_id)
        if condition.job_id not in stuck:
            stuck[condition.job_id] = _StuckParts(families[condition.job_id], heads)
        part = stuck[condition.job_id].that_holds(condition, job)
        return heads[part.id] if part else None

    unvisited, visited = list(heads.values()), set[int]()
    while unvisited:
        awaited = unvisited.pop()
        keys = {awaited.id, family_of(awaited)} - visited
        visited |= keys
        for job in (each for key in keys for each in waiting[key] if each.id not in heads):
            found = [head_of(each, job) for each in job.dependency.conditions if not each.has_failed]
            if any(found) and (all(found) or not job.dependency.one_is_enough):
                heads[job.id] = next(filter(None, found))
                unvisited.append(job)
                stuck.pop(family_of(job), None)
                visited -= {job.id, family_of(job)}
    return {job_id: head for job_id, head in heads.items() if head.id != job_id}
