"""A snapshot of jobs, with the answers that the guards and the executor need from it."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

from ..._core.finding import Holding, Place, Verdict
from ..._core.notice import Notice
from ..._core.progress import Outcome
from ..._core.site import InPartition, Sites
from ..._core.system import EarlierRequest, Fleet, Protection
from ..._core.text import printable
from ..._owners.status import KEPT, UNKNOWN
from ..archive import Original
from ..hostlist import names_in, natural_order
from ..marks import kept_by
from ..model import GPU, Job
from .actions import Cancel, Release
from .finding import Finding
from .holds import is_held_by_a_person, was_submitted_held
from .promises import Promises, identity_of
from .sites import JobSites
from .snapshot import Snapshot
from .unreadable import could_forbid, describe_unreadable
from .unused_rules import RESERVATION, reservation_of, reserved_holdings, reserved_nodes, rests_on_steps
from .work import family_of, job_name


class JobsView(Snapshot):
    def fleet(self) -> Fleet:
        jobs = [job for job in self.jobs or () if self.is_in_partitions(job)]
        gpus = sum(job.gpus_held for job in jobs)
        return Fleet("jobs and records", len(jobs) + len(self.records), gpus)

    def all_holdings(self) -> list[Holding]:
        jobs = (job for job in self.jobs or () if job.gpus_held and self.is_in_partitions(job))
        return self.usage.with_uses(
            [Holding(str(job.id), job.shown_account, {GPU: job.gpus}) for job in jobs] + reserved_holdings(self)
        )

    def place_of(self, finding: Finding) -> Place:
        if finding.subject.kind == RESERVATION:
            return Place(nodes=reserved_nodes(self, finding))
        jobs = [each for each in finding.depends_on if isinstance(each, Job)]
        if not jobs or finding.subject.kind != "SlurmJob":
            return Place()
        hostlists = {job.nodes for job in jobs if "PENDING" not in job.state}
        nodes = {name for hostlist in hostlists for name in names_in(hostlist)}
        workload = f"SlurmJob {family_of(jobs[0])} ({printable(jobs[0].name, 60)})"
        return Place(nodes=sorted(nodes, key=natural_order), workload=workload)

    def originals_of(self, finding: Finding) -> list[Original]:
        change = finding.action
        if isinstance(change, Release):
            return [Original("Record", [change.record.id], change.record)]
        return [Original("SlurmJob", ids_of(job), job) for job in (change.jobs if isinstance(change, Cancel) else ())]

    def sites_of(self, finding: Finding) -> Sites:
        if finding.subject.kind == RESERVATION:
            nodes = (self.nodes[name] for name in reserved_nodes(self, finding) if name in self.nodes)
            return Sites(frozenset(InPartition(each, "") for node in nodes for each in node.partitions or ("",)))
        return self.sites.of(finding)

    @cached_property
    def sites(self) -> JobSites:
        return JobSites(self)

    def in_scope(self, finding: Finding) -> bool:
        return all(self.is_in_partitions(each) for each in finding.depends_on if isinstance(each, Job))

    def protection(self, finding: Finding) -> Protection | None:
        if finding.subject.kind == RESERVATION:
            reservation = reservation_of(self, finding)
            return kept_by(f"{reservation.name} {reservation.comment}", str(finding.subject), self.now)
        for read in finding.depends_on:
            if isinstance(read, Job):
                if kept := kept_by(read.comment, f"job {read.id}", self.now):
                    return kept
                if kept := self._kept_by_waiting_jobs.get(read.id) or self._kept_by_waiting_jobs.get(family_of(read)):
                    return kept
                if is_held_by_a_person(read) and not (self.is_finalizing and was_submitted_held(read)):
                    return Protection(Outcome.KEPT, "a person holds it")
            elif self.statuses[read].state == KEPT:
                return Protection(Outcome.KEPT, "its owner is kept")
        for job in self._unreadable_jobs:
            if could_forbid(job, finding.action):
                return Protection(Outcome.BLOCKED, describe_unreadable(job))
        return None

    @cached_property
    def _unreadable_jobs(self) -> list[Job]:
        return [job for job in self.jobs or () if job.unreadable]

    @cached_property
    def _kept_by_waiting_jobs(self) -> dict[int, Protection]:
        """By job id. A job with a keep mark could never start once a job that it waits for is cancelled."""
        waits_for: dict[int, list[int]] = defaultdict(list)
        for job in self.jobs or ():
            waits_for[family_of(job)] += job.waits_for
        protected: dict[int, Protection] = {}
        for job in self.jobs or ():
            if job.waits_for and (kept := kept_by(job.comment, f"job {job.id}, which waits for it", self.now)):
                unvisited = list(job.waits_for)
                while unvisited:
                    if (awaited := unvisited.pop()) not in protected:
                        protected[awaited] = kept
                        unvisited += waits_for[awaited]
        return protected

    def failed_read(self, finding: Finding) -> str | None:
        if self.jobs is None:
            return f"could not read {self.unknown[0].what}: {self.unknown[0].error}"
        for status in (self.statuses.get(each) for each in finding.depends_on if not isinstance(each, Job)):
            if status and status.state == UNKNOWN:
                return f"could not read its owner: {status.evidence}"
        if self.stepless.failure and rests_on_steps(finding):
            return f"could not read its steps: {self.stepless.failure}"
        return None

    def is_under_way(self, finding: Finding) -> bool:
        return self.jobs is not None and finding.action is not None and finding.action.is_under_way(self)

    def earlier_request(self, finding: Finding) -> EarlierRequest | None:
        return finding.action.earlier_request(self) if finding.action else None

    def takes_notice(self, finding: Finding) -> bool:
        """A leak that is only queued loses nothing, and would start to hold GPUs while its notice runs."""
        jobs = finding.action.jobs if isinstance(finding.action, Cancel) else ()
        return any(
            not job.is_ending and ("PENDING" not in job.state or finding.verdict is Verdict.SUSPECT) for job in jobs
        )

    def notice_of(self, finding: Finding) -> Notice | None:
        cancel = finding.action
        return (
            self.notices.get(identity_of(self.name, cancel.target, cancel.jobs)) if isinstance(cancel, Cancel) else None
        )

    def promised_until(self, finding: Finding) -> float:
        jobs = finding.action.jobs if self.notices and isinstance(finding.action, Cancel) else ()
        return max((self._promises.until(job) for job in jobs), default=0)

    @cached_property
    def _promises(self) -> Promises:
        return Promises(self.name, self.notices.values())


def ids_of(job: Job) -> list[str]:
    """Each id by which its user may know it. The pending tasks of an array have no job id of their own."""
    if job.het_id:
        return [str(job.id), f"{job.het_id}+{job.id - job.het_id}"]
    return [job_name(job), *([str(job.id)] if job.array_id not in (0, job.id) else [])]
