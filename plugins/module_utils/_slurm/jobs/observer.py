"""Takes snapshots of the queue, the ledger, and the owners that they name."""

from __future__ import annotations

import contextlib
import pwd
import time
from collections.abc import Iterable

from ..._core.activity import announce
from ..._core.finding import Unknown
from ..._core.reading import read_or_note
from ..._core.text import printable
from ..._idle.assessor import Assessor
from ..._idle.measurement import NOT_MEASURED
from ..._owners.judge import Judge, unknowns
from ..._owners.reference import Heartbeat, Owner, Unresolvable
from ..._owners.status import ALIVE, ENDED, OwnerStatus
from ..client.commands import Slurm, SlurmError
from ..client.listings import read_jobs, read_nodes
from ..partitions import refuse_unknown_partitions
from ..reservations import read_reservations
from .completing import is_overdue
from .idle_work import as_idle_work, other_names, with_gpus
from .ledger import Ledger, Record
from .notice_files import NoticeFiles
from .requeued import with_first_submission
from .snapshot import Snapshot
from .step_history import StepHistory
from .view import JobsView
from .workspaces import Refused, Workspaces


def read_queue(slurm: Slurm, ledger: Ledger, snapshot: Snapshot, *, with_cancelled: bool = False) -> Snapshot:
    """Fills in `snapshot`. The ledger is read first, so that no record is seen without its new job."""
    records = read_or_note(snapshot.unknown, "the ledger", "everything", ledger.read)
    config = records and read_or_note(snapshot.unknown, "Slurm's settings", "everything", lambda: slurm.config)
    if records and config:
        jobs = read_or_note(
            snapshot.unknown, "the jobs", "everything", lambda: read_jobs(slurm, with_ended=with_cancelled)
        )
        if jobs is not None:
            snapshot.config, snapshot.name = config, config.get("ClusterName", "")
            snapshot.records, snapshot.damaged = records
            snapshot.jobs = [with_first_submission(job, config) for job in jobs if not job.has_left]
            if with_cancelled:
                ended = [job for job in jobs if job.has_left]
                snapshot.cancelled = [job for job in ended if "CANCELLED" in job.state and not job.unreadable]
                snapshot.succeeded = [job for job in ended if "COMPLETED" in job.state]
    return snapshot


def owners_in(snapshot: Snapshot) -> list[Owner]:
    named = (*(owner for work in snapshot.work for owner in work.owners), *(each.owner for each in snapshot.records))
    return [owner for owner in dict.fromkeys(named) if not isinstance(owner, Unresolvable)]


def _user_names(uids: Iterable[int]) -> dict[int, str]:
    """22.05 does not always give a job's user by name, and a record has only its file's owner."""
    names = {}
    for uid in set(uids):
        with contextlib.suppress(KeyError):
            names[uid] = pwd.getpwuid(uid).pw_name
    return names


def _read_reservations(slurm: Slurm, snapshot: Snapshot) -> None:
    """They are only reported, so a failure gives a warning."""
    failures: list[Unknown] = []
    about = (failures, "the reservations", "")
    found = [each for each in read_or_note(*about, lambda: read_reservations(slurm)) or () if not each.is_maintenance]
    if found and (nodes := read_or_note(*about, lambda: read_nodes(slurm))):
        snapshot.reservations, snapshot.nodes = found, {node.name: node for node in nodes}
    snapshot.reservations_failure = failures[0].error if failures else ""


class Observer:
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
        self._assessor = assessor
        self._other_node_names: dict[str, tuple[str, ...]] = {}
        self._notices = notices
        self._gives_notices = gives_notices
        self._slurm = slurm
        self._ledger = ledger
        self._workspaces = workspaces
        self._judge = judge
        self._steps = steps
        self._partitions = partitions

    def first_look(self) -> JobsView:
        snapshot = self.look()
        if snapshot.jobs is not None:
            refuse_unknown_partitions(self._slurm, self._partitions)
            if not snapshot.is_finalizing:
                _read_reservations(self._slurm, snapshot)
            snapshot.user_names = _user_names(
                [*(job.uid for job in snapshot.jobs if not job.account), *(each.uid for each in snapshot.records)]
            )
            if any(is_overdue(job, snapshot) for work in snapshot.work if work.owners for job in work.jobs):
                # The nodes only add to a message, so a failure to read them blocks nothing.
                with contextlib.suppress(SlurmError):
                    snapshot.nodes = {node.name: node for node in read_nodes(self._slurm)}
            if self._assessor:
                self._measure(snapshot, self._assessor)
        return snapshot

    def _measure(self, snapshot: JobsView, assessor: Assessor) -> None:
        # Without these names, a job on a cloud node is only unmeasured.
        with contextlib.suppress(SlurmError):
            self._other_node_names = snapshot.other_node_names = other_names(read_nodes(self._slurm))
        work = (as_idle_work(snapshot, *each) for each in with_gpus(snapshot).items())
        snapshot.usage = assessor.first_look(work, snapshot.now)
        snapshot.unknown += snapshot.usage.unknown

    def look_again(self, subject_ids: Iterable[str], *, with_cancelled: bool) -> JobsView:
        usage = self._assessor.look_again(subject_ids, time.time()) if self._assessor else NOT_MEASURED
        snapshot = self.look(with_cancelled=with_cancelled)
        snapshot.usage = usage
        snapshot.unknown += usage.unknown
        return snapshot

    def look(self, *, with_cancelled: bool = False) -> JobsView:
        snapshot = self.queue(with_cancelled=with_cancelled)
        announce("asking about owners")
        snapshot.statuses = self._judge.statuses(owners_in(snapshot))
        snapshot.unknown += unknowns(snapshot.statuses.items())
        for record in snapshot.records:
            if snapshot.statuses[record.owner].state == ENDED:
                self._look_at_leftovers(record, snapshot)
        if self._steps:
            self._steps.fill_in(snapshot)
        return self._completed(snapshot)

    def _completed(self, snapshot: JobsView) -> JobsView:
        if any(state is True and name.startswith("/") for (_unused, name), state in snapshot.leftovers.items()):
            paths = (*(job.paths for job in snapshot.jobs or ()), *(each.workspaces for each in snapshot.records))
            snapshot.real_paths = self._workspaces.real_paths({path for each in paths for path in each})
        if self._notices:
            # A task that gives no notice still keeps the promises of those that did.
            snapshot.notices = self._notices.read() if self._gives_notices else self._notices.read_if_own()
        snapshot.now = time.time()
        return snapshot

    def with_current_queue(self, view: JobsView) -> JobsView:
        """Reads the queue again. While a slow Jenkins answers, a job can get a keep mark or use an old workspace."""
        current = self.queue(with_cancelled=bool(view.cancelled))
        current.unknown += view.unknown
        current.usage = view.usage
        current.leftovers, current.agent_at_work = view.leftovers, view.agent_at_work
        # An owner that was not asked about counts as alive.
        statuses = {owner: view.statuses.get(owner, OwnerStatus(ALIVE)) for owner in owners_in(current)}
        stopped = (
            owner for owner, status in statuses.items() if isinstance(owner, Heartbeat) and status.state == ENDED
        )
        current.statuses = {**view.statuses, **statuses, **self._judge.statuses(stopped)}
        if self._steps:
            self._steps.fill_in(current, earlier=view)
        return self._completed(current)

    def queue(self, *, with_cancelled: bool = False) -> JobsView:
        snapshot = JobsView(time.time(), self._partitions, self._judge.heartbeat_ttl, self._judge.finalized is not None)
        read_queue(self._slurm, self._ledger, snapshot, with_cancelled=with_cancelled)
        snapshot.read_at, snapshot.other_node_names = time.monotonic(), self._other_node_names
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
            if controller and read_or_note(*about, lambda: jenkins.has_url(controller)) is False:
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
