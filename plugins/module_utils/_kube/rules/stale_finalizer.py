"""Deleted pods that only a forgotten finalizer still holds."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.finding import Finding
from ..actions import RemoveFinalizers
from ..observer import Need
from ..resources import Pod, Reference, Resource
from ..snapshot import Snapshot
from ..store import Gap
from .job_abandoned import job_by_label

_JOB_TRACKING = "batch.kubernetes.io/job-tracking"


def stale_finalizer(cluster: Snapshot) -> Iterator[Finding]:
    """The containers have ended, the deletion is overdue, and the Job that the finalizer serves is over."""
    for pod in _held_pods(cluster):
        jobs = _jobs(pod)
        answers = [cluster.lineage.resolve(job) for job in jobs]
        if all(job is Gap.ABSENT or (isinstance(job, Resource) and job.ended_as) for job in answers):
            yield Finding.leak(
                pod.subject,
                RemoveFinalizers(pod),
                evidence=f"only {_JOB_TRACKING} holds it, and "
                + (f"{jobs[0].key} is over" if jobs else "it has no Job"),
                since=pod.deletion_due,
                witnesses=tuple(job.key for job in jobs),
            )


def needs(cluster: Snapshot) -> Iterator[Need]:
    for pod in _held_pods(cluster):
        yield pod
        yield from (job.key for job in _jobs(pod))


def _held_pods(cluster: Snapshot) -> Iterator[Pod]:
    for pod in cluster.pods:
        if pod.finalizers == (_JOB_TRACKING,) and pod.is_overdue(cluster.now):
            if not pod.node or (pod.ended_as and not pod.runs_containers):
                yield pod


def _jobs(pod: Pod) -> list[Reference]:
    by_label = job_by_label(pod)
    return [r for r in pod.references if r.key[:2] == ("batch", "Job")] or ([by_label] if by_label else [])
