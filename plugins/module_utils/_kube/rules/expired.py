"""Work that is past the end that its owner set for it."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from ..._core.finding import Evidence, Leak
from ..._core.times import format_time, latest, parse_time
from ..model.doubts import sign_of_rollback
from ..model.marks import EXPIRES
from ..model.resources import Pod, Resource
from ..model.snapshot import Snapshot
from ..model.store import Gap
from ..rule import Finding
from ..targets import deleting, reported


def expired(cluster: Snapshot) -> Iterator[Finding]:
    """A pod, or a workload above it, carries a time of expiry that has passed."""
    marked = (resource for resource in cluster.active_work if EXPIRES in resource.annotations)
    return filter(None, (past_its_end(cluster, resource) for resource in marked))


def past_its_end(cluster: Snapshot, resource: Resource) -> Finding | None:
    """The finding about `resource`, if it is the highest that has expired and nothing under it expires later."""
    expiry = _passed_expiry(resource, cluster.now)
    if expiry is None or any(_passed_expiry(above, cluster.now) for above in _controllers(cluster, resource)):
        return None
    below = cluster.lineage.descendants(resource)
    if any(EXPIRES in child.annotations and not _passed_expiry(child, cluster.now) for child in below):
        return None
    text, since = f"it expired at {format_time(expiry)}", latest(expiry, resource.created)
    if doubt := sign_of_rollback(resource, EXPIRES, cluster.lineage.children):
        return reported(cluster, resource, Evidence(text, since), doubt)
    controller = cluster.lineage.controller(resource)
    if controller is Gap.ABSENT:
        return Leak(deleting(cluster, resource), Evidence(text, since, owner=_workload_of(cluster, resource)))
    text += f", but its controller would replace it; put the {EXPIRES} mark on that"
    advice = (
        "no mark is read on its controller, whose kind is in assume_alive" if controller is Gap.ASSUMED_ALIVE else ""
    )
    return reported(cluster, resource, Evidence(text, since), advice)


def _controllers(cluster: Snapshot, resource: Resource) -> Iterator[Resource]:
    """Its controller, the controller of that, and so on. A mark may be copied past one, as KServe does."""
    seen = set()
    while isinstance(above := cluster.lineage.controller(resource), Resource) and above.uid not in seen:
        seen.add(above.uid)
        yield above
        resource = above


def _workload_of(cluster: Snapshot, resource: Resource) -> Hashable:
    """The pods of one workload or gang expire together, and count as one owner."""
    if gang_id := resource.labels.get(cluster.settings.gang.label):
        return resource.key.namespace, gang_id
    owners = cluster.lineage.owners(resource) if isinstance(resource, Pod) else ()
    return min((reference.uid for reference in owners), default=None)


def _passed_expiry(resource: Resource, now: float) -> float | None:
    expiry = parse_time(resource.annotations.get(EXPIRES))
    return expiry if expiry is not None and expiry <= now else None
