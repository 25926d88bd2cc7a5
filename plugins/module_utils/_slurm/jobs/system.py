"""A Slurm cluster's jobs and its dispatch ledger, as the executor sees them."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import cast

from ..._core.activity import announce
from ..._core.errors import NotAllowed, TryAgain
from ..._core.executor import TARGETS_STAY_FRESH
from ..._core.finding import Unknown
from ..._core.reading import read_or_note
from ..._core.system import System
from ..._core.text import printable, some
from ..._owners.jenkins import Jenkins
from ..._owners.judge import Judge, unknowns
from ..._owners.reference import Heartbeat, Owner, Unresolvable
from ..._owners.status import ALIVE, ENDED, OwnerStatus
from ..commands import Slurm, SlurmError
from ..partitions import refuse_unknown_partitions
from ..records import read_jobs
from .actions import Cancel, Release
from .finding import Finding
from .ledger import Ledger, Record
from .snapshot import Snapshot
from .workspaces import Refused, Workspaces

_JOBS_IN_A_CALL = 1000


def read_queue(slurm: Slurm, ledger: Ledger, snapshot: Snapshot) -> Snapshot:
    """Records first: a job that is submitted meanwhile is then seen beside its record."""
    records = read_or_note(snapshot.unknown, "the ledger", "everything", ledger.read)
    config = records and read_or_note(snapshot.unknown, "Slurm's settings", "everything", lambda: slurm.config)
    if records and config:
        jobs = read_or_note(snapshot.unknown, "the jobs", "everything", lambda: read_jobs(slurm))
        if jobs is not None:
            snapshot.name = config.get("ClusterName", "")
            snapshot.records, snapshot.damaged = records
            snapshot.jobs = [job for job in jobs if not job.has_left]
    return snapshot


def owners_in(snapshot: Snapshot) -> list[Owner]:
    named = (*(owner for work in snapshot.work for owner in work.owners), *(each.owner for each in snapshot.records))
    return [owner for owner in dict.fromkeys(named) if not isinstance(owner, Unresolvable)]


class Jobs(System[Snapshot, Finding]):
    def __init__(
        self, slurm: Slurm, ledger: Ledger, workspaces: Workspaces, judge: Judge, partitions: frozenset[str] | None
    ):
        self._slurm = slurm
        self._ledger = ledger
        self._workspaces = workspaces
        self._judge = judge
        self._partitions = partitions

    def observe(self) -> Snapshot:
        snapshot = self._look()
        if snapshot.jobs is not None:
            refuse_unknown_partitions(self._slurm, self._partitions)
        return snapshot

    def look_again(self, findings: Sequence[Finding]) -> Snapshot:
        return self._look()

    def targets_read_at(self, view: Snapshot) -> float | None:
        return None if view.jobs is None else view.read_at

    def batches(self, findings: Sequence[Finding]) -> list[list[Finding]]:
        by_user = defaultdict(list)
        for finding in findings:
            if isinstance(finding.action, Cancel):
                by_user[finding.action.jobs[0].uid].append(finding)
        cancels = [
            own[start : start + _JOBS_IN_A_CALL]
            for own in by_user.values()
            for start in range(0, len(own), _JOBS_IN_A_CALL)
        ]
        return [*cancels, *([finding] for finding in findings if isinstance(finding.action, Release))]

    def apply(self, batch: Sequence[Finding], note_change: Callable[[], None]) -> None:
        if isinstance(batch[0].action, Release):
            self._release(batch[0].action, note_change)
            return
        cancels = [cast("Cancel", finding.action) for finding in batch]
        try:
            # The user is a guard that Slurm checks itself. Whether a job went is for the read-back.
            done = self._slurm.run(
                "scancel", f"--user={cancels[0].jobs[0].uid}", *(cancel.target for cancel in cancels)
            )
        except SlurmError as error:
            raise TryAgain(str(error), maybe_applied=True) from None
        if "denied" in done.errors or "Unauthorized" in done.errors:
            raise NotAllowed(f"Slurm refused ({done.complaint}); run as root or as a Slurm operator")
        if done.code:
            # One id that scancel does not take spoils the whole call.
            raise TryAgain(
                f"scancel failed ({done.complaint})", maybe_applied=True, one_by_one="Invalid job id" in done.errors
            )
        note_change()

    def remaining(self, findings: Sequence[Finding]) -> dict[Finding, str]:
        """Each step of a release is read back as it is made."""
        cancels = {finding: finding.action for finding in findings if isinstance(finding.action, Cancel)}
        snapshot = self._queue() if cancels else None
        if snapshot is None:
            return {}
        if snapshot.jobs is None:
            return dict.fromkeys(cancels, f"it could not be read back: {snapshot.unknown[0].error}")
        left = {}
        for finding, cancel in cancels.items():
            if queued := snapshot.still_queued(cancel):
                nodes = some(dict.fromkeys(job.nodes for job in queued if job.nodes)) or "no node"
                is_completing = all("COMPLETING" in job.state for job in queued)
                state = "COMPLETING" if is_completing else "+".join(sorted(queued[0].state))
                left[finding] = f"it is still {state} on {nodes}" + (
                    "; check slurmd and the epilog there" * is_completing
                )
        return left

    def _look(self) -> Snapshot:
        snapshot = self._queue()
        announce("asking about owners")
        snapshot.statuses = self._judge.statuses(owners_in(snapshot))
        snapshot.unknown += unknowns(snapshot.statuses.items())
        for record in snapshot.records:
            if snapshot.statuses[record.owner].state == ENDED:
                self._look_at_leftovers(record, snapshot)
        return self._completed(snapshot)

    def _completed(self, snapshot: Snapshot) -> Snapshot:
        if any(state is True and name.startswith("/") for (_unused, name), state in snapshot.leftovers.items()):
            paths = (*(job.paths for job in snapshot.jobs or ()), *(each.workspaces for each in snapshot.records))
            snapshot.real_paths = self._workspaces.real_paths({path for each in paths for path in each})
        snapshot.now = time.time()
        return snapshot

    def reread_targets(self, view: Snapshot) -> Snapshot:
        """While a slow Jenkins answers, a job can be marked to keep, and a retry can start in an old workspace."""
        current = self._queue()
        current.unknown += view.unknown
        current.leftovers, current.agent_at_work = view.leftovers, view.agent_at_work
        # An owner that was not asked about counts as alive.
        statuses = {owner: view.statuses.get(owner, OwnerStatus(ALIVE)) for owner in owners_in(current)}
        stopped = (
            owner for owner, status in statuses.items() if isinstance(owner, Heartbeat) and status.state == ENDED
        )
        current.statuses = {**view.statuses, **statuses, **self._judge.statuses(stopped)}
        return self._completed(current)

    def _queue(self) -> Snapshot:
        empty = Snapshot(time.time(), self._partitions, self._judge.heartbeat_ttl, self._judge.finalized is not None)
        snapshot = read_queue(self._slurm, self._ledger, empty)
        snapshot.read_at = time.monotonic()
        return snapshot

    def _look_at_leftovers(self, record: Record, snapshot: Snapshot) -> None:
        for path in record.workspaces:
            try:
                snapshot.leftovers[record.id, path] = self._workspaces.exists(path, record.uid)
            except Refused as refusal:
                snapshot.leftovers[record.id, path] = str(refusal)
        jenkins, agent = self._judge.jenkins, record.agent
        if agent:
            snapshot.leftovers[record.id, agent] = "does not match jenkins.agent_pattern"
        if agent and jenkins:
            failures: list[Unknown] = []
            about = (failures, "Jenkins' agents", "the records that name one")
            controller = record.controller or self._judge.finalizing_controller
            if controller and read_or_note(*about, lambda: jenkins.is_called(controller)) is False:
                snapshot.leftovers[record.id, agent] = (
                    f"is an agent of another controller, {printable(controller, 100)}"
                )
                return
            is_idle = None if failures else read_or_note(*about, lambda: jenkins.is_idle(agent))
            snapshot.unknown += [failure for failure in failures if failure not in snapshot.unknown]
            if jenkins.may_delete(agent):
                snapshot.leftovers[record.id, agent] = is_idle is not None
            if failures or is_idle is False:
                # A build on the agent works in these folders.
                snapshot.agent_at_work.add(record.id)
                for name in (*record.workspaces, agent):
                    snapshot.leftovers[record.id, name] = "may be in use by a build on its agent"

    def _release(self, release: Release, note_change: Callable[[], None]) -> None:
        record = release.record
        if not self._ledger.check_unchanged(record):
            return
        started = time.time()
        for path in release.workspaces:
            # A retry may have moved into the next folder while a large one was removed.
            if time.time() - started > TARGETS_STAY_FRESH:
                raise TryAgain("its workspaces are being removed", throttled=True, maybe_applied=True)
            announce(f"removing {path}")
            self._workspaces.remove(path, record.uid, note_change)
        if release.agent:
            cast("Jenkins", self._judge.jenkins).delete_agent(release.agent)
            note_change()
        if release.drops_record:
            self._slurm.deadline.check()
            self._ledger.drop(record)
        note_change()
