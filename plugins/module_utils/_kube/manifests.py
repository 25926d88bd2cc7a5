"""Whole objects, for the history. The number of requests grows with pages and kinds, and not with objects."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

from .._core.deadline import Deadline
from .client.transport import ApiError, Transport
from .model.json_object import Json
from .model.resources import Resource
from .observe.reader import FEW_OBJECTS, Reader


class Manifests:
    def __init__(self, transport: Transport, reader: Reader, deadline: Deadline, concurrency: int):
        self._transport = transport
        self._reader = reader
        self._discovery = reader.discovery
        self._deadline = deadline
        self._concurrency = concurrency
        # By UID. None for an object that has gone.
        self.read: dict[str, Json | ApiError | None] = {}

    def is_missing(self, resource: Resource) -> bool:
        """Whether a read could still give it."""
        found = self.read.get(resource.uid)
        return resource.uid not in self.read or (isinstance(found, ApiError) and found.status != 403)

    def is_outdated(self, resource: Resource) -> bool:
        found = self.read.get(resource.uid)
        return isinstance(found, dict) and found["metadata"]["resourceVersion"] != resource.version

    def fetch(self, resources: Iterable[Resource]) -> None:
        by_kind = defaultdict(list)
        for resource in {each.uid: each for each in resources}.values():
            by_kind[resource.key[:2]].append(resource)
        left = self._deadline.map(self._list_in_all_namespaces, list(by_kind.values()), self._concurrency)
        self._fetch_by_namespace(each for of_kind in left for each in of_kind)

    def _list_in_all_namespaces(self, of_kind: Sequence[Resource]) -> Sequence[Resource]:
        """Returns those that are still to be read."""
        if self._reader.is_worth_one_list(of_kind[0].key[:2], {each.key.namespace for each in of_kind}):
            with suppress(ApiError):
                self._pick(of_kind, "")
                return ()
        return of_kind

    def _fetch_by_namespace(self, resources: Iterable[Resource]) -> None:
        groups = defaultdict(list)
        for resource in resources:
            groups[resource.key[:3]].append(resource)
        of_kind = Counter(each.key[:2] for group in groups.values() for each in group)
        few = {place for place, group in groups.items() if len(group) == 1 or of_kind[place[:2]] <= FEW_OBJECTS}
        self._deadline.map(self._get, (each for place in few for each in groups[place]), self._concurrency)
        # A role may allow listing a kind, and not getting it.
        listed = [group for place, group in groups.items() if place not in few or any(map(self._is_forbidden, group))]
        self._deadline.map(self._list, listed, self._concurrency)

    def _is_forbidden(self, resource: Resource) -> bool:
        found = self.read[resource.uid]
        return isinstance(found, ApiError) and found.status == 403

    def _get(self, resource: Resource) -> None:
        try:
            raw = self._transport.get(self._discovery.path_of(resource.key))
            self.read[resource.uid] = self._whole(resource, raw) if raw["metadata"]["uid"] == resource.uid else None
        except ApiError as error:
            self.read[resource.uid] = None if error.proves_absent(resource.key.name) else error

    def _list(self, group: Sequence[Resource]) -> None:
        try:
            self._pick(group, group[0].key.namespace)
        except ApiError as error:
            self.read.update(dict.fromkeys((each.uid for each in group), error))

    def _pick(self, group: Sequence[Resource], namespace: str) -> None:
        wanted = {each.uid: each for each in group}

        def pick(raw: Json) -> Json | None:
            resource = wanted.get(raw["metadata"]["uid"])
            return self._whole(resource, raw) if resource else None

        found = self._transport.list(self._discovery.endpoint_of(group[0].key).path(namespace), pick, {})
        self.read.update({**dict.fromkeys(wanted), **{raw["metadata"]["uid"]: raw for raw in found if raw}})

    def _whole(self, resource: Resource, raw: Json) -> Json:
        """The items of a list lack their kind. managedFields is half of a pod, and says nothing about it."""
        raw["metadata"].pop("managedFields", None)
        return {"apiVersion": self._discovery.endpoint_of(resource.key).api_version, "kind": resource.key.kind, **raw}
