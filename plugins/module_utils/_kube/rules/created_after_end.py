"""Work that was made under an owner that had already finished."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.finding import Evidence
from ..model.ending import Ending
from ..model.resources import Resource
from ..model.snapshot import Snapshot
from ..model.store import Gap
from ..rule import Finding
from ..targets import reported

_ADVICE = "see what made it; unless it cleans up or belongs to a later run, delete it"


def created_after_end(cluster: Snapshot) -> Iterator[Finding]:
    """Every owner has ended, but that proves nothing about work that is younger than the end."""
    finished = {each.uid for each in cluster.store.all() if each.ended_as}
    for resource in cluster.active_work if finished else ():
        if resource.terminating or not any(each.uid in finished for each in cluster.lineage.owners(resource)):
            continue
        ending = _earlier_ending(cluster, resource)
        if ending and any(map(cluster.holds_devices, cluster.pods_going_with(resource))):
            evidence = Evidence(f"{ending.evidence}, and it was made after that end", resource.created)
            yield reported(cluster, resource, evidence, _ADVICE)


def _earlier_ending(cluster: Snapshot, resource: Resource) -> Ending | None:
    """The end of an owner that came before `resource` was made, if no other owner may be alive."""
    lineage = cluster.lineage
    owners = (owner for owner in map(lineage.resolve, lineage.owners(resource)) if owner is not Gap.ABSENT)
    endings = [lineage.ending(owner) if isinstance(owner, Resource) else None for owner in owners]
    if not all(endings) or lineage.may_have_live_marked_owner(resource, ()):
        return None
    return next((ending for ending in endings if ending and not ending.covers(resource)), None)
