"""Which notices bear on which jobs. An array is cancelled whole or in parts, and that can change under a notice."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..._core.notice import Notice
from ..model import Job
from .work import family_of, numbers_in, task_numbers


def identity_of(cluster: str, target: str, jobs: Sequence[Job]) -> str:
    """Slurm reuses ids. A requeued job has a new submit time, and so gets a new notice."""
    return f"{cluster}/{target}/{jobs[0].uid}/{min(job.submitted for job in jobs)}"


def submission_of(cluster: str, job: Job) -> str:
    """All that came from the job's sbatch, also after a requeue. If Slurm reuses the id, a release only waits."""
    return f"{cluster}/{family_of(job)}/{job.uid}"


def parts_of(identity: str) -> tuple[str, list[int]]:
    """A notice's submission, and its tasks unless it is for all."""
    cluster, _slash, rest = identity.partition("/")
    target, _slash, rest = rest.partition("/")
    family, _underscore, tasks = target.partition("_")
    return f"{cluster}/{family}/{rest.partition('/')[0]}", numbers_in(tasks.strip("[]"))


class Promises:
    def __init__(self, cluster: str, notices: Iterable[Notice]):
        self._cluster = cluster
        # By submission and task. None stands for all tasks.
        self._due: dict[str, dict[int | None, float]] = defaultdict(dict)
        for notice in sorted(notices, key=lambda notice: notice.due):
            submission, tasks = parts_of(notice.identity)
            covered: Sequence[int | None] = tasks
            for task in covered or (None,):
                self._due[submission][task] = notice.due

    def until(self, job: Job) -> float:
        due = self._due.get(submission_of(self._cluster, job))
        if not due:
            return 0
        tasks: Iterable[int | None] = task_numbers(job) or due
        return max(due.get(task, 0) for task in (None, *tasks))
