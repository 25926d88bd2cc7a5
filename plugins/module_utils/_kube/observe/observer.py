"""Takes snapshots: the pods first, then what single rules ask for, then owners level by level."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Union, cast

from ..._core.activity import announce
from ..._core.errors import InputError
from ..._core.finding import Finding, Unknown
from ..._core.marks import KEEP
from ..._core.policy import Rule
from ..._core.text import counted, quoted, some
from ..._owners.judge import Judge, unknowns
from ..actions import Change
from ..client.transport import Transport
from ..model.holders import CLAIM, KUEUE_WORKLOAD, POD_GROUPS, VOLUME_CLAIM
from ..model.kinds import POD
from ..model.lineage import Lineage, children_by_owner, descendants
from ..model.marks import OWNER
from ..model.resources import Key, Resource, namespace_key
from ..model.settings import Scope, Settings
from ..model.snapshot import Snapshot
from ..model.store import Gap, Search, Unreadable
from . import protections
from .reader import Census, Reader


class IfAllowed(NamedTuple):
    """Something that only improves a report, so that being refused it is no failure."""

    key: Key | Search


class Required(NamedTuple):
    """Something that the operator named, so that a cluster without its kind means a mistake."""

    wanted: Key | Search
    option: str


# What a rule may ask for. A Resource stands for its owners.
Need = Union[Key, Search, Resource, IfAllowed, Required]


class Observer:
    def __init__(
        self,
        reader: Reader,
        transport: Transport,
        settings: Settings,
        rules: Sequence[Rule],
        *,
        all_owners: bool,
        judge: Judge | None,
    ):
        # Otherwise only the owners of what the rules ask for are read.
        self._all_owners = all_owners
        self._judge = judge
        self._reader = reader
        self._store = reader.store
        self._transport = transport
        self._settings = settings
        self._rules = rules
        self._needed: dict[Key | Search, None] = {}
        self._is_current: Callable[[Key | Search], bool] = self._store.has

    def observe(self) -> Snapshot:
        scope = self._settings.scope
        announce("reading pods")
        pod_lists = [Search(*POD, namespace) for namespace in scope.namespaces or [""]]
        self._read(pod_lists)
        if all(isinstance(self._store.failure(search), Unreadable) for search in pod_lists):
            return self._snapshot(scope)
        self._read_namespaces(scope)
        announce("reading owners")
        # What a rule has read can show it what else it needs.
        for _ in range(2):
            for needs in dict.fromkeys(rule.needs for rule in self._rules):
                self._read_needs(list(needs(self._snapshot(scope))))
        self._read_owners(self._snapshot(scope).active_pods if self._all_owners else ())
        so_far = self._snapshot(scope)
        lendable = so_far.objects(*(kind.borrows for kind in self._settings.kinds.workloads.values() if kind.borrows))
        self._read_missing(so_far.borrower_searches(lendable))
        self._read_unless_forbidden(key for pod in so_far.pods if pod.claims for key in so_far.claims_of(pod))
        return self._with_dependents(self._snapshot(scope))

    def _with_dependents(self, so_far: Snapshot) -> Snapshot:
        """Read what would go with the objects that the rules would stop. It may have a keep mark and no pod."""
        targets = _stopped_by(finding for rule in self._rules for finding in filter(so_far.in_scope, rule.find(so_far)))
        if not targets:
            return so_far
        announce("reading dependents")
        namespaces = {target.key.namespace for target in targets}
        unlisted = [k for k in self._dependent_kinds if not all(self._is_listed(k, name) for name in namespaces)]
        census = self._reader.census(unlisted, namespaces)
        dependents = self._dependents(targets, census)
        self._read_missing(dependents)
        self._read_owners([each for each in self._present(dependents) if OWNER in each.annotations])
        return self._snapshot_after(census, so_far.scope, namespaces)

    @property
    def _dependent_kinds(self) -> list[tuple[str, str]]:
        return [*self._settings.kinds.of_work, *POD_GROUPS, KUEUE_WORKLOAD, CLAIM, VOLUME_CLAIM]

    def _is_listed(self, kind: tuple[str, str], namespace: str) -> bool:
        return self._store.failure(Search(*kind, namespace)) is None

    def _dependents(self, targets: Sequence[Resource], census: Census) -> list[Key]:
        """What the garbage collector would take with `targets`, as far as the store and `census` show it."""
        listed = [each for found in census.values() if isinstance(found, list) for each in found]
        for search, found in census.items():
            if search[:2] == VOLUME_CLAIM and isinstance(found, list):
                self._store.put_search(search, found)
        namespaces = {target.key.namespace for target in targets}
        known = {each.uid: each for each in (*self._store.all(), *listed) if each.key.namespace in namespaces}
        # Something that is marked to keep can hang under a target through owners of any kind.
        level, seen = [each for each in known.values() if KEEP in each.annotations or KEEP in each.labels], set[str]()
        while references := {r for each in level for r in each.references if r.uid not in seen}:
            seen.update(reference.uid for reference in references)
            self._read_unless_forbidden(reference.key for reference in references if reference.uid not in known)
            known.update((r.uid, r) for r in self._present(r.key for r in references if r.uid not in known))
            level = [known[reference.uid] for reference in references if reference.uid in known]
        children = children_by_owner(known.values())
        return [child.key for target in targets for child in descendants(target, children)]

    def _snapshot_after(self, census: Census, scope: Scope, namespaces: Iterable[str]) -> Snapshot:
        snapshot = self._snapshot(scope)
        for search, failure in census.items():
            # Rights for kinds that a sweep has no other use for are not demanded.
            if isinstance(failure, Unreadable) and not failure.forbidden:
                if not any(failure.error == unknown.error for unknown in snapshot.unknown):
                    snapshot.unknown = [*snapshot.unknown, _describe([(search, failure)])]
                for namespace in [search.namespace] if search.namespace else namespaces:
                    snapshot.hidden_dependents[namespace] = f"could not read {search}: {failure.error}"
        return snapshot

    def look_again(self, findings: Sequence[Finding]) -> Snapshot:
        scope = Scope(tuple({finding.subject.namespace for finding in findings}), ())
        before = self._snapshot(scope)
        basis = list(dict.fromkeys(wanted for finding in findings for wanted in protections.basis(before, finding)))
        self._needed = {}
        self._store.fates.clear()
        # An owner that is new since the first look is missing from that look's lists, and is not absent.
        self._is_current = set(basis).__contains__
        targets = _stopped_by(findings)
        namespaces = {target.key.namespace for target in targets}
        census = self._reader.census(self._dependent_kinds, namespaces)
        basis += self._dependents(targets, census)
        self._read(basis, census)
        self._read_owners(self._present(basis))
        return self._snapshot_after(census, scope, namespaces)

    def _snapshot(self, scope: Scope) -> Snapshot:
        now, unknown = self._transport.now(), self._unknown()
        if now is None and not unknown:
            raise InputError("The API server's replies have no Date header, so no age can be measured; mend the proxy.")
        return Snapshot(self._store, self._settings, scope, now or 0.0, unknown)

    def _read(self, wanted: Iterable[Key | Search], census: Census | None = None) -> None:
        listed = list(wanted)
        self._reader.read(listed, census)
        self._needed.update(dict.fromkeys(listed))

    def _read_missing(self, wanted: Iterable[Key | Search]) -> None:
        listed = list(dict.fromkeys(wanted))
        self._reader.read(item for item in listed if not self._is_current(item))
        self._needed.update(dict.fromkeys(listed))

    def _read_namespaces(self, scope: Scope) -> None:
        if scope.namespaces is None:
            self._read([Search("", "Namespace")])
            return
        self._read(map(namespace_key, scope.namespaces))
        for name in scope.namespaces:
            if self._store.get(namespace_key(name)) is Gap.ABSENT:
                raise InputError(
                    f"There is no namespace {quoted(name)} in this cluster; check the name and the context."
                )

    def _read_needs(self, needs: Sequence[Need]) -> None:
        wanted = [need.wanted if isinstance(need, Required) else need for need in needs]
        firm = [need for need in wanted if isinstance(need, (Key, Search)) and need not in self._needed]
        self._read_missing(firm)
        self._read_unless_forbidden(need.key for need in needs if isinstance(need, IfAllowed))
        for need in needs:
            if isinstance(need, Required):
                self._insist_on(need)
        self._read_owners([*(need for need in needs if isinstance(need, Resource)), *self._present(firm)])

    def _insist_on(self, need: Required) -> None:
        group, kind = need.wanted[:2]
        failure = self._store.failure(need.wanted)
        if failure is Gap.NOT_SERVED:
            raise InputError(
                f"{need.option} names the kind {quoted(f'{kind}.{group}'.rstrip('.'))}, which this cluster does not "
                "have; write it as Kind.group, such as PyTorchJob.kubeflow.org."
            )
        if failure is Gap.ABSENT and kind == "Namespace" and isinstance(need.wanted, Key):
            raise InputError(f"{need.option} names the namespace {quoted(need.wanted.name)}, which does not exist.")

    def _read_unless_forbidden(self, keys: Iterable[Key | Search]) -> None:
        listed = list(dict.fromkeys(keys))
        self._reader.read(key for key in listed if not self._is_current(key))
        for key in listed:
            answer = self._store.failure(key)
            if not (isinstance(answer, Unreadable) and answer.forbidden):
                self._needed[key] = None

    def _read_owners(self, resources: Sequence[Resource]) -> None:
        seen: set[str] = set()
        while resources:
            lineage = self._lineage()
            if self._judge:
                foreign = {lineage.foreign_owner(resource) for resource in resources} - self._store.fates.keys()
                self._store.fates.update(self._judge.fates(filter(None, foreign)))
            if marked := {r.key.namespace for each in resources for r in lineage.owners(each) if r.by_mark}:
                # A mark is resolved by its UID, so all the pods of its namespace have to be known.
                unlisted = [name for name in marked if not self._store.has(Search(*POD, name))]
                self._read_unless_forbidden(w for name in unlisted for w in (Search(*POD, name), namespace_key(name)))
                lineage = self._lineage() if unlisted else lineage
            references = {reference for resource in resources for reference in lineage.owners(resource)}
            self._read_missing(reference.key for reference in references if not reference.by_mark)
            # Anyone can write a mark, so one that points where this run may not look must not fail it.
            self._read_unless_forbidden(reference.key for reference in references if reference.by_mark)
            owners = [lineage.resolve(reference) for reference in references if reference.uid not in seen]
            resources = [owner for owner in owners if isinstance(owner, Resource)]
            seen.update(owner.uid for owner in resources)

    def _lineage(self) -> Lineage:
        return Lineage(self._store, self._settings, 0.0)

    def _present(self, wanted: Iterable[Key | Search]) -> list[Resource]:
        present: list[Resource] = []
        for item in dict.fromkeys(wanted):
            answer = self._store.find(item) if isinstance(item, Search) else self._store.get(item)
            present += answer if isinstance(answer, list) else [answer] if isinstance(answer, Resource) else []
        return present

    def _unknown(self) -> list[Unknown]:
        """The failed reads, one entry for each kind and cause."""
        groups: dict[tuple[str, str, bool], list[tuple[Key | Search, Unreadable]]] = defaultdict(list)
        for wanted in self._needed:
            failure = self._store.failure(wanted)
            if isinstance(failure, Unreadable):
                groups[wanted.group, wanted.kind, failure.forbidden].append((wanted, failure))
        described = [_describe(sorted(failures, key=lambda failure: str(failure[0]))) for failures in groups.values()]
        return [*described, *unknowns(self._store.fates.items())]


def _stopped_by(findings: Iterable[Finding]) -> list[Resource]:
    return [cast("Change", finding.action).affected for finding in findings if protections.stops_dependents(finding)]


def _describe(failures: list[tuple[Key | Search, Unreadable]]) -> Unknown:
    first, failure = failures[0]
    what = some(str(wanted) for wanted, _ in failures)
    if first.kind == "Namespace":
        blocked = "every action there, since a keep mark could not be ruled out"
    elif isinstance(first, Search):
        blocked = "every finding about them"
    else:
        blocked = f"every finding about what depends on {counted(len(failures), first.kind + ' object')}"
    return Unknown(what, failure.error, blocked)
