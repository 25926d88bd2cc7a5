"""Pods whose own labels name an owner in another system, such as a task of Airflow."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.finding import Evidence, Leak, Suspect
from ..._core.text import printable
from ..._owners.reference import Owner
from ..._owners.status import UNRESOLVABLE, OwnerStatus
from ..model.ending import Ending
from ..model.labelled import labelled_owners, may_have_live_labelled_owner
from ..model.marks import OWNER
from ..model.resources import Pod, namespace_key
from ..model.snapshot import Snapshot
from ..model.store import Gap
from ..rule import Finding
from ..targets import deleting, reported

_NO_PROOF = "another instance of that system may have made it; find out, and delete it or give it a keep mark"
_HAS_ANOTHER_OWNER = f"an owner reference, a link or its {OWNER} mark gives it another owner; end that one"


def labelled_owner_ended(cluster: Snapshot) -> Iterator[Finding]:
    """A pod still runs although the task, job or build that made it has ended."""
    for pod in cluster.active_pods if cluster.settings.labelling_systems else ():
        owners = labelled_owners(cluster.settings, pod)
        if owners and not may_have_live_labelled_owner(cluster.settings, cluster.store, pod):
            statuses = {owner: cluster.store.owner_statuses[owner] for owner in owners}
            if not any(status.elsewhere for status in statuses.values()):
                yield from _finding(cluster, pod, statuses)


def warnings(cluster: Snapshot) -> Iterator[str]:
    for error in sorted({status.evidence for status in cluster.store.owner_statuses.values() if status.optional}):
        yield f"Some pods were left alone, because their owners could not be looked up: {error}."
    # This is no error, because one setting can serve several clusters.
    for system in cluster.settings.labelling_systems:
        for name in sorted(system.namespaces or ()):
            if cluster.store.get(namespace_key(name)) is Gap.ABSENT:
                yield f"{system.option}.namespaces has {name}, which this cluster does not have; check the spelling."


def _finding(cluster: Snapshot, pod: Pod, statuses: dict[Owner, OwnerStatus]) -> Iterator[Finding]:
    has_others = cluster.lineage.has_owners(pod) or bool(cluster.settings.links.ties_of(pod))
    if fault := next(filter(None, (_fault(pod, *each) for each in statuses.items())), None):
        if not has_others:
            advice = (each.doubt for each in statuses.values() if each.state == UNRESOLVABLE and each.doubt)
            yield reported(cluster, pod, Evidence(fault, pod.created), next(advice, _NO_PROOF))
        return
    ending = Ending.of_all(
        [
            Ending(str(owner), each.evidence, each.since(cluster.now, pod.created), each.absent, doubt=each.doubt)
            for owner, each in statuses.items()
        ]
    )
    if not has_others and ending.doubt:
        yield Suspect(deleting(cluster, pod), ending.as_evidence(), advice=ending.doubt)
    elif not has_others:
        yield Leak(deleting(cluster, pod), ending.as_evidence())
    # A task that succeeds may leave a Job running on purpose. Where the other owners have ended, their rules apply.
    elif all(status.failed for status in statuses.values()) and not cluster.lineage.abandoned(pod):
        yield reported(cluster, pod, ending.as_evidence(), _HAS_ANOTHER_OWNER)


def _fault(pod: Pod, owner: Owner, status: OwnerStatus) -> str | None:
    """Why the status says nothing about this pod."""
    if status.state == UNRESOLVABLE:
        return f"it {status.evidence}"
    when = status.why_not_covered(pod.created)
    return when and f"it was made {when} {printable(owner)}"
