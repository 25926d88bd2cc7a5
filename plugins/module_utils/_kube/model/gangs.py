"""Gangs: the workloads and pods of one namespace that share a value of the gang label."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from ..._core.finding import SharedReads
from ..._core.slips import is_slip, is_slip_for_label, spellings_in
from .ending import Ending
from .holders import CLAIM, KUEUE_WORKLOAD, POD_GROUPS, VOLUME_CLAIM
from .kinds import POD, is_revision
from .marks import OWNER, ROLE
from .member import Member
from .released import ReleasedLeader
from .resources import Pod, Resource
from .snapshot import Snapshot
from .store import Gap, Read, Search, Unreadable

_OTHER_ROLES = ("loader", "reader", "header")


class Gang:
    def __init__(self, cluster: Snapshot, namespace: str, gang_id: str, members: list[Member]):
        self._cluster = cluster
        self.id = gang_id
        self.name = f"gang {namespace}/{gang_id}"
        self.namespace = namespace
        self.members = members
        by_label = [m for m in members if any(map(_has_leader_label, (m.top, *m.labelled)))]
        by_name = (m for m in members if any(map(self._is_named_as_leader, (m.top, *m.labelled))))
        self.led_by_name = [] if by_label else list(by_name)
        self.leaders = by_label or self.led_by_name
        self._released = cluster.derived(_released_leaders).get((namespace, gang_id), [])
        self._all_leaders = [*self.leaders, *(leader.member for leader in self._released)]
        self.is_leaderless = not self._all_leaders
        self._leader_uids = {leader.top.uid for leader in self.leaders}
        self.workers = [member for member in members if member.top.uid not in self._leader_uids]

    @cached_property
    def ending(self) -> Ending | None:
        """Proof that the gang has leaders and that all of them have ended."""
        endings = [ending for leader in self.leaders if (ending := self._cluster.lineage.ending(leader.top))]
        endings += [leader.ending for leader in self._released]
        return Ending.of_all(endings) if endings and len(endings) == len(self._all_leaders) else None

    @cached_property
    def depends_on(self) -> tuple[Read, ...]:
        """The leaders, and the lists in which a new leader of any kind would appear."""
        workloads = (Search(*kind, self.namespace) for kind in self._cluster.settings.kinds.of_runs)
        pods = Search(*POD, self.namespace, self._cluster.settings.gang.selector)
        return (
            *(each.key for leader in self._all_leaders for each in (leader.top, *leader.labelled)),
            pods,
            *workloads,
        )

    @cached_property
    def shared_reads(self) -> SharedReads[Read]:
        return SharedReads(self.depends_on)

    @cached_property
    def sign_of_another_leader(self) -> str | None:
        """Something alive that may lead the gang, although it is not among its leaders."""
        cluster = self._cluster
        unfinished = [member for member in self.workers if not member.top.ended_as]
        for member in unfinished:
            if any(self._is_named_as_leader(each) for each in (member.top, *member.labelled) if not each.ended_as):
                return f"{member.top} is alive and has a leader's name; if it leads, give it the label {ROLE}=leader"
            if any(map(_seems_meant_to_lead, (member.top, *member.labelled))):
                return f"{member.top} is alive and seems meant to lead; if so, give it exactly the label {ROLE}=leader"
        by_name = (*self.led_by_name, *(leader.member for leader in self._released if leader.by_name))
        if any(not self._is_named_as_leader(leader.top) for leader in by_name):
            for member in (member for member in unfinished if not cluster.pods_going_with(member.top)):
                return f"leaders are known by their pods' names, and {member.top} has no pod yet"
        for other in cluster.derived(_live_with_leader_label).get((self.namespace, self.id), ()):
            return f"{other} is alive and has the leader's label"
        for other in cluster.derived(_leaders_with_a_slip).get((self.namespace, self.id), ()):
            label = cluster.settings.gang.label
            return f"{other} is alive and seems meant to lead; if so, give it exactly the label {label}"
        return None

    def pods(self, member: Member) -> list[Pod]:
        return [pod for pod in self._cluster.pods_going_with(member.top) if self._cluster.is_active(pod)]

    def is_of_a_later_run(self, member: Member) -> bool:
        ended = self._led_until
        return ended is not None and (member.joined is None or member.joined > ended)

    @cached_property
    def _led_until(self) -> float | None:
        ended = self.ending.since if self.ending else None
        # A leader that is a leak from the moment that it was made has no time of ending. It has led until now.
        if self._released and ended is not None and any(ended <= (m.top.created or 0) for m in self._all_leaders):
            return self._cluster.now
        return ended

    def also_serves_another(self, member: Member) -> bool:
        """Whether the member has an owner that may be alive, outside the gang and not shared with a leader."""
        lineage, top = self._cluster.lineage, member.top
        shared = self._uids_and_marks_of_the_gang
        if top.annotations.get(OWNER) not in shared and lineage.may_have_live_marked_owner(top, shared):
            return True
        runs = filter(self._cluster.settings.kinds.may_use, top.references)
        owners = (lineage.resolve(reference) for reference in runs if reference.uid not in shared)
        return any(isinstance(owner, Resource) and not owner.ended_as for owner in owners)

    @cached_property
    def _uids_and_marks_of_the_gang(self) -> set[str]:
        leaders = [each for leader in self._all_leaders for each in (leader.top, *leader.labelled)]
        return {
            *(each.uid for member in (*self.members, *self._all_leaders) for each in (member.top, *member.labelled)),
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
        # A workload without the label is a member only if all of its pods have the label.
        is_labelled = self.id in member.top.named_in(label)
        if self._cluster.settings.kinds.own_marks_only(member.top.key) and member.top.labels.get(label) != self.id:
            return (
                f"it may have work that is not of this gang; if not, put the label {label} on the {member.top.key.kind}"
            )
        if set(member.top.named_in(label)) - {self.id}:
            return "its labels or templates name another gang"
        for resource in below:
            gangs = resource.named_in(label)
            is_outside = self.id not in gangs if gangs else isinstance(resource, Pod) and not is_labelled
            is_unused = is_revision(resource) and not self._cluster.pods_going_with(resource)
            if is_outside and not resource.ended_as and not is_unused:
                return "it also runs pods that are not of this gang"
        return None

    def _is_named_as_leader(self, resource: Resource) -> bool:
        return fnmatchcase(resource.key.name, self._cluster.settings.gang.leader)


def gang_searches(cluster: Snapshot) -> list[Search]:
    """The labelled objects, and then, where there are any, the workloads that may have the label on a template."""
    kinds, wanted = cluster.settings.kinds, cluster.settings.gang.selector
    labelled = (search._replace(labels=wanted) for search in cluster.searches(POD, *kinds.of_runs))
    namespaces = sorted({resource.key.namespace for resource, _unused in _labelled(cluster)} - {""})
    return [*labelled, *cluster.searches(*kinds.of_runs, within=namespaces)]


def _labelled(cluster: Snapshot) -> Iterator[tuple[Resource, str]]:
    settings = cluster.settings.gang
    pods = (pod for pod in cluster.pods if settings.label in pod.labels)
    for resource in (*pods, *cluster.objects(*cluster.settings.kinds.of_runs)):
        own = resource.labels.get(settings.label)
        gang_ids = set(resource.named_in(settings.label)) if resource.facts else {own} if own else set()
        # A workload whose templates name several gangs may lead each of them.
        if (
            len(gang_ids) > 1
            and not _has_leader_label(resource)
            and not fnmatchcase(resource.key.name, settings.leader)
        ):
            gang_ids = {own} if own else set()
        for gang_id in sorted(gang_ids):
            if settings.selector.matches({settings.label: gang_id}):
                yield resource, gang_id


def _live_with_leader_label(cluster: Snapshot) -> dict[tuple[str, str], list[Resource]]:
    """By namespace and gang: objects that cannot be members, such as a CronJob or an owner of an unknown kind."""
    label, found = cluster.settings.gang.label, defaultdict(list)
    not_leaders = {POD, *cluster.settings.kinds.of_runs, *POD_GROUPS, KUEUE_WORKLOAD, CLAIM, VOLUME_CLAIM}
    for each in cluster.store.all():
        if each.key[:2] not in not_leaders and label in each.labels and _seems_meant_to_lead(each):
            found[each.key.namespace, each.labels[label]].append(each)
    return found


def _leaders_with_a_slip(cluster: Snapshot) -> dict[tuple[str, str], list[Resource]]:
    """By namespace and gang: live leaders that are no members, because the name of their gang label is misspelt."""
    label, found = cluster.settings.gang.label, defaultdict(list)
    for each in (*cluster.active_pods, *cluster.objects(*cluster.settings.kinds.of_runs)):
        if each.ended_as or is_revision(each) or each.named_in(label) or not _seems_meant_to_lead(each):
            continue
        for marks in (each.labels, *each.templates):
            for name in (name for name in marks if is_slip_for_label(name, label)):
                found[each.key.namespace, marks[name]].append(each)
    return found


def _released_leaders(cluster: Snapshot) -> dict[tuple[str, str], list[ReleasedLeader]]:
    """By namespace and gang. One that is still there, or whose name is in use again, proves nothing."""
    found = defaultdict(list)
    for leader in cluster.released.leaders:
        if cluster.store.get(leader.member.top.key) is Gap.ABSENT:
            found[leader.member.top.key.namespace, leader.gang_id].append(leader)
    return found


def _has_leader_label(resource: Resource) -> bool:
    """An annotation on the object itself is only a sign that it may lead."""
    return any(marks.get(ROLE) == "leader" for marks in (resource.labels, *resource.templates))


def _seems_meant_to_lead(resource: Resource) -> bool:
    places = (resource.labels, resource.annotations, *resource.templates)
    roles = (marks[name].strip().lower() for marks in places for name in spellings_in(marks, "role"))
    return any(is_slip(role, "leader") and role not in _OTHER_ROLES for role in roles)


def find_gangs(cluster: Snapshot) -> list[Gang]:
    """The gangs in scope. One that could not be read completely is left out: the unread part may be its leader."""
    members: dict[tuple[str, str], dict[str, Member]] = defaultdict(dict)
    unreadable = set()
    for resource, gang_id in _labelled(cluster):
        gang, top = (resource.key.namespace, gang_id), _top(cluster, resource)
        if top is None:
            unreadable.add(gang)
        # An old ReplicaSet keeps the label of a gang that its Deployment has left.
        elif isinstance(resource, Pod) or gang_id in top.named_in(cluster.settings.gang.label):
            members[gang].setdefault(top.uid, Member(top)).labelled.append(resource)
    gangs = (
        # A workload of a cluster-scoped kind belongs to the gangs with its id in every namespace.
        Gang(cluster, namespace, gang_id, list({**members.get(("", gang_id), {}), **found}.values()))
        for (namespace, gang_id), found in members.items()
        if namespace and (namespace, gang_id) not in unreadable
    )
    return [g for g in gangs if not any(isinstance(cluster.store.failure(w), Unreadable) for w in g.depends_on)]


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
