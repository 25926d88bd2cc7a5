"""Fills the store. The number of requests grows with pages and kinds, and not with objects."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import TypeVar, Union

from ..._core.activity import announce
from ..._core.deadline import Deadline
from ..client.discovery import Discovery, Endpoint
from ..client.transport import PAGE_SIZE, ApiError, Transport
from ..model.json_object import Json, UnusableObject
from ..model.kinds import POD, Kinds
from ..model.resources import Key, Resource
from ..model.store import FEW_NAMESPACES, Answer, Gap, Read, Search, Store, Unreadable

# Up to this many objects of a kind are fetched one by one; more are listed.
_FEW_OBJECTS = 32

# The metadata of whole kinds.
MetadataLists = dict[Search, Union[list[Resource], Gap, Unreadable]]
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

    def read(self, wanted: Iterable[Read], lists: MetadataLists | None = None) -> None:
        """Read all of `wanted` again, except the objects that the fresh `lists` show to be unchanged."""
        distinct = list(dict.fromkeys(wanted))
        searches = [item for item in distinct if isinstance(item, Search)]
        just_read: set[Key] = set()
        for search, outcome in zip(searches, self._deadline.map(self._search, searches, self._concurrency)):
            self.store.put_search(search, outcome)
            just_read.update(resource.key for resource in (outcome if isinstance(outcome, list) else ()))
        keys = [item for item in distinct if isinstance(item, Key) and item not in just_read]
        for key, answer in self._look_up(self._possibly_changed(keys, lists or {}), metadata_only=False).items():
            self.store.put(key, answer)

    def metadata(self, keys: Collection[Key]) -> dict[Key, Answer]:
        """Whether each of `keys` is still there, without touching the store."""
        return self._look_up(keys, metadata_only=True)

    def list_metadata(
        self, kinds: Iterable[tuple[str, str]], namespaces: Collection[str], *, reuse_earlier: bool = False
    ) -> MetadataLists:
        """With `reuse_earlier`, a list that was made to pick some objects from it is not made again."""
        places = [""] if self._cluster_wide and len(namespaces) > FEW_NAMESPACES else namespaces
        searches = [Search(*kind, namespace) for kind in kinds for namespace in places]
        earlier = self._picked_from if reuse_earlier else {}
        outcomes = self._deadline.map(
            lambda search: earlier.get(search) or self._search(search, metadata_only=True), searches, self._concurrency
        )
        return dict(zip(searches, outcomes))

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
            elif len(of_kind) <= _FEW_OBJECTS or (kind == "Namespace" and not self._cluster_wide):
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

    def _endpoint(self, group: str, kind: str) -> Endpoint | Gap | Unreadable:
        if (group, kind) in self._kinds.assumed_alive:
            return Gap.ASSUMED_ALIVE
        try:
            endpoint = self.discovery.endpoint(group, kind)
        except ApiError as error:
            return _unreadable(error)
        if endpoint and not endpoint.namespaced:
            self.store.cluster_scoped.add((group, kind))
        return endpoint or Gap.NOT_SERVED

    def _get(self, endpoint: Endpoint, key: Key) -> Answer:
        try:
            path = endpoint.path(key.namespace, key.name)
        except ValueError:
            return Gap.NOT_SERVED
        try:
            return _guarded(lambda raw: self._kinds.reduce(key.group, key.kind, raw))(self._transport.get(path))
        except ApiError as error:
            if error.proves_absent(key.name):
                return Gap.ABSENT
            # Anyone can write a reference with a name that no object can have.
            return Gap.NOT_SERVED if error.status == 400 or "/" in key.name else _unreadable(error)

    def _pick(self, search: Search, keys: list[Key], metadata_only: bool) -> dict[Key, Answer]:
        outcome = self._search(search, metadata_only=metadata_only, names={key.name for key in keys})
        if not isinstance(outcome, list):
            return dict.fromkeys(keys, outcome)
        if search[:2] != POD:
            self._picked_from[search] = outcome
        found: dict[Key, Answer] = {resource.key: resource for resource in outcome}
        return {key: found.get(self.store.located(key), Gap.ABSENT) for key in keys}

    def _search(
        self, search: Search, *, metadata_only: bool = False, names: Collection[str] | None = None
    ) -> list[Resource] | Gap | Unreadable:
        group, kind = search[:2]
        endpoint = self._endpoint(group, kind)
        if not isinstance(endpoint, Endpoint):
            return endpoint
        metadata_only = metadata_only or not self._kinds.needs_whole_object(group, kind)
        counter = itertools.count(1)

        def reduce(raw: Json) -> Resource | None:
            if (count := next(counter)) % PAGE_SIZE == 0:
                announce(f"reading {search}, {count} so far")
            is_picked = names is None or raw["metadata"]["name"] in names
            # There can be very many pods, and the first look lists them by itself.
            if not is_picked and (group, kind) == POD:
                return None
            return (
                Resource(group, kind, raw) if metadata_only or not is_picked else self._kinds.reduce(group, kind, raw)
            )

        query = {"labelSelector": search.labels.text} if search.labels.terms else {}
        try:
            path = endpoint.path(search.namespace)
            return list(filter(None, self._transport.list(path, _guarded(reduce), query, metadata_only=metadata_only)))
        except ApiError as error:
            return _unreadable(error)


def _guarded(reduce: Callable[[Json], _Reduced]) -> Callable[[Json], _Reduced]:
    def reduce_or_refuse(raw: Json) -> _Reduced:
        try:
            return reduce(raw)
        except UnusableObject as error:
            raise ApiError(str(error)) from None
        except (KeyError, TypeError, AttributeError) as error:
            raise ApiError(f"the server sent an object of an unfamiliar shape ({error!r})") from None

    return reduce_or_refuse


def _unreadable(error: ApiError) -> Unreadable:
    return Unreadable(str(error), forbidden=error.status == 403)


def _by_kind(keys: Iterable[Key]) -> dict[tuple[str, str], list[Key]]:
    grouped = defaultdict(list)
    for key in keys:
        grouped[key[:2]].append(key)
    return grouped
