"""A cluster at one moment, as rules see it. Nothing here does I/O."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any, TypeVar, cast

from ..._core.finding import Devices, Unknown
from ..._core.times import format_duration
from ..._idle.measurement import NOT_MEASURED
from .allocations import Allocations
from .holders import CLAIM
from .kinds import POD
from .lineage import Lineage
from .marks import MIRROR_POD
from .released import Released
from .resources import Key, Node, Pod, Resource, node_key
from .scope import Scope
from .settings import Settings
from .store import FEW_NAMESPACES, Gap, Search, Store

T = TypeVar("T")


class Snapshot:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        scope: Scope,
        now: float,
        unknown: Sequence[Unknown] = (),
        released: Released | None = None,
    ):
        self.released = released or Released()
        self.store = store.without(self.released.keys) if self.released.keys else store
        self.settings = settings
        self.scope = scope
        self.now = now
        self.unknown = unknown
        self.lineage = Lineage(self.store, settings, now)
        self.allocations = Allocations(self.store)
        self.includes = lru_cache(maxsize=None)(scope.includes)
        # For each namespace, a failed list that may hide dependents of an object that is to be deleted.
        self.hidden_dependents: dict[str, str] = {}
        self.usage = NOT_MEASURED
        self._derived: dict[object, Any] = {}

    def derived(self, function: Callable[[Snapshot], T]) -> T:
        """`function` of this snapshot, computed once for all the rules that share it."""
        if function not in self._derived:
            self._derived[function] = function(self)
        return cast("T", self._derived[function])

    def searches(self, *kinds: tuple[str, str], within: Sequence[str] | None = None) -> list[Search]:
        """The lists that find every object of `kinds` in scope or, with `within`, at least in those namespaces."""
        is_few = within is not None and (len(within) <= FEW_NAMESPACES or self.scope.namespaces)
        places = (within or ()) if is_few else self.scope.namespaces or [""]
        return [Search(*kind, namespace) for kind in kinds for namespace in places]

    def objects(self, *kinds: tuple[str, str]) -> list[Resource]:
        """Those in scope, and those that belong to no namespace."""
        found = (each for kind in kinds for each in self.store.all(kind))
        return [each for each in found if self.includes(each.key.namespace) or not each.key.namespace]

    @cached_property
    def pods(self) -> list[Pod]:
        """The pods in scope. Mirror pods are left out: deleting one changes nothing."""
        pods = cast("list[Pod]", self.store.all(POD))
        return [pod for pod in pods if self.includes(pod.key.namespace) and MIRROR_POD not in pod.annotations]

    @cached_property
    def active_pods(self) -> list[Pod]:
        return [pod for pod in self.pods if self.is_active(pod)]

    def is_active(self, pod: Pod) -> bool:
        """Unfinished, and not just waiting for a lost node to confirm its deletion."""
        return not pod.ended_as and not (pod.is_overdue(self.now) and self.trouble_with_node(pod.node))

    @cached_property
    def active_work(self) -> list[Resource]:
        """The active pods, and the unfinished workloads of known kinds above them."""
        work: dict[str, Resource] = {}
        unvisited: list[Resource] = list(self.active_pods)
        while unvisited:
            resource = unvisited.pop()
            work[resource.uid] = resource
            for reference in resource.references:
                if reference.uid not in work and self.settings.kinds.is_known(reference.key):
                    owner = self.lineage.resolve(reference)
                    if isinstance(owner, Resource) and not owner.ended_as:
                        unvisited.append(owner)
        return list(work.values())

    def trouble_with_node(self, name: str) -> str | None:
        """How the node is lost, if it is known to be."""
        node = self.store.get(node_key(name))
        if name and node is Gap.ABSENT:
            return "no longer exists"
        if not isinstance(node, Node) or node.ready:
            return None
        since = node.not_ready_since
        return "is NotReady" if since is None else f"has been NotReady for {format_duration(self.now - since)}"

    def pods_going_with(self, resource: Resource) -> tuple[Pod, ...]:
        """The unfinished pods that end if `resource` is deleted, itself included."""
        return self._going_with(resource, finished=False)

    def finished_pods_going_with(self, resource: Resource) -> tuple[Pod, ...]:
        """The finished pods under `resource` that are deleted with it."""
        return tuple(pod for pod in self._going_with(resource, finished=True) if pod is not resource)

    def _going_with(self, resource: Resource, *, finished: bool) -> tuple[Pod, ...]:
        family = [resource, *self.lineage.descendants(resource)]
        uids = {member.uid for member in family}

        def is_held_by_another(pod: Pod) -> bool:
            others = [self.lineage.resolve(reference) for reference in pod.references if reference.uid not in uids]
            return any(isinstance(o, Resource) and not self.lineage.is_abandoned_for_certain(o) for o in others)

        return tuple(
            member
            for member in family
            if isinstance(member, Pod)
            and bool(member.ended_as) == finished
            and (member is resource or not is_held_by_another(member))
        )

    def claims_of(self, pod: Pod) -> list[Key]:
        return [Key(*CLAIM, pod.key.namespace, name) for name in pod.claims]

    def holds_devices(self, pod: Pod) -> bool:
        """Also true of a pod that shares all of its devices with others."""
        return self.allocations.holds_any(pod)

    def holdings(self, pods: Sequence[Pod]) -> dict[str, Devices]:
        """The devices that `pods` hold and nothing else does."""
        return self.allocations.held_only_by(pods)

    def borrower_searches(self, resources: Iterable[Resource]) -> list[Search]:
        """Where to find the jobs that may be using any of `resources` without owning it."""
        kinds = self.settings.kinds
        return [Search(*kind, r.key.namespace) for r in resources for kind in kinds.borrowers_of(r.key)]
