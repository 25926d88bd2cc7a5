"""A Slurm cluster's jobs and its dispatch ledger at one moment. Nothing here does I/O."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ..._core.finding import Unknown
from ..._core.notice import Notice
from ..._core.text import printable
from ..._idle.measurement import NOT_MEASURED, Measurement
from ..._owners.reference import Owner, Unresolvable
from ..._owners.status import OwnerStatus
from ..model import Job, Node
from ..reservations import Reservation, reservation_id
from .followers import Cancellations
from .ledger import Damaged, Record
from .path_index import PathIndex
from .work import Attribution, Work, by_task, family_of, group


class Stepless(NamedTuple):
    """The interactive allocations that run no step."""

    # By job id: a time since which it has had none. None if nothing can tell.
    since: Mapping[int, float | None]
    failure: str = ""
    # The times are from accounting. Otherwise they say only when sweeps began to watch.
    is_accounted: bool = False


@dataclass
class Snapshot:
    now: float = 0.0
    partitions: frozenset[str] | None = None
    heartbeat_ttl: int = 0
    is_finalizing: bool = False
    name: str = ""
    # When the queue was read, on the monotonic clock.
    read_at: float = 0.0
    # Those still in the queue; None if it could not be read.
    jobs: Sequence[Job] | None = None
    # Those that have just left it. Only a second look at the jobs that waited for them reads these.
    cancelled: Sequence[Job] = ()
    succeeded: Sequence[Job] = ()
    config: Mapping[str, str] = field(default_factory=dict)
    stepless: Stepless = field(default_factory=lambda: Stepless({}))
    # Those in force, other than for maintenance. Only the first look reads them.
    reservations: Sequence[Reservation] = ()
    reservations_failure: str = ""
    # Read only for reservations, and to say what holds a job that stays COMPLETING.
    nodes: Mapping[str, Node] = field(default_factory=dict)
    user_names: Mapping[int, str] = field(default_factory=dict)
    records: Sequence[Record] = ()
    damaged: Sequence[Damaged] = ()
    # By identity. They are not read while finalizing.
    notices: Mapping[str, Notice] = field(default_factory=dict)
    statuses: Mapping[Owner, OwnerStatus] = field(default_factory=dict)
    # The workspaces and agents of records whose owner has ended, by record id and name.
    # True if it exists, False if it is gone, or text that says why it must not be removed.
    leftovers: dict[tuple[str, str], bool | str] = field(default_factory=dict)
    # The ended records whose agent runs a build, or may.
    agent_at_work: set[str] = field(default_factory=set)
    # Where each path that a job or a record names really leads.
    real_paths: dict[str, str] = field(default_factory=dict)
    usage: Measurement = NOT_MEASURED
    # The host name and address of each node that has its own. They are read only with `usage`.
    other_node_names: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    unknown: list[Unknown] = field(default_factory=list)

    @cached_property
    def attribution(self) -> Attribution:
        return Attribution(self.jobs or (), [record for record in self.records if not self.is_elsewhere(record)])

    def is_elsewhere(self, record: Record) -> bool:
        """Its job went to another cluster, so this queue cannot show whether the job still runs."""
        return record.cluster is not None and record.cluster.lower() != self.name.lower()

    @cached_property
    def work(self) -> list[Work]:
        """A job that stages out has nothing left to cancel, although it still uses its workspace."""
        return list(group([job for job in self.jobs or () if not job.is_staging_out], self.attribution))

    @cached_property
    def work_by_task(self) -> list[Work]:
        """The same, with the tasks of an array apart. One task can be idle while the others work or wait."""
        return [each for work in self.work for each in by_task(work)]

    @cached_property
    def reservations_by_id(self) -> dict[str, Reservation]:
        return {reservation_id(each): each for each in reversed(self.reservations)}

    @cached_property
    def cancellations(self) -> Cancellations:
        return Cancellations(self.cancelled, self.jobs or (), self.succeeded)

    def dies_with_its_dependency(self, job: Job) -> bool:
        """Slurm itself cancels it once its dependency can never be satisfied."""
        if job.dies_with_its_dependency is not None:
            return job.dies_with_its_dependency
        return "kill_invalid_depend" in self.config.get("DependencyParameters", "").lower()

    def made_at(self, work: Work) -> int:
        """The time by which `work` is matched with the run of its owners. A requeue does not make it another run's."""
        submitted = min(job.submitted for job in work.jobs)
        statuses = (self.statuses[owner] for owner in work.owners if not isinstance(owner, Unresolvable))
        if all(status.covers(submitted) for status in statuses):
            return submitted
        return min(self.attribution.first_submitted.get(job.id, job.submitted) for job in work.jobs)

    def tenant(self, uid: int, jobs: Sequence[Job]) -> str:
        """The account of `jobs`. Without one, as on a cluster without accounting, each user is a tenant."""
        account = next((job.account for job in jobs if job.account), None)
        return printable(f"account {account}" if account else f"user {self.user_names.get(uid, uid)}", 80)

    def same_family(self, job: Job) -> list[Job]:
        """The queued jobs of the same user that came from the same sbatch: tasks of an array, or components."""
        return self._families.get((family_of(job), job.uid), [])

    def jobs_working_in(self, folder: str) -> Iterable[int]:
        return self._jobs_by_path.within(folder)

    def real_path(self, path: str) -> str:
        return self.real_paths.get(path, path)

    @cached_property
    def _jobs_by_path(self) -> PathIndex[int]:
        return PathIndex((self.real_path(path), job.id) for job in self.jobs or () for path in job.paths)

    def is_in_partitions(self, job: Job) -> bool:
        return self.partitions is None or self.partitions.issuperset(job.partition.split(","))

    @cached_property
    def record_ids(self) -> set[str]:
        return {record.id for record in self.records} | {each.file_name[: -len(".json")] for each in self.damaged}

    @cached_property
    def _families(self) -> dict[tuple[int, int], list[Job]]:
        families: dict[tuple[int, int], list[Job]] = {}
        for job in self.jobs or ():
            families.setdefault((family_of(job), job.uid), []).append(job)
        return families
