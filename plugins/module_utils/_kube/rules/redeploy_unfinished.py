"""DaemonSets that a redeploy began to remove and did not replace."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.finding import Evidence, Suspect
from ..model.marks import REDEPLOY_FINALIZER
from ..model.snapshot import Snapshot
from ..rule import Finding, Need, Target

_DAEMONSET = ("apps", "DaemonSet")


def redeploy_unfinished(cluster: Snapshot) -> Iterator[Finding]:
    """Our own finalizer holds a DaemonSet. Once it is deleted it makes no pods, so nodes may be without theirs."""
    for daemonset in cluster.objects(_DAEMONSET):
        if REDEPLOY_FINALIZER in daemonset.finalizers:
            yield Suspect(
                Target(daemonset.subject),
                Evidence(f"the finalizer {REDEPLOY_FINALIZER} holds it", daemonset.deletion_due),
                advice="unless daemonset_redeploy is at work on it now, run that again to finish",
            )


def needs(cluster: Snapshot) -> Iterator[Need]:
    return (Need(search, if_allowed=True) for search in cluster.searches(_DAEMONSET))
