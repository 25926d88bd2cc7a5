"""Pods whose workload has gone before them, and has taken its labels and marks along."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.text import counted, some
from .resources import Pod
from .snapshot import Snapshot
from .store import Gap


def about_strays(cluster: Snapshot, mark: str, whole: str) -> Iterator[str]:
    """For a task that finds the work of `whole` by `mark`, and so cannot tell whether these pods are part of it."""
    strays = [pod for pod in cluster.pods if _is_stray(cluster, pod) and not pod.named_in(mark)]
    if strays:
        names = some(sorted(f"{pod.key.namespace}/{pod.key.name}" for pod in strays))
        yield (
            f"The workload of {counted(len(strays), 'pod')} is gone, and may have been part of {whole}: {names}. "
            "This task leaves such pods to the garbage collector; if they stay, a sweep releases them."
        )


def _is_stray(cluster: Snapshot, pod: Pod) -> bool:
    """One that is terminating is left out, because every ordinary delete of a workload makes those."""
    workloads = cluster.settings.kinds.workloads
    return (
        not (pod.ended_as or pod.terminating)
        and any(reference.key[:2] in workloads for reference in pod.references)
        and all(cluster.lineage.resolve(reference) is Gap.ABSENT for reference in pod.references)
    )
