"""Work that outlives its owners."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.finding import Finding
from ..._core.text import quoted
from ..._core.times import parse_time
from ..lineage import Abandoned
from ..marks import EXPIRES
from ..resources import Resource
from ..snapshot import Snapshot


def owner_finished(cluster: Snapshot) -> Iterator[Finding]:
    """A pod still runs although everything that owns it has finished."""
    for top, ending in _abandoned(cluster):
        if not ending.absent:
            yield cluster.leak_after(ending, top)


def owner_gone(cluster: Snapshot) -> Iterator[Finding]:
    """A pod still runs although an owner no longer exists, and no other is alive."""
    for top, ending in _abandoned(cluster):
        # After an ordinary delete, Kubernetes is already doing this.
        is_being_collected = top.references and top.terminating and not top.is_overdue(cluster.now)
        if ending.absent and not is_being_collected:
            yield cluster.leak_after(ending, top)


def owner_unknown(cluster: Snapshot) -> Iterator[Finding]:
    """Running work carries a mark or a reference that this run cannot resolve."""
    for resource in cluster.active_work:
        if fault := cluster.lineage.unresolvable(resource) or _unreadable_expiry(resource):
            yield Finding.suspect(**cluster.reporting(resource), evidence=fault, since=resource.created)


def _unreadable_expiry(resource: Resource) -> str | None:
    text = resource.annotations.get(EXPIRES)
    if text is None or parse_time(text) is not None:
        return None
    return f"its {EXPIRES} mark is {quoted(text)}, which is not an RFC 3339 time such as 2030-01-31T12:00:00Z"


def _abandoned(cluster: Snapshot) -> list[Abandoned]:
    return list(
        {branch.top.uid: branch for pod in cluster.active_pods for branch in cluster.lineage.abandoned(pod)}.values()
    )
