"""DaemonSets that a redeploy began to remove and did not replace."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.finding import Finding
from ..model.marks import REDEPLOY_FINALIZER
from ..model.snapshot import Snapshot
from ..observe.observer import IfAllowed

_DAEMONSET = ("apps", "DaemonSet")


def redeploy_unfinished(cluster: Snapshot) -> Iterator[Finding]:
    """Our own finalizer holds a DaemonSet. Once it is deleted it makes no pods, so nodes may be without theirs."""
    for daemonset in cluster.objects(_DAEMONSET):
        if REDEPLOY_FINALIZER in daemonset.finalizers:
            yield Finding.suspect(
                daemonset.subject,
                None,
                evidence=f"the finalizer {REDEPLOY_FINALIZER} holds it",
                since=daemonset.deletion_due,
                detail="unless daemonset_redeploy is at work on it now, run that again to finish",
            )


def needs(cluster: Snapshot) -> Iterator[IfAllowed]:
    return map(IfAllowed, cluster.searches(_DAEMONSET))
