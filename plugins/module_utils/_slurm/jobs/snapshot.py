"""A Slurm cluster's jobs and its dispatch ledger at one moment. Nothing here does I/O."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..._core.finding import Unknown
from ..._core.progress import Outcome
from ..._core.system import Fleet, Protection
from ..._owners.reference import Owner
from ..._owners.status import KEPT, UNKNOWN, OwnerStatus
from ..marks import kept_by
from ..records import Job
from .actions import Cancel, Release
from .finding import Finding
from .ledger import Damaged, Record
from .work import Attribution, Work, family_of, group, is_held_by_a_person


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
    records: Sequence[Record] = ()
    damaged: Sequence[Damaged] = ()
    statuses: Mapping[Owner, OwnerStatus] = field(default_factory=dict)
    # For the workspaces and agents of ended records, by record and name: whether it exists, or why it is off limits.
    leftovers: dict[tuple[str, str], bool | str] = field(default_factory=dict)
    # The ended records whose agent runs a build, or may.
    agent_at_work: set[str] = field(default_factory=set)
    # Where each path that a job or a record names really leads.
    real_paths: dict[str, str] = field(default_factory=dict)
    unknown: list[Unknown] = field(default_factory=list)

    @cached_property
    def attribution(self) -> Attribution:
        return Attribution(self.jobs or (), [record for record in self.records if not self.is_elsewhere(record)])

    def is_elsewhere(self, record: Record) -> bool:
        """Its job went to another cluster, so that it is missing from this queue proves nothing."""
        return record.cluster is not None and record.cluster.lower() != self.name.lower()

    @cached_property
    def work(self) -> list[Work]:
        """A job that stages out has nothing left to cancel, although it still uses its workspace."""
        return list(group([job for job in self.jobs or () if not job.is_staging_out], self.attribution))

    def still_queued(self, cancel: Cancel) -> list[Job]:
        """A job is its id, its user and its submit time. The tasks of an array get ids of their own as they start."""
        first, ids = cancel.jobs[0], {job.id for job in cancel.jobs}
        times, is_whole = {job.submitted for job in cancel.jobs}, cancel.target.isdigit()
        family = self._families.get((family_of(first), first.uid), ())
        return [job for job in family if job.submitted in times and (is_whole or job.id in ids)]

    def jobs_working_in(self, folder: str) -> set[int]:
        return {job for path, jobs in self._jobs_by_path.items() if f"{path}/".startswith(f"{folder}/") for job in jobs}

    @cached_property
    def _jobs_by_path(self) -> dict[str, list[int]]:
        index: dict[str, list[int]] = {}
        for job in self.jobs or ():
            for path in job.paths:
                index.setdefault(self.real_paths.get(path, path), []).append(job.id)
        return index

    def fleet(self) -> Fleet:
        jobs = [job for job in self.jobs or () if self._is_in_partitions(job)]
        return Fleet(
            "jobs and records",
            len(jobs) + len(self.records),
            sum(job.gpus for job in jobs if "PENDING" not in job.state),
        )

    def in_scope(self, finding: Finding) -> bool:
        return all(self._is_in_partitions(each) for each in finding.depends_on if isinstance(each, Job))

    def protection(self, finding: Finding) -> Protection | None:
        for read in finding.depends_on:
            if isinstance(read, Job):
                if kept := kept_by(read.comment, f"job {read.id}", self.now):
                    return kept
                if is_held_by_a_person(read):
                    return Protection(Outcome.KEPT, "a person holds it")
            elif self.statuses[read].state == KEPT:
                return Protection(Outcome.KEPT, "its owner is kept")
        return None

    def failed_read(self, finding: Finding) -> str | None:
        if self.jobs is None:
            return f"could not read {self.unknown[0].what}: {self.unknown[0].error}"
        statuses = (self.statuses.get(each) for each in finding.depends_on if not isinstance(each, Job))
        return next(
            (
                f"could not read its owner: {status.evidence}"
                for status in statuses
                if status and status.state == UNKNOWN
            ),
            None,
        )

    def is_under_way(self, finding: Finding) -> bool:
        if self.jobs is None:
            return False
        if isinstance(finding.action, Release):
            return finding.action.record.id not in self._record_ids
        if not isinstance(finding.action, Cancel):
            return False
        first, queued = finding.action.jobs[0], self.still_queued(finding.action)
        # A job that is back under a new submit time has to be judged anew.
        was_requeued = (
            not queued and finding.action.target.isdigit() and (family_of(first), first.uid) in self._families
        )
        return not was_requeued and all(job.state & {"CANCELLED", "COMPLETING", "STAGE_OUT"} for job in queued)

    def _is_in_partitions(self, job: Job) -> bool:
        return self.partitions is None or self.partitions.issuperset(job.partition.split(","))

    @cached_property
    def _record_ids(self) -> set[str]:
        return {record.id for record in self.records} | {each.file_name[: -len(".json")] for each in self.damaged}

    @cached_property
    def _families(self) -> dict[tuple[int, int], list[Job]]:
        families: dict[tuple[int, int], list[Job]] = {}
        for job in self.jobs or ():
            families.setdefault((family_of(job), job.uid), []).append(job)
        return families
