"""Pods that hold accelerators and cannot use them."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.finding import Evidence, Suspect
from ..._core.times import latest
from ..model.snapshot import Snapshot
from ..model.store import Gap
from ..rule import Finding
from ..targets import deleting, reported

_STUCK = ("ImagePullBackOff", "ErrImagePull", "ErrImageNeverPull", "InvalidImageName", "CrashLoopBackOff")


def not_starting(cluster: Snapshot) -> Iterator[Finding]:
    """A scheduled pod's image does not arrive, or its container keeps crashing."""
    for pod in cluster.active_pods:
        if pod.waiting and pod.waiting.reason in _STUCK and cluster.holds_devices(pod) and not pod.terminating:
            text = f"container {pod.waiting.container} is in {pod.waiting.reason}"
            evidence = Evidence(text, latest(pod.waiting.since, pod.created))
            if cluster.lineage.controller(pod) is Gap.ABSENT:
                yield Suspect(deleting(cluster, pod), evidence)
            else:
                yield reported(cluster, pod, evidence, "its controller would replace it, so mend or stop that")
