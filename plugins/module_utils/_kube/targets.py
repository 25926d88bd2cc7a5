"""What a finding about an object would stop and free."""

from __future__ import annotations

from dataclasses import replace

from .._core.finding import Evidence, Leak, SharedReads, Suspect
from .._core.text import some
from .actions import Change, Delete
from .model.ending import Ending
from .model.resources import Pod, Resource
from .model.snapshot import Snapshot
from .model.store import Read
from .rule import Finding, Target


def deleting(cluster: Snapshot, resource: Resource) -> Target:
    """Delete `resource`, and so end the work under it."""
    return stopping(cluster, Delete(resource, cluster.pods_going_with(resource)))


def stopping(cluster: Snapshot, change: Change) -> Target:
    going = {pod.uid for pod in change.pods}
    below = cluster.lineage.descendants(change.affected)
    staying = some(r.key.name for r in below if isinstance(r, Pod) and not r.ended_as and r.uid not in going)
    idle = (r.uid for r in below if r.ended_as or not isinstance(r, Pod))
    return Target(
        change.affected.subject,
        change,
        stops=frozenset(pod.uid for pod in change.pods if not pod.terminating),
        holdings=cluster.holdings(change.pods),
        parts=frozenset(going),
        takes_along=frozenset(idle if isinstance(change, Delete) else ()),
        caveat=staying and f"another owner keeps {staying} running",
    )


def reporting(cluster: Snapshot, resource: Resource) -> Target:
    """Only report `resource`, with the devices that it holds."""
    return replace(deleting(cluster, resource), action=None)


def reported(cluster: Snapshot, resource: Resource, evidence: Evidence, advice: str = "") -> Finding:
    """A suspect on which nothing can be done. It depends on the resource, so that keep marks still show."""
    return Suspect(reporting(cluster, resource), evidence, depends_on=(resource.key,), advice=advice)


def leak_after(
    cluster: Snapshot, ending: Ending, resource: Resource, shares: tuple[SharedReads[Read], ...] = ()
) -> Finding:
    """The leak that `ending` proves `resource` to be. If the ending has a doubt, a suspect that is only reported."""
    if ending.doubt:
        return reported(cluster, resource, ending.as_evidence(), ending.doubt)
    return Leak(deleting(cluster, resource), ending.as_evidence(), shares=shares)
