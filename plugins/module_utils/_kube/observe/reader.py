"""Fills the store. The number of requests grows with pages and kinds, and not with objects."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import TypeVar, Union

from ..._core.activity import announce
from ..._core.deadline import Deadline
from ..._core.text import printable
from ..client.discovery import Discovery, Endpoint
from ..client.transport import PAGE_SIZE, ApiError, Transport
from ..model.json_object import Json, UnusableObject
from ..model.kinds import NAMESPACE, POD, Kinds
from ..model.resources import Key, Resource
from ..model.store import FEW_NAMESPACES, Answer, Damaged, Gap, Read, Search, Store, Unreadable

# Up to this many objects of a kind are fetched one by one; more are listed.
FEW_OBJECTS = 32

# What Python raises on a field of an unexpected type, size or depth.
_ODD_SHAPE = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError)

_Outcome = Union[list[Resource], Gap, Unreadable]
# The metadata of whole kinds.
MetadataLists = dict[Search, _Outcome]
_Reduced = TypeVar("_Reduced")


class Reader:
    def __init__(self, transport: Transport, kinds: Kinds, deadline: Deadline, concurrency: int, *, cluster_wide: bool):
        self.store = Store()
        self.discovery = Discovery(transport)
        self._transport = transport
        self._kinds = kinds
        self._deadline = deadline
        self._concurrency = concurrency
        self._cluster_wide = cluster_wide
        self._picked_from: dict[Search, list[Resource]] = {}
        # The kinds whose cluster-wide list has failed. From then on they are listed by namespace.
        self._split: dict[tuple[str, str], Unreadable] = {}
        # The kinds for which one list could not stand in for those of many namespaces.
        self._not_merged: set[tuple[str, str]] = set()
        # How many objects and lists `read` has been asked for.
        self.count = 0
        # For the warnings.
        self.minor_failures: dict[Read, Unreadable] = {}

    def read(self, wanted: Iterable[Read], lists: MetadataLists | None = None) -> None:
        """Read all of `wanted` again, except the objects that the fresh `lists` show to be unchanged."""
        distinct = list(dict.fromkeys(wanted))
        self.count += len(distinct)
        searches = [item for item in distinct if isinstance(item, Search)]
        just_read: set[Key] = set()
        outcomes = self._search_all(searches, lists or {})
        for search in searches:
            outcome = outcomes[search]
            self.store.put_search(search, outcome)
            just_read.update(resource.key for resource in (outcome if isinstance(outcome, list) else ()))
        keys = [item for item in distinct if isinstance(item, Key) and item not in just_read]
        for key, answer in self._look_up(self._possibly_changed(keys, lists or {}), metadata_only=False).items():
            self.store.put(key, answer)

    def is_worth_one_list(
        self, kind: tuple[str, str], namespaces: Collection[str], lists: MetadataLists | None = None
    ) -> bool:
        """Whether to list `kind` in the whole cluster, and not in each of `namespaces`. `lists` may show its size."""
        if not self._cluster_wide or len(namespaces) < 2 or kind in self._split or kind in self._not_merged:
            return False
        is_many = len(namespaces) > FEW_NAMESPACES
        if is_many and kind != POD:
            return True
        known = (lists or {}).get(Search(*kind))
        if known is None and (is_many or kind in self._kinds.workloads):
            # The pods show how large the cluster is.
            known = self.store.all(POD)
        if not isinstance(known, list):
            return False
        # Saving a few requests is not worth fetching most of a large cluster again.
        unwanted = sum(each.key.namespace not in namespaces for each in known)
        return unwanted <= max(PAGE_SIZE, len(known) - unwanted)

    def is_split(self, search: Search) -> bool:
        """Whether this is a cluster-wide list that has failed, and whose namespaces may still be read one by one."""
        return not search.namespace and search[:2] in self._split

    def read_by_namespace(self, search: Search, namespaces: Iterable[str]) -> list[Search]:
        """Read these parts of a list that `is_split`, with any labels. Returns the parts."""
        parts = [Search(*search[:2], namespace) for namespace in sorted(namespaces)]
        missing = [part.namespace for part in parts if not self.store.was_listed(part)]
        for part, outcome in self._by_namespace(search, missing, self._search).items():
            self.store.put_search(part, outcome)
        if self.store.failure_of_list(search):
            self.store.put_search(search, self._split[search[:2]])
        return parts

    def metadata(self, keys: Collection[Key]) -> dict[Key, Answer]:
        """Whether each of `keys` is still there, without touching the store."""
        return self._look_up(keys, metadata_only=True)

    def list_metadata(
        self, kinds: Iterable[tuple[str, str]], namespaces: Collection[str], *, reuse_earlier: bool = False
    ) -> MetadataLists:
        """With `reuse_earlier`, a list that was made to pick some objects from it is not made again."""
        spread = self._cluster_wide and len(namespaces) > FEW_NAMESPACES
        searches = [Search(*kind, namespace) for kind in kinds for namespace in ([""] if spread else namespaces)]
        earlier = self._picked_from if reuse_earlier else {}

        def read(search: Search) -> _Outcome:
            return earlier.get(search) or self._search(search, metadata_only=True)

        lists: MetadataLists = {}
        for search, outcome in zip(searches, self._deadline.map(read, searches, self._concurrency)):
            falls_back = isinstance(outcome, Unreadable) and self.is_split(search)
            lists.update(self._by_namespace(search, namespaces, read) if falls_back else {search: outcome})
        return lists

    def _search_all(self, searches: list[Search], lists: MetadataLists) -> dict[Search, _Outcome]:
        """Searches that differ only in their namespace share one list. If that fails, each is made by itself."""
        alike = defaultdict(set)
        for search in searches:
            if search.namespace:
                alike[search._replace(namespace="")].add(search.namespace)
        merged = [whole for whole, namespaces in alike.items() if self.is_worth_one_list(whole[:2], namespaces, lists)]
        outcomes: dict[Search, _Outcome] = {}
        for parts in self._deadline.map(lambda whole: self._parts_of(whole, alike[whole]), merged, self._concurrency):
            outcomes.update(parts)
        rest = [search for search in searches if search not in outcomes]
        outcomes.update(zip(rest, self._deadline.map(self._search, rest, self._concurrency)))
        return outcomes

    def _parts_of(self, whole: Search, namespaces: Collection[str]) -> dict[Search, list[Resource]]:
        """What each of `namespaces` has of a cluster-wide list. Empty if that list cannot tell."""
        group, kind = whole[:2]
        endpoint = self._endpoint(group, kind)
        if not (isinstance(endpoint, Endpoint) and endpoint.namespaced):
            return {}
        metadata_only = not self._kinds.needs_whole_object(group, kind)

        def reduce(raw: Json) -> Resource | None:
            if raw["metadata"]["namespace"] not in namespaces:
                return None
            return self._reduce(group, kind, raw, metadata_only=metadata_only)

        parts: dict[str, list[Resource]] = {namespace: [] for namespace in namespaces}
        try:
            found = self._transport.list(endpoint.path(), _guarded(reduce), _query(whole), metadata_only=metadata_only)
            for resource in filter(None, found):
                parts[resource.key.namespace].append(resource)
        except ApiError:
            self._not_merged.add((group, kind))
            return {}
        return {whole._replace(namespace=namespace): part for namespace, part in parts.items()}

    def _by_namespace(
        self, search: Search, namespaces: Iterable[str], read: Callable[[Search], _Outcome]
    ) -> MetadataLists:
        """One namespace's object can spoil a cluster-wide list. The other namespaces must not suffer from that."""
        kind, parts = search[:2], [Search(*search[:2], namespace) for namespace in sorted(namespaces)]
        first, rest = parts[:FEW_NAMESPACES], parts[FEW_NAMESPACES:]
        outcomes = self._deadline.map(read, first, self._concurrency)
        if all(isinstance(outcome, Unreadable) and not outcome.local for outcome in outcomes):
            # The whole kind is down, and more requests would only take time.
            return dict(zip(parts, itertools.chain(outcomes, itertools.repeat(outcomes[0])))) if outcomes else {}
        lists = dict(zip(parts, [*outcomes, *self._deadline.map(read, rest, self._concurrency)]))
        self._split[kind] = self._noted(Search(*kind), self._split[kind]._replace(local=True))
        for part, outcome in lists.items():
            if isinstance(outcome, Unreadable) and not outcome.forbidden:
                lists[part] = self._noted(part, outcome._replace(local=True))
        return lists

    def _possibly_changed(self, keys: list[Key], lists: MetadataLists) -> list[Key]:
        versions = {
            each.key: (each.uid, each.version) for found in lists.values() if isinstance(found, list) for each in found
        }
        counted = {self.store.located(search)[:3] for search, found in lists.items() if isinstance(found, list)}
        changed = []
        for key in map(self.store.located, keys):
            before = self.store.get(key)
            if key not in versions and not counted.isdisjoint((key[:3], (*key[:2], ""))) and before is Gap.ABSENT:
                continue
            if not isinstance(before, Resource) or versions.get(key) != (before.uid, before.version):
                changed.append(key)
        return changed

    def _look_up(self, keys: Collection[Key], *, metadata_only: bool) -> dict[Key, Answer]:
        answers: dict[Key, Answer] = {}
        singly: list[tuple[Endpoint, Key]] = []
        listed: dict[Search, list[Key]] = defaultdict(list)
        for (group, kind), of_kind in _by_kind(keys).items():
            endpoint = self._endpoint(group, kind)
            if not isinstance(endpoint, Endpoint):
                answers.update(dict.fromkeys(of_kind, endpoint))
            # A RoleBinding can allow getting its own namespace, but never listing namespaces.
            elif self._are_few(of_kind) or (kind == "Namespace" and not self._cluster_wide):
                singly += [(endpoint, key) for key in of_kind]
            else:
                spread = self._cluster_wide and len({key.namespace for key in of_kind}) > FEW_NAMESPACES
                for key in of_kind:
                    listed[Search(group, kind, "" if spread or not endpoint.namespaced else key.namespace)].append(key)

        fetched = self._deadline.map(lambda pair: self._get(*pair), singly, self._concurrency)
        answers.update((key, answer) for (_unused, key), answer in zip(singly, fetched))
        for picked in self._deadline.map(
            lambda search: self._pick(search, listed[search], metadata_only), listed, self._concurrency
        ):
            answers.update(picked)
        return answers

    def _are_few(self, keys: list[Key]) -> bool:
        """Whether to fetch these objects of one kind singly. Not across many namespaces, if one page has them all."""
        whole = Search(*keys[0][:2])
        if len(keys) > FEW_OBJECTS:
            return False
        namespaces = {key.name if whole[:2] == NAMESPACE else key.namespace for key in keys}
        may_list = len(namespaces) > FEW_NAMESPACES and self.store.failure_of_list(whole) is None
        return not may_list or len(self.store.all(whole[:2])) > PAGE_SIZE

    def _endpoint(self, group: str, kind: str) -> Endpoint | Gap | Unreadable:
        if (group, kind) in self._kinds.assumed_alive:
            return Gap.ASSUMED_ALIVE
        try:
            endpoint = self.discovery.endpoint(group, kind)
        except ApiError as error:
            return self._failure(Search(group, kind), error)
        if endpoint and not endpoint.namespaced:
            self.store.cluster_scoped.add((group, kind))
        return endpoint or Gap.NOT_SERVED

    def _get(self, endpoint: Endpoint, key: Key) -> Answer:
        try:
            path = endpoint.path(key.namespace, key.name)
        except ValueError:
            return Gap.NOT_SERVED
        try:
            return _guarded(lambda raw: self._reduce(key.group, key.kind, raw))(self._transport.get(path))
        except ApiError as error:
            if error.proves_absent(key.name):
                return Gap.ABSENT
            # Anyone can write a reference with a name that no object can have.
            return Gap.NOT_SERVED if error.status == 400 or "/" in key.name else self._failure(key, error)

    def _pick(self, search: Search, keys: list[Key], metadata_only: bool) -> dict[Key, Answer]:
        names = {key.name for key in keys}

        def read(part: Search) -> _Outcome:
            return self._search(part, metadata_only=metadata_only, names=names)

        lists = {search: read(search)}
        if isinstance(lists[search], Unreadable) and self.is_split(search):
            lists = self._by_namespace(search, {key.namespace for key in keys}, read)
        found: dict[Key, Answer] = {}
        for part, outcome in lists.items():
            if isinstance(outcome, list):
                found.update((resource.key, resource) for resource in outcome)
                if search[:2] != POD:
                    self._picked_from[part] = outcome
            else:
                found.update(
                    (self.store.located(key), outcome) for key in keys if part.namespace in ("", key.namespace)
                )
        return {key: found.get(self.store.located(key), Gap.ABSENT) for key in keys}

    def _search(self, search: Search, *, metadata_only: bool = False, names: Collection[str] | None = None) -> _Outcome:
        group, kind = search[:2]
        endpoint = self._endpoint(group, kind)
        if not isinstance(endpoint, Endpoint):
            return endpoint
        if self.is_split(search):
            return self._split[group, kind]
        metadata_only = metadata_only or not self._kinds.needs_whole_object(group, kind)
        counter = itertools.count(1)

        def reduce(raw: Json) -> Resource | None:
            if (count := next(counter)) % PAGE_SIZE == 0:
                announce(f"reading {search}, {count} so far")
            is_picked = names is None or raw["metadata"]["name"] in names
            # There can be very many pods, and the first look lists them by itself.
            if not is_picked and (group, kind) == POD:
                return None
            return self._reduce(group, kind, raw, metadata_only=metadata_only or not is_picked)

        query = _query(search)
        try:
            path = endpoint.path(search.namespace)
            return list(filter(None, self._transport.list(path, _guarded(reduce), query, metadata_only=metadata_only)))
        except ApiError as error:
            if error.is_cache_down and query:
                whole = self._search(Search(*search[:3]), metadata_only=metadata_only)
                return [r for r in whole if search.labels.matches(r.labels)] if isinstance(whole, list) else whole
            failure = self._failure(search, error)
        # Nothing can be judged without the pods, and a right that is missing here is missing in most namespaces.
        if not search.namespace and endpoint.namespaced and search[:2] != POD and not failure.forbidden:
            self._split[group, kind] = failure
        return failure

    def _reduce(self, group: str, kind: str, raw: Json, *, metadata_only: bool = False) -> Resource:
        if metadata_only:
            return self._kinds.reduce(group, kind, raw, metadata_only=True)
        try:
            return self._kinds.reduce(group, kind, raw)
        except UnusableObject as error:
            # If the expression is the operator's own, the operator has to mend it.
            failure = Unreadable(str(error), local=(group, kind) not in self._kinds.added)
        except _ODD_SHAPE as error:
            name = Resource(group, kind, raw)
            failure = Unreadable(
                f"{name} has a field of an unfamiliar shape ({printable(repr(error), 100)})", local=True
            )
        damaged = Damaged(group, kind, raw, failure)
        self._noted(damaged.key, failure)
        return damaged

    def _failure(self, read: Read, error: ApiError) -> Unreadable:
        forbidden = error.status == 403
        optional = self._kinds.is_optional(read[:2], forbidden=forbidden)
        works_elsewhere = not forbidden and read[:2] in self._split and self._split[read[:2]].local
        return self._noted(
            read, Unreadable(str(error), forbidden, optional, error.is_failed_conversion or works_elsewhere)
        )

    def _noted(self, read: Read, failure: Unreadable) -> Unreadable:
        if failure.is_minor:
            self.minor_failures[read] = failure
        return failure


def _query(search: Search) -> dict[str, str]:
    return {"labelSelector": search.labels.text} if search.labels.terms else {}


def _guarded(reduce: Callable[[Json], _Reduced]) -> Callable[[Json], _Reduced]:
    """Without its metadata an object could be any, so the whole read fails."""

    def reduce_or_refuse(raw: Json) -> _Reduced:
        try:
            return reduce(raw)
        except _ODD_SHAPE as error:
            raise ApiError(f"the server sent an object of an unfamiliar shape ({error!r})") from None

    return reduce_or_refuse


def _by_kind(keys: Iterable[Key]) -> dict[tuple[str, str], list[Key]]:
    grouped = defaultdict(list)
    for key in keys:
        grouped[key[:2]].append(key)
    return grouped
