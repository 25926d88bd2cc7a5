"""Finds out since when an allocation has had no step.

The controller forgets a step as it ends, so two looks without a step say nothing about the time between them.
Accounting knows. Without it, the controller's counters of requests can show that none was started.
"""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from typing import NamedTuple

from ..._core.finding import Unknown
from ..._core.policy import Policy
from ..._core.reading import read_or_note
from ..._core.text import counted
from ..client.commands import Slurm, SlurmError
from ..client.steps import accounts_for_steps, read_counters, read_ends_of_last_steps, read_jobs_with_steps
from ..model import Job
from .notice_files import NoticeFiles
from .snapshot import Snapshot, Stepless
from .work import Work

_RULE = "allocation_unused"
_WAITS_FOR_ACCOUNTING = 3


class _Seen(NamedTuple):
    """A look at an allocation without a step, and the counters just before that look."""

    since: float
    controller_start: str
    all_requests: int
    step_requests: int
    users_requests: int | None

    def continues(self, earlier: _Seen) -> bool:
        """No step was asked for in the whole cluster, or its user has asked the controller for nothing at all."""
        was_reset = self.controller_start != earlier.controller_start or self.all_requests < earlier.all_requests
        user_was_away = self.users_requests is not None and self.users_requests == earlier.users_requests
        return not was_reset and (self.step_requests == earlier.step_requests or user_was_away)


def is_interactive(work: Work) -> bool:
    """An allocation of salloc or srun that runs with GPUs. One that names an owner is judged by that owner."""
    is_running = all(job.state == {"RUNNING"} and not job.is_batch for job in work.jobs)
    return is_running and not work.owners and any(job.gpus for job in work.jobs)


def step_history(slurm: Slurm, files: NoticeFiles, policy: Policy, *, check_mode: bool) -> StepHistory | None:
    """None if the task skips the rule that needs it."""
    is_reaped = policy.may_reap(_RULE)
    return None if _RULE in policy.skip else StepHistory(slurm, files, is_reaped=is_reaped, check_mode=check_mode)


class StepHistory:
    def __init__(self, slurm: Slurm, files: NoticeFiles, *, is_reaped: bool, check_mode: bool):
        self._slurm = slurm
        self._files = files
        self._is_reaped = is_reaped
        self._check_mode = check_mode

    def fill_in(self, snapshot: Snapshot, earlier: Snapshot | None = None) -> None:
        """With `earlier`, a look of a moment ago, only the steps that run now are read again."""
        jobs = [job for work in snapshot.work if is_interactive(work) for job in work.jobs]
        failures: list[Unknown] = []
        if earlier and earlier.stepless.failure:
            snapshot.stepless = earlier.stepless
        elif jobs:
            stepless = read_or_note(
                failures,
                "the steps of allocations",
                _RULE,
                lambda: self._read_again(earlier.stepless) if earlier else self._read(jobs),
            )
            snapshot.stepless = stepless or Stepless({}, failures[0].error)
        # A task that only reports this rule does not fail for it.
        snapshot.unknown += failures if self._is_reaped else ()

    def _read_again(self, earlier: Stepless) -> Stepless:
        at_work = read_jobs_with_steps(self._slurm) if earlier.since else set()
        return earlier._replace(since={job: since for job, since in earlier.since.items() if job not in at_work})

    def _read(self, jobs: Sequence[Job]) -> Stepless:
        has_accounting = accounts_for_steps(self._slurm.config)
        if self._is_reaped and not has_accounting:
            return Stepless(self._from_counters(jobs))
        quiet = self._without_a_step(jobs)
        ends = {}
        if quiet and has_accounting:
            if self._is_reaped:
                self._await_accounting()
            ends = read_ends_of_last_steps(self._slurm, quiet, time.time())
        return Stepless({job.id: ends.get(job.id) for job in quiet}, is_accounted=has_accounting)

    def _without_a_step(self, jobs: Sequence[Job]) -> list[Job]:
        at_work = read_jobs_with_steps(self._slurm)
        return [job for job in jobs if job.id not in at_work]

    def _await_accounting(self) -> None:
        """After an outage of slurmdbd, sacct answers before it has got the latest steps."""
        for _try in range(_WAITS_FOR_ACCOUNTING):
            if not (backlog := read_counters(self._slurm).backlog):
                return
            self._slurm.deadline.sleep(1)
        raise SlurmError(f"accounting is {counted(backlog, 'message')} behind; check that slurmdbd is running")

    def _from_counters(self, jobs: Sequence[Job]) -> dict[int, float | None]:
        # The counters come first, so that a step which the listing misses is counted at the next look.
        config, counters = self._slurm.config, read_counters(self._slurm)
        quiet, now = self._without_a_step(jobs), time.time()
        topic = f"steps/{config.get('ClusterName', '')}"
        before, seen = _decode(self._files.recall(topic)), {}
        since: dict[int, float | None] = dict.fromkeys(job.id for job in quiet)
        # A step manager starts steps without asking the controller.
        for job in (job for job in quiet if not job.has_step_manager):
            key, of_user = f"{job.id}/{job.uid}/{job.submitted}", counters.requests_of.get(job.uid)
            look = _Seen(now, config.get("BOOT_TIME", ""), counters.all_requests, counters.step_requests, of_user)
            seen[key] = (
                look._replace(since=before[key].since) if key in before and look.continues(before[key]) else look
            )
            since[job.id] = seen[key].since
        if seen != before and not self._check_mode:
            self._files.remember(topic, json.dumps(seen))
        return since


def _decode(content: bytes) -> dict[str, _Seen]:
    """A damaged file is no memory, so the wait starts again."""
    try:
        return {
            key: _Seen(float(since), start, int(total), steps, of_user)
            for key, (since, start, total, steps, of_user) in json.loads(content).items()
        }
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        return {}
