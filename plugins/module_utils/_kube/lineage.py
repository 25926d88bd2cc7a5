"""Who owns what, and whether those owners have ended."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from .._core.text import quoted, some
from .._core.times import format_duration, latest
from .._owners.fate import ALIVE, ENDED, UNRESOLVABLE, Fate
from .._owners.reference import Owner, PodOwner, Unresolvable, parse_owner
from .kinds import POD
from .marks import OWNER
from .resources import Key, Reference, Resource, namespace_key, pod_key
from .settings import Settings
from .store import Gap, Store, Unreadable

# Anyone can make a chain of references longer than Python's stack; past this, all counts as alive.
_DEEPEST = 50


class Retention(NamedTuple):
    """A finished owner's own wish that its workers stay, for good or until some time."""

    owner: str
    until: float = math.inf


class Ending(NamedTuple):
    """Proof that something has ended."""

    owner: str
    evidence: str
    since: float | None
    absent: bool = False
    retention: Retention | None = None
    finalized: bool = False

    @classmethod
    def of_all(cls, endings: Sequence[Ending]) -> Ending:
        if len(endings) == 1:
            return endings[0]
        return cls(
            min(ending.owner for ending in endings),
            some(dict.fromkeys(ending.evidence for ending in endings)),
            latest(*(ending.since for ending in endings)),
            any(ending.absent for ending in endings),
            _longest(ending.retention for ending in endings),
            any(ending.finalized for ending in endings),
        )

    def covers(self, dependent: Resource) -> bool:
        """Something made after its supposed owner ended belongs to a later run."""
        return self.since is None or dependent.created is None or dependent.created <= self.since


class Abandoned(NamedTuple):
    """The highest live object under owners that have all ended."""

    top: Resource
    ending: Ending


class Lineage:
    def __init__(self, store: Store, settings: Settings, now: float):
        self._store = store
        self._settings = settings
        self._now = now
        self._abandoned: dict[str, tuple[Abandoned, ...]] = {}
        self._endings: dict[str, Ending | None] = {}
        self._depth = 0

    def owners(self, resource: Resource) -> tuple[Reference, ...]:
        marked = self._marked_owner(resource)
        return (*resource.references, marked) if isinstance(marked, Reference) else resource.references

    def resolve(self, reference: Reference) -> Resource | Gap | Unreadable:
        answer = self._store.get(reference.key)
        return Gap.ABSENT if isinstance(answer, Resource) and answer.uid != reference.uid else answer

    def unresolvable(self, resource: Resource) -> str | None:
        """Why some owner of `resource` can never be judged by this run, if that is so."""
        marked = self._marked_owner(resource)
        if isinstance(marked, Unresolvable):
            return f"its {OWNER} mark {marked.reason}"
        for reference in self.owners(resource):
            answer = self._store.get(reference.key)
            if answer is Gap.NOT_SERVED:
                return f"its owner {quoted(reference.key)} is nothing that this cluster can hold"
            if reference.by_mark and isinstance(answer, Unreadable) and answer.forbidden:
                return f"its {OWNER} mark names {reference.key}, which this run may not read"
        return None

    def may_have_live_marked_owner(self, resource: Resource, going: Collection[str]) -> bool:
        marked = self._marked_owner(resource)
        if not isinstance(marked, Reference):
            return marked is not None and not isinstance(marked, Ending)
        owner = self.resolve(marked)
        return not (marked.uid in going or owner is Gap.ABSENT or (isinstance(owner, Resource) and self.ending(owner)))

    def controller(self, resource: Resource) -> Resource | Gap | Unreadable:
        """What would replace `resource`; ABSENT if nothing would."""
        reference = next((reference for reference in resource.references if reference.controller), None)
        if reference is None or not self._settings.kinds.replaces(reference.key, resource.key):
            return Gap.ABSENT
        answer = self.resolve(reference)
        return Gap.ABSENT if isinstance(answer, Resource) and answer.ended_as else answer

    def ancestor_keys(self, resources: Iterable[Resource]) -> list[Key]:
        """Every owner that is named, at any height, whether or not it exists."""
        keys: dict[Key, None] = {}
        unvisited = list(resources)
        while unvisited:
            for reference in self.owners(unvisited.pop()):
                if reference.key not in keys:
                    keys[reference.key] = None
                    if isinstance(owner := self.resolve(reference), Resource):
                        unvisited.append(owner)
        return list(keys)

    def descendants(self, resource: Resource) -> list[Resource]:
        """All that the garbage collector might take with `resource`."""
        return descendants(resource, self._children)

    def ending(self, resource: Resource) -> Ending | None:
        """Proof that `resource` has finished for good: nothing above it may still run it again."""
        if not resource.ended_as or resource.terminating or self._depth > _DEEPEST:
            return None
        if resource.uid not in self._endings:
            self._endings[resource.uid] = None
            self._depth += 1
            self._endings[resource.uid] = self._prove_ending(resource)
            self._depth -= 1
        return self._endings[resource.uid]

    def absence(self, key: Key, dependent: Resource, identity: str = "") -> Ending:
        successor = self._store.get(key)
        if isinstance(successor, Resource):
            since = latest(dependent.created, successor.created)
            return Ending(identity or str(key), f"{key} has been replaced by another with its name", since, True)
        return Ending(identity or str(key), f"{key} does not exist", dependent.created, True)

    def has_owners(self, resource: Resource) -> bool:
        return bool(resource.references) or OWNER in resource.annotations

    def ending_of_owners(self, resource: Resource) -> Ending | None:
        """Proof that `resource` has owners, and that each of them has itself ended."""
        branches = self._find_tops(resource) if self.has_owners(resource) else ()
        return next((branch.ending for branch in branches if branch.top is resource), None)

    def abandoned(self, resource: Resource) -> tuple[Abandoned, ...]:
        """The tops of the branch that `resource` hangs in, if every owner above it has ended; else nothing."""
        if not self.has_owners(resource):
            return ()
        if resource.uid not in self._abandoned:
            # Set first, so that a cycle of references counts as alive.
            self._abandoned[resource.uid] = ()
            if not resource.ended_as and self._settings.kinds.is_known(resource.key) and self._depth <= _DEEPEST:
                self._depth += 1
                self._abandoned[resource.uid] = self._find_tops(resource)
                self._depth -= 1
        return self._abandoned[resource.uid]

    def _find_tops(self, resource: Resource) -> tuple[Abandoned, ...]:
        marked = self._marked_owner(resource)
        if isinstance(marked, (Unresolvable, Fate)):
            return ()
        endings = [marked] if isinstance(marked, Ending) else []
        higher: dict[str, Abandoned] = {}
        for reference in self.owners(resource):
            owner = self.resolve(reference)
            if reference.uid == getattr(self._settings.finalized, "uid", None):
                endings.append(Ending(reference.uid, f"{reference.key} was finalized", self._now, finalized=True))
            elif owner is Gap.ABSENT:
                endings.append(self.absence(reference.key, resource, reference.uid))
            elif not isinstance(owner, Resource):
                return ()
            elif (ending := self.ending(owner)) and ending.covers(resource):
                endings.append(ending)
            elif not reference.by_mark and (above := self.abandoned(owner)):
                higher.update((branch.top.uid, branch) for branch in above)
            else:
                return ()
        return tuple(higher.values()) or (Abandoned(resource, Ending.of_all(endings)),)

    def _prove_ending(self, resource: Resource) -> Ending | None:
        since, retentions = resource.ended_at, [_retention(resource)]
        for reference in resource.references:
            owner = self.resolve(reference)
            if owner is Gap.ABSENT or self._settings.kinds.never_ends(reference.key):
                continue
            above = self.ending(owner) if isinstance(owner, Resource) else None
            if above is None:
                return None
            since = latest(since, above.since)
            retentions.append(above.retention)
        ended = resource.ended_at
        how_long = f" for {format_duration(self._now - ended)}" if ended is not None and ended <= self._now else ""
        return Ending(
            resource.uid, f"{resource} has been {resource.ended_as}{how_long}", since, False, _longest(retentions)
        )

    def foreign_owner(self, resource: Resource) -> Owner | None:
        """The owner in another system that the resource's mark names."""
        owner = parse_owner(resource.annotations[OWNER]) if OWNER in resource.annotations else None
        is_local = isinstance(owner, PodOwner) and owner.cluster in (".", self._settings.cluster_name)
        return None if is_local or isinstance(owner, Unresolvable) else owner

    def _foreign_ending(self, owner: Owner, resource: Resource) -> Ending | Unresolvable | Fate:
        fate = self._store.fates.get(owner) or Fate(UNRESOLVABLE, f"{quoted(owner)} names another system")
        if fate.state == UNRESOLVABLE:
            return Unresolvable(fate.evidence)
        if fate.state != ENDED or not fate.covers(resource.created):
            return Fate(ALIVE)
        since = fate.since(self._now, resource.created)
        return Ending(str(owner), fate.evidence, since, fate.absent, finalized=owner == self._settings.finalized)

    def _marked_owner(self, resource: Resource) -> Reference | Ending | Unresolvable | Fate | None:
        """A pod of this cluster, or else what is known of an owner elsewhere: a Fate if it may be alive."""
        if OWNER not in resource.annotations:
            return None
        if foreign := self.foreign_owner(resource):
            return self._foreign_ending(foreign, resource)
        owner = parse_owner(resource.annotations[OWNER])
        if not isinstance(owner, PodOwner):
            return owner if isinstance(owner, Unresolvable) else None
        # The UID decides: a mark built from $HOSTNAME can have the wrong name for a pod that is alive.
        key = self._pod_keys.get(owner.uid) or pod_key(owner.namespace, owner.name)
        # A sweep of some namespaces cannot rule out that the pod lives in another.
        if self._settings.scope.namespaces and self._store.get(namespace_key(key.namespace)) is Gap.ABSENT:
            return Unresolvable(f"names the namespace {quoted(key.namespace)}, which does not exist")
        return Reference(key, owner.uid, by_mark=True)

    @cached_property
    def _pod_keys(self) -> dict[str, Key]:
        return {pod.uid: pod.key for pod in self._store.all(POD)}

    @cached_property
    def _children(self) -> dict[str, list[Resource]]:
        return children_by_owner(self._store.all())


def children_by_owner(resources: Iterable[Resource]) -> dict[str, list[Resource]]:
    children = defaultdict(list)
    for resource in resources:
        for reference in resource.references:
            children[reference.uid].append(resource)
    return children


def descendants(resource: Resource, children: Mapping[str, list[Resource]]) -> list[Resource]:
    found = {resource.uid: resource}
    unvisited = [resource]
    while unvisited:
        for child in children.get(unvisited.pop().uid, ()):
            if child.uid not in found:
                found[child.uid] = child
                unvisited.append(child)
    return list(found.values())[1:]


def _retention(owner: Resource) -> Retention | None:
    seconds = owner.facts.get("keeps_workers_for")
    if seconds is not None and owner.ended_at is not None:
        return Retention(str(owner), owner.ended_at + seconds)
    return Retention(str(owner)) if owner.facts.get("keeps_workers") else None


def _longest(retentions: Iterable[Retention | None]) -> Retention | None:
    return max(filter(None, retentions), key=lambda retention: retention.until, default=None)
