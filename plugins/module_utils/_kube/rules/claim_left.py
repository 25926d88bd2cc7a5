"""DRA ResourceClaims that keep their devices for pods that have ended."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from ..._core.finding import Evidence, Leak
from ..actions import ReleaseClaim
from ..model.ending import Ending
from ..model.holders import CLAIM
from ..model.kinds import POD
from ..model.resources import Reference, Resource, pod_key
from ..model.snapshot import Snapshot
from ..model.store import Gap, Search
from ..rule import Finding, Need, Target


def claim_left(cluster: Snapshot) -> Iterator[Finding]:
    """Every consumer of an allocated claim is gone. A claim with no consumer was allocated ahead, on purpose."""
    users = defaultdict(set)
    for pod in cluster.pods:
        for claim_key in cluster.claims_of(pod) if not pod.ended_as else ():
            users[claim_key].add(pod.uid)
    for claim in cluster.objects(CLAIM):
        consumers = claim.facts["consumers"]
        endings = [ending for consumer in consumers if (ending := _ending(cluster, claim, consumer))]
        if claim.facts["allocated"] and endings and len(endings) == len(consumers):
            ending = Ending.of_all(endings)
            yield Leak(
                Target(claim.subject, ReleaseClaim(claim), holdings={claim.uid: claim.facts["devices"]}),
                Evidence(f"it is reserved for no running pod: {ending.evidence}", ending.since, ending.absent),
                depends_on=(Search(*POD, claim.key.namespace),),
                after=frozenset(users[claim.key]),
            )


def needs(cluster: Snapshot) -> Iterator[Need]:
    return map(Need, cluster.searches(CLAIM))


def _ending(cluster: Snapshot, claim: Resource, consumer: dict[str, str]) -> Ending | None:
    if consumer.get("apiGroup") or consumer["resource"] != "pods":
        return None
    key = pod_key(claim.key.namespace, consumer["name"])
    pod = cluster.lineage.resolve(Reference(key, consumer["uid"]))
    if pod is Gap.ABSENT:
        return cluster.lineage.absence(key, claim, consumer["uid"])
    if isinstance(pod, Resource) and pod.ended_as:
        return Ending(pod.uid, f"{pod} is {pod.ended_as}", pod.ended_at)
    return None
