"""On Slurm a notice is a file on the head node, and a line in the job's output. No field of the job is written."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import cast

from ..._core.errors import ActionFailed
from ..._core.finding import Subject
from ..._core.notice import Notice
from ..._core.notice_board import NoticeBoard, Posted
from ..._core.progress import Progress
from ..._core.text import printable
from ..._core.times import format_time
from ..._idle.assessment import IDLE
from ..client.commands import Slurm, SlurmError
from ..marks import keep_command
from ..model import Job
from .actions import Cancel
from .finding import Finding
from .notice_files import NoticeFiles
from .promises import identity_of, parts_of, submission_of
from .view import JobsView

# The tasks of an array have one owner, who need not read the same line a thousand times.
_MOST_TASKS_TOLD = 3


class JobNotices(NoticeBoard[JobsView, Finding]):
    def __init__(self, slurm: Slurm, files: NoticeFiles):
        self._slurm = slurm
        self._files = files

    def now(self) -> float:
        return time.time()

    def identity(self, finding: Finding) -> str:
        cancel = _cancel(finding)
        return identity_of(self._slurm.config.get("ClusterName", ""), cancel.target, cancel.jobs)

    def snooze_command(self, finding: Finding, until: float) -> str:
        cancel = _cancel(finding)
        return keep_command(f"JobId={cancel.target}", cancel.jobs[0].comment, format_time(until))

    def check_storage(self, finding: Finding) -> None:
        self._files.check_writable()

    def show(self, texts: Mapping[Progress, str]) -> Mapping[Progress, str]:
        faults = {}
        for row, text in texts.items():
            try:
                self._write_into_output(_cancel(cast("Finding", row.finding)).jobs, text)
            except ActionFailed as error:
                faults[row] = str(error)
        return faults

    def store(self, finding: Finding, notice: Notice) -> None:
        self._files.write(notice)

    def posted(self, view: JobsView) -> Iterator[Posted]:
        whole, by_task = (
            {identity_of(view.name, work.target, work.jobs): work for work in every if work.target}
            for every in (view.work, view.work_by_task)
        )
        queued = {**whole, **by_task}
        submissions = {submission_of(view.name, job) for job in view.jobs or ()}
        for identity, notice in view.notices.items():
            # A requeued job, or an array that is now divided in another way, keeps the time that it was promised.
            is_regrouped = identity not in (by_task if notice.rule == IDLE else whole)
            if is_regrouped and view.now < notice.due and parts_of(identity)[0] in submissions:
                continue
            cluster, _separator, rest = identity.partition("/")
            target, work = rest.partition("/")[0], queued.get(identity)
            if cluster == view.name and (work is None or all(map(view.is_in_partitions, work.jobs))):
                # The id of a job that has left may be another job's by now.
                subject = Subject("SlurmJob", "", printable(target, 60), target if work else identity)
                # A regrouped task may still be stopped with its array, so it is not told that it is safe.
                yield Posted(subject, notice, work.jobs if work else (), has_left=is_regrouped)

    def remove(self, posted: Posted, text: str) -> None:
        self._files.remove(posted.notice)
        if text:
            with suppress(ActionFailed):
                self._write_into_output(posted.address, text)

    def _write_into_output(self, jobs: Sequence[Job], text: str) -> None:
        """Slurm passes a message to srun or salloc, or else to a batch script's standard error."""
        refusals = []
        running = [job for job in jobs if "RUNNING" in job.state][:_MOST_TASKS_TOLD]
        for job in running:
            try:
                done = self._slurm.run("scontrol", "notify", str(job.id), printable(text, 2000))
                refusals += [f"scontrol notify failed: {done.complaint}"] if done.code else []
            except SlurmError as error:
                refusals.append(str(error))
        if len(refusals) == len(running):
            raise ActionFailed(refusals[0] if refusals else "a job that is not running has no output to write to")


def _cancel(finding: Finding) -> Cancel:
    return cast("Cancel", finding.action)
