"""What may follow from a deletion: work that is marked for it, linked to it, or led by it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from .._core.finding import Verdict
from .actions import Delete
from .model.ending import Ending
from .model.gangs import find_gangs
from .model.kinds import POD
from .model.marks import OWNER
from .model.released import Released, ReleasedLeader
from .model.resources import Pod, Resource
from .model.snapshot import Snapshot
from .rule import Finding


def after_deleting(cluster: Snapshot, going: Sequence[Finding]) -> tuple[Released, set[str]]:
    """All that is gone once `going` are resolved, and the namespaces in which that may prove another leak."""
    gone = {each: finding for finding in going for each in _deleted_by(cluster, finding)}
    leaders = tuple(_leaders_among(cluster, gone))
    earlier = cluster.released
    released = Released(earlier.keys.union(each.key for each in gone), (*earlier.leaders, *leaders))
    followers = (*_marked_for(cluster, gone), *_linked(cluster, gone), *(leader.member.top for leader in leaders))
    return released, {each.key.namespace for each in followers if cluster.settings.scope.includes(each.key.namespace)}


def _deleted_by(cluster: Snapshot, finding: Finding) -> Iterator[Resource]:
    change = finding.action
    # A forced deletion removes only the object, and its containers may run on.
    if isinstance(change, Delete) and change.frees_devices:
        yield change.target
        yield from change.pods
        below = cluster.lineage.descendants(change.target)
        yield from (each for each in below if each.ended_as or not isinstance(each, Pod))


def _marked_for(cluster: Snapshot, gone: Mapping[Resource, Finding]) -> Iterator[Resource]:
    uids = {each.uid for each in gone if isinstance(each, Pod)}
    for each in cluster.store.all() if uids else ():
        if OWNER in each.annotations and each not in gone:
            if any(reference.by_mark and reference.uid in uids for reference in cluster.lineage.owners(each)):
                yield each


def _linked(cluster: Snapshot, gone: Mapping[Resource, Finding]) -> Iterator[Resource]:
    kinds = {each.key[:2] for each in gone}
    links = cluster.settings.links
    for pod in cluster.store.all(POD) if any(link.parent_kind in kinds for link in links) else ():
        if pod not in gone and any(link.parent_kind in kinds for link in links.of_child(pod)):
            yield pod


def _leaders_among(cluster: Snapshot, gone: Mapping[Resource, Finding]) -> Iterator[ReleasedLeader]:
    """Only a proven leak ends its gang. A suspect that is reaped does not."""
    proven = {each: why for each, why in gone.items() if why.verdict is Verdict.LEAK and not why.requested}
    for gang in cluster.derived(find_gangs) if proven else ():
        for leader in gang.leaders:
            if finding := proven.get(leader.top):
                evidence = finding.evidence
                text = f"{leader.top} is released by this run ({evidence.text})"
                ending = cluster.lineage.ending(leader.top) or Ending(
                    leader.top.uid, text, evidence.since, evidence.on_absence
                )
                yield ReleasedLeader(gang.id, leader, bool(gang.led_by_name), ending, finding.subject.id)
