"""Gangs: the workloads and pods of one namespace that share a value of the gang label."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property

from .._core.times import latest
from .kinds import POD
from .lineage import Ending
from .marks import MIRROR_POD, OWNER, ROLE
from .resources import Key, Pod, Resource
from .snapshot import Snapshot
from .store import Gap, Search, Unreadable


@dataclass
class Member:
    """The highest object that would replace the labelled ones under it."""

    top: Resource
    labelled: list[Resource] = field(default_factory=list)

    @property
    def joined(self) -> float | None:
        first = min((resource.created for resource in self.labelled if resource.created), default=None)
        return latest(self.top.created, first)


class Gang:
    def __init__(self, cluster: Snapshot, namespace: str, gang_id: str, members: list[Member]):
        self._cluster = cluster
        self.id = gang_id
        self.name = f"gang {namespace}/{gang_id}"
        self.namespace = namespace
        self.members = members
        self.leaders = [m for m in members if any("leader" in r.named_in(ROLE) for r in (m.top, *m.labelled))] or [
            m for m in members if any(self._is_named_as_leader(r) for r in (m.top, *m.labelled))
        ]
        self._leader_uids = {leader.top.uid for leader in self.leaders}
        self.workers = [member for member in members if member.top.uid not in self._leader_uids]

    @cached_property
    def ending(self) -> Ending | None:
        """Proof that the gang has leaders and that all of them have ended."""
        endings = [ending for leader in self.leaders if (ending := self._cluster.lineage.ending(leader.top))]
        return Ending.of_all(endings) if endings and len(endings) == len(self.leaders) else None

    @cached_property
    def witnesses(self) -> tuple[Key | Search, ...]:
        """A new leader of any kind would change the verdict."""
        return (*(leader.top.key for leader in self.leaders), *searches(self._cluster, [self.namespace]))

    def pods(self, member: Member) -> list[Pod]:
        return [pod for pod in self._cluster.pods_going_with(member.top) if self._cluster.is_active(pod)]

    def is_of_a_later_run(self, member: Member) -> bool:
        ended = self.ending.since if self.ending else None
        return ended is not None and (member.joined is None or member.joined > ended)

    def also_serves_another(self, member: Member) -> bool:
        """Whether it names a pod or a run that may be alive, and that is neither of the gang nor a leader's owner."""
        lineage, top = self._cluster.lineage, member.top
        shared = self._uids_and_marks_of_the_gang
        if top.annotations.get(OWNER) not in shared and lineage.may_have_live_marked_owner(top, shared):
            return True
        pods = (lineage.resolve(r) for r in top.references if r.key[:2] == POD and r.uid not in shared)
        return any(isinstance(pod, Resource) and not pod.ended_as for pod in pods)

    @cached_property
    def _uids_and_marks_of_the_gang(self) -> set[str]:
        leaders = [each for leader in self.leaders for each in (leader.top, *leader.labelled)]
        return {
            *(each.uid for member in self.members for each in (member.top, *member.labelled)),
            *(reference.uid for leader in leaders for reference in self._cluster.lineage.owners(leader)),
            *(leader.annotations[OWNER] for leader in leaders if OWNER in leader.annotations),
        }

    def obstacle(self, member: Member, *, spare_leaders: bool = True) -> str | None:
        """Why stopping the member would be futile, or would stop more than the member."""
        lineage, label = self._cluster.lineage, self._cluster.settings.gang.label
        controller = lineage.controller(member.top)
        if controller is not Gap.ABSENT and not (isinstance(controller, Resource) and controller.key[:2] == POD):
            return "its controller is of a kind that is not known and would replace it; add that to workload_kinds"
        below = lineage.descendants(member.top)
        if spare_leaders and any(resource.uid in self._leader_uids for resource in below):
            return "it owns the leader"
        # A workload without the label is a member only through its pods, so all of them must be.
        is_labelled = self.id in member.top.named_in(label)
        for resource in below:
            gangs = resource.named_in(label)
            is_outside = self.id not in gangs if gangs else isinstance(resource, Pod) and not is_labelled
            if (
                is_outside
                and not resource.ended_as
                and (isinstance(resource, Pod) or self._cluster.pods_going_with(resource))
            ):
                return "it also runs pods that are not of this gang"
        return None

    def _is_named_as_leader(self, resource: Resource) -> bool:
        return fnmatchcase(resource.key.name, self._cluster.settings.gang.leader)


def searches(cluster: Snapshot, namespaces: list[str] | None = None) -> list[Search]:
    kinds, wanted = cluster.settings.kinds, cluster.settings.gang.selector
    # A launcher's runs are gangs of their own; it is not a member of any.
    of_members = [POD, *(name for name, kind in kinds.workloads.items() if kind.can_end or not kind.is_launcher)]
    places = namespaces or cluster.scope.namespaces or [""]
    return [
        *(Search(*kind, namespace, wanted) for kind in of_members for namespace in places),
        *(Search(*kind, namespace) for kind in kinds.suspendable for namespace in namespaces or ()),
    ]


def needs(cluster: Snapshot) -> list[Search]:
    """The labelled objects, and then, where there are any, the workloads that have the label only on a template."""
    namespaces = sorted({resource.key.namespace for resource, _ in _labelled(cluster)})
    return [*searches(cluster), *cluster.searches(*cluster.settings.kinds.suspendable, within=namespaces)]


def _labelled(cluster: Snapshot) -> Iterator[tuple[Resource, str]]:
    label, wanted = cluster.settings.gang.label, cluster.settings.gang.selector
    for resource in cluster.objects(*{search[:2] for search in searches(cluster)}):
        gang_ids = resource.named_in(label) if resource.facts else [resource.labels.get(label, "")]
        gang_id = resource.labels.get(label) or (gang_ids[0] if len(set(gang_ids)) == 1 else "")
        if gang_id and wanted.matches({label: gang_id}) and MIRROR_POD not in resource.annotations:
            yield resource, gang_id


def find_gangs(cluster: Snapshot) -> list[Gang]:
    """The gangs in scope, less those of which any part could not be read: that part could be the leader."""
    members: dict[tuple[str, str], dict[str, Member]] = defaultdict(dict)
    unreadable = set()
    for resource, gang_id in _labelled(cluster):
        gang, top = (resource.key.namespace, gang_id), _top(cluster, resource)
        if top is None:
            unreadable.add(gang)
        # An old ReplicaSet keeps the label of a gang that its Deployment has left.
        elif isinstance(resource, Pod) or gang_id in top.named_in(cluster.settings.gang.label):
            members[gang].setdefault(top.uid, Member(top)).labelled.append(resource)
    gangs = (Gang(cluster, *gang, list(found.values())) for gang, found in members.items() if gang not in unreadable)
    return [g for g in gangs if not any(isinstance(cluster.store.failure(w), Unreadable) for w in g.witnesses)]


def _top(cluster: Snapshot, resource: Resource) -> Resource | None:
    kinds, seen = cluster.settings.kinds, {resource.uid}
    while reference := next((reference for reference in resource.references if reference.controller), None):
        owner = cluster.lineage.resolve(reference)
        if isinstance(owner, Unreadable):
            return None
        is_workload = reference.key[:2] in kinds.workloads and kinds.replaces(reference.key, resource.key)
        if not isinstance(owner, Resource) or not is_workload or owner.uid in seen:
            break
        seen.add(owner.uid)
        resource = owner
    return resource
