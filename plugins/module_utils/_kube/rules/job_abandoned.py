"""Pods left behind by a Job that was deleted without propagation, which is the API's default for Jobs."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.finding import Evidence, Suspect
from ..model.resources import Key, Pod, Reference
from ..model.snapshot import Snapshot
from ..model.store import Gap
from ..rule import Finding, Need
from ..targets import deleting, reporting


def job_abandoned(cluster: Snapshot) -> Iterator[Finding]:
    """Only a suspect: people also orphan pods on purpose, to let them finish."""
    for pod, job in _orphans(cluster):
        if cluster.lineage.resolve(job) is Gap.ABSENT:
            absence = cluster.lineage.absence(job.key, pod)
            evidence = Evidence(
                f"{job.key} was deleted without its pods", absence.since, on_absence=True, owner=job.uid
            )
            target = reporting(cluster, pod) if absence.doubt else deleting(cluster, pod)
            yield Suspect(target, evidence, depends_on=(pod.key, job.key), advice=absence.doubt)


def needs(cluster: Snapshot) -> Iterator[Need]:
    return (Need(job.key) for _unused, job in _orphans(cluster))


def job_by_label(pod: Pod) -> Reference | None:
    for prefix in ("batch.kubernetes.io/", ""):
        name, uid = pod.labels.get(f"{prefix}job-name"), pod.labels.get(f"{prefix}controller-uid")
        if name and uid:
            return Reference(Key("batch", "Job", pod.key.namespace, name), uid)
    return None


def _orphans(cluster: Snapshot) -> Iterator[tuple[Pod, Reference]]:
    for pod in cluster.active_pods:
        if not cluster.lineage.has_owners(pod) and not pod.terminating and (job := job_by_label(pod)):
            yield pod, job
