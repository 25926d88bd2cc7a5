"""A cluster at one moment, as rules and guards see it. Nothing here does I/O."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any, cast

from .._core.finding import Finding, Outcome, Unknown
from .._core.marks import keep_protection
from .._core.system import Fleet, Protection
from .._core.times import format_duration
from .actions import Change, Delete
from .kinds import POD
from .lineage import Ending, Lineage
from .marks import KEEP, MIRROR_POD
from .resources import Key, Node, Pod, Resource, namespace_key, node_key
from .settings import Scope, Settings
from .store import Gap, Search, Store, Unreadable


class Snapshot:
    def __init__(self, store: Store, settings: Settings, scope: Scope, now: float, unknown: Sequence[Unknown] = ()):
        self.store = store
        self.settings = settings
        self.scope = scope
        self.now = now
        self.unknown = unknown
        self.lineage = Lineage(store, settings, now)
        self._includes = lru_cache(maxsize=None)(scope.includes)

    @cached_property
    def pods(self) -> list[Pod]:
        """The pods in scope. Mirror pods are left out: deleting one changes nothing."""
        pods = cast("list[Pod]", self.store.all(POD))
        return [pod for pod in pods if self._includes(pod.key.namespace) and MIRROR_POD not in pod.annotations]

    @cached_property
    def active_pods(self) -> list[Pod]:
        """The unfinished pods, less those that only wait for a lost node to confirm their deletion."""
        return [
            pod
            for pod in self.pods
            if not pod.ended_as and not (pod.is_overdue(self.now) and self.trouble_with_node(pod.node))
        ]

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
        family = [resource, *self.lineage.descendants(resource)]
        uids = {member.uid for member in family}

        def is_held_by_another(pod: Pod) -> bool:
            others = [self.lineage.resolve(reference) for reference in pod.references if reference.uid not in uids]
            return any(isinstance(other, Resource) and not self.lineage.abandoned(other) for other in others)

        return tuple(
            member
            for member in family
            if isinstance(member, Pod)
            and not member.ended_as
            and (member is resource or not is_held_by_another(member))
        )

    def stopping(self, resource: Resource, change: type[Change] = Delete) -> dict[str, Any]:
        """The arguments for a finding whose action ends `resource` and the work under it."""
        pods = self.pods_going_with(resource)
        return {
            "subject": resource.subject,
            "action": change(resource, pods),
            "stops": frozenset(pod.uid for pod in pods if not pod.terminating),
            "holdings": {pod.uid: pod.held for pod in pods if pod.held},
        }

    def reporting(self, resource: Resource) -> dict[str, Any]:
        """The arguments for a finding about `resource` on which nothing can be done."""
        return {**self.stopping(resource), "action": None, "witnesses": (resource.key,)}

    def leak_after(self, ending: Ending, resource: Resource, witnesses: Iterable[Key | Search] = ()) -> Finding:
        return Finding.leak(
            **self.stopping(resource),
            evidence=ending.evidence,
            since=ending.since,
            on_absence=ending.absent,
            owner=ending.owner,
            witnesses=tuple(witnesses),
        )

    def basis(self, finding: Finding) -> list[Key | Search]:
        """All that a finding rests on, and all that could carry a keep mark for it. Dependents come first."""
        keys = [witness for witness in finding.witnesses if isinstance(witness, Key)]
        below: list[Resource] = []
        if isinstance(finding.action, Change):
            keys.insert(0, finding.action.target.key)
            below = self.lineage.descendants(finding.action.target)
        present = [resource for resource in map(self.store.get, keys) if isinstance(resource, Resource)]
        return [
            *(resource.key for resource in below),
            *keys,
            *(witness for witness in finding.witnesses if isinstance(witness, Search)),
            *self.lineage.ancestor_keys(present),
            namespace_key(finding.subject.namespace),
        ]

    def fleet(self) -> Fleet:
        running = [pod for pod in self.pods if not pod.ended_as]
        return Fleet("unfinished pods", len(running), sum(sum(pod.held.values()) for pod in running))

    def in_scope(self, finding: Finding) -> bool:
        return self._includes(finding.subject.namespace)

    def protection(self, finding: Finding) -> Protection | None:
        basis = self.basis(finding)
        for key in basis:
            marked = self.store.get(key) if isinstance(key, Key) else None
            if isinstance(marked, Resource) and KEEP in marked.annotations:
                if protection := keep_protection(marked.annotations[KEEP], f"{KEEP} on {marked}", self.now):
                    return protection
        failed_read = self._first_failed_read(basis)
        return Protection(Outcome.BLOCKED, failed_read) if failed_read else None

    def doubt(self, finding: Finding) -> str | None:
        return self._first_failed_read(self.basis(finding))

    def is_under_way(self, finding: Finding) -> bool:
        change = cast("Change", finding.action)
        current = self.store.get(change.target.key)
        if isinstance(current, Resource):
            return current.uid != change.target.uid or change.is_requested(current)
        return current is Gap.ABSENT

    def _first_failed_read(self, basis: Iterable[Key | Search]) -> str | None:
        for wanted in basis:
            failure = self.store.failure(wanted)
            if isinstance(failure, Unreadable):
                return f"could not read {wanted}: {failure.error}"
        return None
