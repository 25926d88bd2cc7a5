"""A Slurm cluster's jobs and its dispatch ledger, as the executor sees them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from ..._core.progress import Progress
from ..._core.system import Remains, System
from ..._idle.assessor import Assessor
from ..._owners.judge import Judge
from ..client.commands import Slurm
from ..client.glances import families_that_have_left
from ..model import Job
from ..patience import Patience
from . import contacts
from .actions import Cancel, Controls
from .finding import Finding
from .ledger import Ledger
from .notice_board import JobNotices
from .notice_files import NoticeFiles
from .observer import Observer
from .step_history import StepHistory
from .view import JobsView
from .work import family_of
from .workspaces import Workspaces


class Jobs(System[JobsView, Finding]):
    def __init__(
        self,
        slurm: Slurm,
        ledger: Ledger,
        workspaces: Workspaces,
        judge: Judge,
        partitions: frozenset[str] | None,
        notices: NoticeFiles | None = None,
        assessor: Assessor | None = None,
        *,
        steps: StepHistory | None = None,
        gives_notices: bool = False,
    ):
        self._slurm = slurm
        self._board = JobNotices(slurm, notices) if notices and gives_notices else None
        self._controls = Controls(slurm, ledger, workspaces, judge.jenkins)
        self._observer = Observer(
            slurm, ledger, workspaces, judge, partitions, notices, assessor, steps=steps, gives_notices=gives_notices
        )
        self._patience = Patience(slurm.deadline)

    def observe(self) -> JobsView:
        return self._observer.first_look()

    def name_contacts(self, rows: Sequence[Progress]) -> None:
        contacts.name_contacts(rows, self._slurm)

    def look_again(self, findings: Sequence[Finding]) -> JobsView:
        subject_ids = (finding.subject.id for finding in findings)
        return self._observer.look_again(subject_ids, with_cancelled=any(map(_follows_a_cancel, findings)))

    def foresee(self, view: JobsView, going: Sequence[Finding]) -> JobsView | None:
        return foresee(view, going)

    def targets_read_at(self, view: JobsView) -> float | None:
        return None if view.jobs is None else view.read_at

    def reread_targets(self, view: JobsView) -> JobsView:
        return self._observer.with_current_queue(view)

    def batches(self, findings: Sequence[Finding]) -> list[list[Finding]]:
        groups = defaultdict(list)
        for finding in findings:
            if change := finding.action:
                groups[type(change), change.batch_key].append(finding)
        return [
            group[start : start + kind.batch_size]
            for (kind, _unused), group in sorted(groups.items(), key=lambda each: not each[0][0].goes_first)
            for start in range(0, len(group), kind.batch_size)
        ]

    def apply(self, batch: Sequence[Finding], note_change: Callable[[], None]) -> None:
        if change := batch[0].action:
            change.make([finding.subject.id for finding in batch], self._controls, note_change)

    def notice_board(self) -> JobNotices | None:
        return self._board

    def remaining(self, findings: Sequence[Finding]) -> dict[Finding, Remains]:
        look = cache(self._observer.queue)
        families = {each: family_of(each.action.jobs[0]) for each in findings if isinstance(each.action, Cancel)}
        gone = families_that_have_left(self._slurm, families.values()) if families else set()
        changes = ((each, each.action) for each in findings if each.action and families.get(each) not in gone)
        return {finding: left for finding, change in changes if (left := change.remaining(look, self._patience))}


def foresee(view: JobsView, going: Sequence[Finding]) -> JobsView | None:
    """The queue after the cancels in `going`, if another job needs one of those jobs to succeed."""
    cancels = [finding.action for finding in going if isinstance(finding.action, Cancel)]
    leaving = {job.id for cancel in cancels for job in cancel.jobs}
    awaited = leaving | {family_of(job) for cancel in cancels for job in cancel.jobs}
    staying = [job for job in view.jobs or () if job.id not in leaving]
    if view.is_finalizing or all(awaited.isdisjoint(job.waits_for) for job in staying):
        return None
    cancelled = [job for cancel in cancels for job in cancel.leaves_as_cancelled]
    return replace(view, jobs=staying, cancelled=[*view.cancelled, *cancelled])


def _follows_a_cancel(finding: Finding) -> bool:
    """It rests on no owner, and Slurm has not said yet that its dependency can never be satisfied."""
    jobs = [each for each in finding.depends_on if isinstance(each, Job)]
    return len(jobs) == len(finding.depends_on) and any(job.waits_for and not job.is_never_satisfied for job in jobs)
