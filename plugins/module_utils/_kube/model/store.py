"""What has been read from a cluster. A look-up has three answers: present, absent or unknown."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from copy import copy
from enum import Enum, auto
from typing import NamedTuple, TypeVar, Union

from ..._core.label_selector import LabelSelector
from ..._owners.reference import Owner
from ..._owners.status import OwnerStatus
from .json_object import Json
from .kinds import POD
from .resources import Key, Resource
from .selectors import EVERYTHING

# Up to this many namespaces are listed one by one; for more, the whole cluster is.
FEW_NAMESPACES = 8


class Gap(Enum):
    ABSENT = auto()
    # The cluster does not have the kind. That is not a failed read, and does not prove an absence.
    NOT_SERVED = auto()
    ASSUMED_ALIVE = auto()
    # Only of a list. The run may not read this kind and does not have to, so it goes on as if it did not know the kind.
    NOT_GRANTED = auto()


class Unreadable(NamedTuple):
    error: str
    forbidden: bool = False
    # See Kinds.is_optional.
    optional: bool = False
    # The fault lies with some objects, and not with the server or the run.
    local: bool = False

    @property
    def is_minor(self) -> bool:
        """It blocks the findings that depend on it. If there is none, it is only a warning."""
        return self.optional or self.local


class Damaged(Resource):
    """An object of which only the metadata could be understood. The store answers with its `failure`."""

    __slots__ = ("failure",)

    def __init__(self, group: str, kind: str, raw: Json, failure: Unreadable):
        super().__init__(group, kind, raw)
        self.failure = failure


Answer = Union[Resource, Gap, Unreadable]


class Search(NamedTuple):
    """All objects of a kind that match a selector, in one namespace or, with none, in all."""

    group: str
    kind: str
    namespace: str = ""
    labels: LabelSelector = EVERYTHING

    def __str__(self) -> str:
        return f"the {self.kind} objects " + (f"in {self.namespace}" if self.namespace else "of the cluster")


# One object, or a list.
Read = Union[Key, Search]
_Address = TypeVar("_Address", Key, Search)


class Store:
    def __init__(self) -> None:
        # By kind and namespace, so that a search in each of many namespaces does not go through all the others.
        self._answers: dict[tuple[str, str], dict[str, dict[Key, Answer]]] = {}
        # Of the owners that marks name in other systems.
        self.owner_statuses: dict[Owner, OwnerStatus] = {}
        self._searches: dict[Search, Gap | Unreadable | None] = {}
        # By namespace, the metadata of objects that exist and could not be read.
        self._unread: dict[str, dict[Key, Resource]] = {}
        # The reader adds a kind before it stores anything of it.
        self.cluster_scoped: set[tuple[str, str]] = set()
        # Whether a read that the run can do without has ever failed. Most runs need not look for what that blocks.
        self.has_optional_failures = False

    def located(self, wanted: _Address) -> _Address:
        """A reference or link names the dependent's namespace, even where its kind lives outside all namespaces."""
        return wanted._replace(namespace="") if wanted[:2] in self.cluster_scoped and wanted.namespace else wanted

    def put(self, key: Key, answer: Answer) -> None:
        key = self.located(key)
        if isinstance(answer, Damaged):
            self.put_unread(answer, answer.failure)
            return
        if isinstance(answer, Unreadable):
            self.has_optional_failures |= answer.optional
        elif self._unread:
            self._unread.get(key.namespace, {}).pop(key, None)
        self._answers.setdefault(key[:2], {}).setdefault(key.namespace, {})[key] = answer

    def put_unread(self, metadata: Resource, failure: Unreadable) -> None:
        self.put(metadata.key, failure)
        self._unread.setdefault(metadata.key.namespace, {})[metadata.key] = metadata

    def unread(self, namespace: str = "") -> list[Resource]:
        """The metadata of the objects that exist and could not be read, in one namespace or in all."""
        tables = [self._unread.get(namespace, {})] if namespace else self._unread.values()
        return [each for table in tables for each in table.values()]

    def put_search(self, search: Search, outcome: list[Resource] | Gap | Unreadable) -> None:
        search = self.located(search)
        if not isinstance(outcome, list):
            self._searches[search] = outcome
            self.has_optional_failures |= isinstance(outcome, Unreadable) and outcome.optional
            return
        for outdated in (*self.matching(search), *self._unread_matching(search)):
            # Missing from a full list, it is absent. Missing from a list by label, it may only have lost the label.
            self.put(outdated.key, Unreadable("it was not read") if search.labels.terms else Gap.ABSENT)
        for resource in outcome:
            self.put(resource.key, resource)
        self._searches[search] = None

    def without(self, keys: Iterable[Key]) -> Store:
        """A copy in which `keys` are absent."""
        other = copy(self)
        other._answers = {kind: dict(by_namespace) for kind, by_namespace in self._answers.items()}
        other._unread = {namespace: dict(table) for namespace, table in self._unread.items()}
        copied = set()
        for key in keys:
            if key[:3] not in copied:
                copied.add(key[:3])
                other._answers.setdefault(key[:2], {})[key.namespace] = dict(self._table(self.located(key)))
            other.put(key, Gap.ABSENT)
        return other

    def has(self, wanted: Read) -> bool:
        """Whether it has been read, or there is no use in trying."""
        if isinstance(wanted, Key) and (key := self.located(wanted)) in self._table(key):
            return True
        covering = self._covering(wanted if isinstance(wanted, Search) else Search(*wanted[:3]))
        if covering is None:
            return False
        failure = self._searches[covering]
        # A list can fail because of an object that a narrower read leaves out.
        # A role that may not list all pods may still read those of some namespaces.
        is_local = isinstance(failure, Unreadable) and (failure.local or covering == Search(*POD))
        return not is_local or (isinstance(wanted, Search) and self.was_listed(wanted))

    def was_listed(self, search: Search) -> bool:
        """Whether this very list has been tried."""
        return self.located(search) in self._searches

    def get(self, key: Key) -> Answer:
        key = self.located(key)
        answer = self._table(key).get(key)
        if answer is not None:
            return answer
        covering = self._covering(Search(*key[:3]))
        return Unreadable("it was not read") if covering is None else self._searches[covering] or Gap.ABSENT

    def find(self, search: Search) -> list[Resource] | Gap | Unreadable:
        return self.failure(search) or self.matching(search)

    def failure(self, wanted: Read) -> Gap | Unreadable | None:
        if isinstance(wanted, Key):
            answer = self.get(wanted)
            return None if isinstance(answer, Resource) else answer
        failure = self.failure_of_list(wanted)
        if isinstance(failure, Unreadable) and failure.optional and failure.forbidden:
            return Gap.NOT_GRANTED
        if failure or not self._unread:
            return failure
        # A list is not complete while one of its objects is unread.
        failures = (self.get(each.key) for each in self._unread_matching(self.located(wanted)))
        return min((f for f in failures if isinstance(f, Unreadable)), key=lambda f: f.is_minor, default=None)

    def failure_of_list(self, search: Search) -> Gap | Unreadable | None:
        """What became of the request itself, whatever its objects are like."""
        covering = self._covering(search)
        return Unreadable("it was not read") if covering is None else self._searches[covering]

    def all(self, kind: tuple[str, str] | None = None) -> list[Resource]:
        kinds = self._answers.values() if kind is None else [self._answers.get(kind, {})]
        return _present(table for by_namespace in kinds for table in by_namespace.values())

    def _table(self, located: _Address) -> Mapping[Key, Answer]:
        return self._answers.get(located[:2], {}).get(located.namespace, {})

    def _covering(self, search: Search) -> Search | None:
        """The narrowest search that has been made and includes `search`."""
        group, kind, namespace, labels = search = self.located(search)
        candidates = (search, Search(group, kind, namespace), Search(group, kind, "", labels), Search(group, kind))
        return next((candidate for candidate in candidates if candidate in self._searches), None)

    def _unread_matching(self, search: Search) -> list[Resource]:
        of_kind = (each for each in self.unread(search.namespace) if each.key[:2] == search[:2])
        return [each for each in of_kind if search.labels.matches(each.labels)]

    def matching(self, search: Search) -> list[Resource]:
        """What is known to match. Unlike `find`, it proves no absence."""
        search = self.located(search)
        candidates = _present([self._table(search)]) if search.namespace else self.all(search[:2])
        return [resource for resource in candidates if search.labels.matches(resource.labels)]


def _present(tables: Iterable[Mapping[Key, Answer]]) -> list[Resource]:
    return [answer for table in tables for answer in table.values() if isinstance(answer, Resource)]
