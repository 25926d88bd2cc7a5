"""Who owns what, and whether those owners have ended."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from ..._core.text import quoted
from ..._core.times import format_duration, latest
from ..._owners.reference import Owner, PodOwner, Unresolvable, parse_owner
from ..._owners.status import ENDED, UNRESOLVABLE
from .doubts import sign_of_restore, sign_of_rollback
from .ending import Ending, longest, retention_of
from .kinds import POD
from .labelled import may_have_live_labelled_owner
from .marks import OWNER
from .resources import Key, Pod, Reference, Resource, namespace_key, pod_key
from .settings import Settings
from .store import Gap, Store, Unreadable

# Anyone can make a chain of references longer than Python's stack. A longer one is reported, and counts as alive.
_DEEPEST = 50

_Proof = TypeVar("_Proof")


class _TooDeep(Exception):
    pass


class _Mark(NamedTuple):
    """What an owner mark says. With no field set, it names an owner in another system that may be alive."""

    # A pod of this cluster.
    reference: Reference | None = None
    # The end of an owner in another system.
    ending: Ending | None = None
    # Why this run can never judge it.
    fault: str = ""


class Abandoned(NamedTuple):
    """The highest live object under owners that have all ended."""

    top: Resource
    ending: Ending
    # It is a workload that no owner ran as its own work, so it may be meant to stay.
    outlived: bool = False


class Lineage:
    def __init__(self, store: Store, settings: Settings, now: float):
        self._store = store
        self._settings = settings
        self._now = now
        self._tops: dict[str, tuple[Abandoned, ...]] = {}
        self._endings: dict[str, Ending | None] = {}
        self._in_unfinished_job: dict[str, bool] = {}
        self._depth = 0
        self._too_deep: set[str] = set()

    def owners(self, resource: Resource) -> tuple[Reference, ...]:
        mark = self._mark(resource)
        return (*resource.references, mark.reference) if mark and mark.reference else resource.references

    def resolve(self, reference: Reference) -> Resource | Gap | Unreadable:
        answer = self._store.get(reference.key)
        return Gap.ABSENT if isinstance(answer, Resource) and answer.uid != reference.uid else answer

    def unresolvable(self, resource: Resource) -> str | None:
        """Why some owner of `resource` can never be judged by this run, if that is so."""
        if (mark := self._mark(resource)) and mark.fault:
            return f"its {OWNER} mark {mark.fault}"
        for reference in self.owners(resource):
            answer = self._store.get(reference.key)
            if answer is Gap.NOT_SERVED:
                return f"its owner {quoted(reference.key)} is nothing that this cluster can hold"
            if reference.by_mark and isinstance(answer, Unreadable) and answer.forbidden:
                return f"its {OWNER} mark names {reference.key}, which this run may not read"
        self.abandoned(resource)
        if resource.uid in self._too_deep:
            return f"its chain of owners is longer than {_DEEPEST}, which is as far as a sweep follows one"
        return None

    def may_have_live_marked_owner(self, resource: Resource, going: Collection[str], text: str | None = None) -> bool:
        """Whether its owner mark, or the mark `text`, names an owner that may be alive and is not `going`."""
        mark = self._mark(resource) if text is None else self._parse_mark(text, resource)
        if mark is None or mark.reference is None:
            return mark is not None and mark.ending is None
        marked = mark.reference
        if marked.uid in going:
            return False
        owner = self.resolve(marked)
        if owner is Gap.ABSENT:
            return bool(self.absence(marked.key, resource).doubt)
        return not (isinstance(owner, Resource) and self.ending(owner))

    def controller(self, resource: Resource) -> Resource | Gap | Unreadable:
        """The controller that would create `resource` again after its deletion. ABSENT if there is none."""
        reference = next((reference for reference in resource.references if reference.controller), None)
        if reference is None or not self._settings.kinds.replaces(reference.key, resource.key):
            return Gap.ABSENT
        answer = self.resolve(reference)
        return Gap.ABSENT if isinstance(answer, Resource) and answer.ended_as else answer

    def ancestor_keys(self, resources: Iterable[Resource]) -> list[Key]:
        """The keys of the owners, of their owners and so on, whether or not they exist."""
        keys: dict[Key, None] = {}
        unvisited = list(resources)
        while unvisited:
            for reference in self.owners(unvisited.pop()):
                if reference.key not in keys:
                    keys[reference.key] = None
                    if isinstance(owner := self.resolve(reference), Resource):
                        unvisited.append(owner)
        return list(keys)

    def children(self, resource: Resource) -> Sequence[Resource]:
        return self._children.get(resource.uid, ())

    def descendants(self, resource: Resource) -> list[Resource]:
        """All that the garbage collector might take with `resource`."""
        return descendants(resource, self._children)

    def ending(self, resource: Resource) -> Ending | None:
        """Proof that `resource` has finished, and that none of its owners may run it again."""
        if not resource.ended_as or resource.terminating:
            return None
        return self._once(self._endings, resource, self._prove_ending, None)

    def absence(self, key: Key, dependent: Resource, identity: str = "") -> Ending:
        key, namesake = self._store.located(key), self._store.get(key)
        ending = Ending(identity or str(key), f"{key} does not exist", dependent.created, absent=True)
        if isinstance(namesake, Resource):
            since = latest(dependent.created, namesake.created)
            ending = ending._replace(evidence=f"{key} has been replaced by another with its name", since=since)
        return ending._replace(doubt=sign_of_restore(dependent, self._live_line(namesake)))

    def _live_line(self, namesake: object) -> list[Resource]:
        """It and its ancestors, unless it is missing or has ended."""
        if not isinstance(namesake, Resource) or self.ending(namesake):
            return []
        above = map(self._store.get, self.ancestor_keys([namesake]))
        return [namesake, *(each for each in above if isinstance(each, Resource))]

    def has_owners(self, resource: Resource) -> bool:
        return bool(resource.references) or OWNER in resource.annotations

    def ending_of_owners(self, resource: Resource) -> Ending | None:
        """Proof that `resource` has owners, and that each of them has itself ended."""
        branches = self._once(self._tops, resource, self._find_tops, ()) if self.has_owners(resource) else ()
        return next((branch.ending for branch in branches if branch.top is resource), None)

    def abandoned(self, resource: Resource) -> tuple[Abandoned, ...]:
        """The highest running ancestors of `resource`, or itself, if every owner above it has ended; else nothing."""
        if resource.ended_as or not self.has_owners(resource) or not self._settings.kinds.is_known(resource.key):
            return ()
        return self._once(self._tops, resource, self._find_tops, ())

    def is_abandoned_for_certain(self, resource: Resource) -> bool:
        branches = self.abandoned(resource)
        return bool(branches) and not any(branch.ending.doubt or branch.outlived for branch in branches)

    def _once(
        self, known: dict[str, _Proof], resource: Resource, prove: Callable[[Resource], _Proof], alive: _Proof
    ) -> _Proof:
        """`prove(resource)`, remembered in `known`. A cycle, or a chain that is too long, gives `alive`."""
        uid = resource.uid
        if self._depth and (self._depth > _DEEPEST or uid in self._too_deep):
            raise _TooDeep
        if uid not in known:
            known[uid] = alive
            self._depth += 1
            try:
                known[uid] = prove(resource)
            except _TooDeep:
                if self._depth > 1:
                    # Forget this one. Its own chain is shorter, and may be within the limit.
                    del known[uid]
                    raise
                self._too_deep.add(uid)
            finally:
                self._depth -= 1
        return known[uid]

    def _find_tops(self, resource: Resource) -> tuple[Abandoned, ...]:
        mark = self._mark(resource)
        if mark is not None and not (mark.reference or mark.ending):
            return ()
        if may_have_live_labelled_owner(self._settings, self._store, resource):
            return ()
        endings = [mark.ending] if mark and mark.ending else []
        higher: dict[str, Abandoned] = {}
        # The owners that still exist. Where none does, the garbage collector deletes the resource anyway.
        finished: list[Key] = []
        for reference in self.owners(resource):
            owner = self.resolve(reference)
            if reference.uid == getattr(self._settings.finalized, "uid", None):
                endings.append(Ending(reference.uid, f"{reference.key} was finalized", self._now, finalized=True))
                finished.append(reference.key)
            elif owner is Gap.ABSENT:
                endings.append(self.absence(reference.key, resource, reference.uid))
            elif not isinstance(owner, Resource):
                return ()
            elif (ending := self.ending(owner)) and ending.covers(resource):
                endings.append(ending)
                finished.append(reference.key)
            elif not reference.by_mark and (above := self.abandoned(owner)):
                higher.update((branch.top.uid, branch) for branch in above)
            else:
                return ()
        is_own_work = mark is not None or any(self._settings.kinds.is_own_work(key, resource) for key in finished)
        outlived = bool(finished) and not is_own_work
        if higher:
            return tuple(higher.values())
        ending = Ending.of_all(endings)
        if mark and not ending.doubt:
            ending = ending._replace(doubt=sign_of_rollback(resource, OWNER, self.children))
        return (Abandoned(resource, ending, outlived),)

    def _prove_ending(self, resource: Resource) -> Ending | None:
        ended = resource.ended_at or self._last_end_of_a_container(resource)
        since, retentions = ended, [retention_of(resource)]
        for reference in resource.references:
            owner = self.resolve(reference)
            # A leak under an owner that the role does not cover would be blocked, and so fail the task.
            is_off_limits = isinstance(owner, Unreadable) and owner.optional
            if owner is Gap.ABSENT or (self._settings.kinds.never_ends(reference.key) and not is_off_limits):
                if isinstance(owner, Resource) and self._is_part_of_an_unfinished_job(owner):
                    return None
                continue
            above = self.ending(owner) if isinstance(owner, Resource) else None
            if above is None:
                return None
            since = latest(since, above.since)
            retentions.append(above.retention)
        how_long = f" for {format_duration(self._now - ended)}" if ended is not None and ended <= self._now else ""
        return Ending(
            resource.uid, f"{resource} has been {resource.ended_as}{how_long}", since, False, longest(retentions)
        )

    def _is_part_of_an_unfinished_job(self, workload: Resource) -> bool:
        """A RayCluster never ends, but the RayJob that runs it does, and may try again until then."""
        if workload.uid not in self._in_unfinished_job:
            self._in_unfinished_job[workload.uid] = self._has_unfinished_job_above(workload)
        return self._in_unfinished_job[workload.uid]

    def _has_unfinished_job_above(self, workload: Resource) -> bool:
        kinds, seen, unvisited = self._settings.kinds, {workload.uid}, [workload]
        while unvisited:
            part = unvisited.pop()
            for reference in (each for each in part.references if kinds.runs(each.key, part.key)):
                owner = self.resolve(reference)
                if not kinds.never_ends(reference.key):
                    if owner is not Gap.ABSENT and not (isinstance(owner, Resource) and self.ending(owner)):
                        return True
                elif isinstance(owner, Resource) and owner.uid not in seen:
                    seen.add(owner.uid)
                    unvisited.append(owner)
        return False

    def _last_end_of_a_container(self, workload: Resource) -> float | None:
        """Stands in for the time of ending that a finished workload does not give."""
        pods = (
            () if isinstance(workload, Pod) else (each for each in self.descendants(workload) if isinstance(each, Pod))
        )
        ends = (at for pod in pods for at in (pod.ended_at, *pod.finished_containers.values()))
        return max(filter(None, ends), default=None)

    def foreign_owner(self, resource: Resource) -> Owner | None:
        """The owner in another system that the resource's mark names."""
        owner = parse_owner(resource.annotations[OWNER]) if OWNER in resource.annotations else None
        is_local = isinstance(owner, PodOwner) and self._is_local(owner)
        return None if is_local or isinstance(owner, Unresolvable) else owner

    def _is_local(self, owner: PodOwner) -> bool:
        return owner.cluster in (".", self._settings.cluster_name)

    def _mark(self, resource: Resource) -> _Mark | None:
        return self._parse_mark(resource.annotations[OWNER], resource) if OWNER in resource.annotations else None

    def _parse_mark(self, text: str, resource: Resource) -> _Mark:
        owner = parse_owner(text)
        if isinstance(owner, Unresolvable):
            return _Mark(fault=owner.reason)
        if not isinstance(owner, PodOwner) or not self._is_local(owner):
            return self._foreign_mark(owner, resource)
        if owner.uid not in self._pod_keys and (workload := self._unfinished_by_uid.get(owner.uid)):
            return _Mark(fault=f"has the UID of {workload}, which is not a pod; use an owner reference or a link")
        # The UID decides: a mark built from $HOSTNAME can have the wrong name for a pod that is alive.
        key = self._pod_keys.get(owner.uid) or pod_key(owner.namespace, owner.name)
        # A sweep of some namespaces cannot rule out that the pod lives in another.
        if self._settings.scope.namespaces and self._store.get(namespace_key(key.namespace)) is Gap.ABSENT:
            return _Mark(fault=f"names the namespace {quoted(key.namespace)}, which does not exist")
        return _Mark(Reference(key, owner.uid, by_mark=True))

    def _foreign_mark(self, owner: Owner, resource: Resource) -> _Mark:
        status = self._store.owner_statuses.get(owner)
        if status is None or status.state == UNRESOLVABLE:
            return _Mark(fault=status.evidence if status else f"{quoted(owner)} names another system")
        if status.state != ENDED:
            return _Mark()
        if when := status.why_not_covered(resource.created):
            return _Mark(fault=f"is doubtful: it was made {when} {quoted(owner)}")
        since, finalized = status.since(self._now, resource.created), self._settings.finalized is not None
        return _Mark(ending=Ending(str(owner), status.evidence, since, status.absent, finalized=finalized))

    @cached_property
    def _pod_keys(self) -> dict[str, Key]:
        unread = (each for each in self._store.unread() if each.key[:2] == POD)
        return {pod.uid: pod.key for pod in (*self._store.all(POD), *unread)}

    @cached_property
    def _unfinished_by_uid(self) -> dict[str, Resource]:
        return {each.uid: each for each in self._store.all() if not each.ended_as and not isinstance(each, Pod)}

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
