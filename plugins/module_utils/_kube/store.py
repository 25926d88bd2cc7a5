"""What has been read from a cluster. A look-up has three answers: present, absent or unknown."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple, Union

from .._owners.fate import Fate
from .._owners.reference import Owner
from .resources import Key, Resource
from .selectors import EVERYTHING, LabelSelector

# Up to this many namespaces are listed one by one; for more, the whole cluster is.
FEW_NAMESPACES = 8


class Gap(Enum):
    ABSENT = auto()
    # The cluster does not have the kind. That is no failed read, and no proof either.
    NOT_SERVED = auto()
    ASSUMED_ALIVE = auto()


class Unreadable(NamedTuple):
    error: str
    forbidden: bool = False


Answer = Union[Resource, Gap, Unreadable]


class Search(NamedTuple):
    """All objects of a kind that match a selector, in one namespace or, with none, in all."""

    group: str
    kind: str
    namespace: str = ""
    labels: LabelSelector = EVERYTHING

    def __str__(self) -> str:
        return f"the {self.kind} objects " + (f"in {self.namespace}" if self.namespace else "of the cluster")

    def matches(self, resource: Resource) -> bool:
        key = resource.key
        return key[:2] == self[:2] and self.namespace in ("", key.namespace) and self.labels.matches(resource.labels)


class Store:
    def __init__(self) -> None:
        self._answers: dict[tuple[str, str], dict[Key, Answer]] = {}
        # Of the owners that marks name in other systems.
        self.fates: dict[Owner, Fate] = {}
        self._searches: dict[Search, Gap | Unreadable | None] = {}

    def put(self, key: Key, answer: Answer) -> None:
        self._answers.setdefault(key[:2], {})[key] = answer

    def put_search(self, search: Search, outcome: list[Resource] | Gap | Unreadable) -> None:
        if not isinstance(outcome, list):
            self._searches[search] = outcome
            return
        for outdated in self._matching(search):
            # Without a selector this proves it absent. With one, it may only have lost the label.
            self.put(outdated.key, Unreadable("it was not read") if search.labels.terms else Gap.ABSENT)
        self._answers.setdefault(search[:2], {}).update((resource.key, resource) for resource in outcome)
        self._searches[search] = None

    def has(self, wanted: Key | Search) -> bool:
        if isinstance(wanted, Search):
            return self._covering(wanted) is not None
        return wanted in self._answers.get(wanted[:2], ()) or self.has(Search(*wanted[:3]))

    def get(self, key: Key) -> Answer:
        answer = self._answers.get(key[:2], {}).get(key)
        if answer is not None:
            return answer
        covering = self._covering(Search(*key[:3]))
        return Unreadable("it was not read") if covering is None else self._searches[covering] or Gap.ABSENT

    def find(self, search: Search) -> list[Resource] | Gap | Unreadable:
        return self.failure(search) or self._matching(search)

    def failure(self, wanted: Key | Search) -> Gap | Unreadable | None:
        if isinstance(wanted, Key):
            answer = self.get(wanted)
            return None if isinstance(answer, Resource) else answer
        covering = self._covering(wanted)
        return Unreadable("it was not read") if covering is None else self._searches[covering]

    def all(self, kind: tuple[str, str] | None = None) -> list[Resource]:
        tables = self._answers.values() if kind is None else [self._answers.get(kind, {})]
        return [answer for table in tables for answer in table.values() if isinstance(answer, Resource)]

    def _covering(self, search: Search) -> Search | None:
        """The narrowest search that has been made and includes `search`."""
        group, kind, namespace, labels = search
        candidates = (search, Search(group, kind, namespace), Search(group, kind, "", labels), Search(group, kind))
        return next((candidate for candidate in candidates if candidate in self._searches), None)

    def _matching(self, search: Search) -> list[Resource]:
        return [resource for resource in self.all(search[:2]) if search.matches(resource)]
