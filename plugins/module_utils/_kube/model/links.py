"""The `links` option, which gives a parent to pods that have no owner."""

from __future__ import annotations

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..._core.errors import InputError
from ..._core.glob_index import GlobIndex
from ..._core.label_selector import LabelSelector
from .kinds import POD
from .resources import Key, Resource
from .selectors import Selection, checked, parse_kind
from .store import Read, Search

_WORD = re.compile("[a-z]{3,}")


@dataclass(frozen=True)
class Link:
    children: Selection
    parent_kind: tuple[str, str]
    parents: Selection
    parent_name: str | None
    # Selects the objects that have the shared label, with any value. Its `text` is the name of the label.
    shared_label: LabelSelector | None

    @classmethod
    def parse(cls, given: Mapping[str, Any], option: str) -> Link:
        parent, name, label = given["parent"], given["parent"].get("name"), given["parent"].get("shared_label")
        if (name is None) == (label is None):
            raise InputError(f"{option}.parent needs either name or shared_label, and not both.")
        link = cls(
            Selection.parse(given["children"], f"{option}.children"),
            parse_kind(parent["kind"], f"{option}.parent.kind"),
            Selection.parse(parent, f"{option}.parent"),
            None if name is None else checked(name, "object name", f"{option}.parent.name"),
            None
            if label is None
            else LabelSelector.parse(checked(label, "label name", f"{option}.parent.shared_label"), ""),
        )
        if link.children.namespace is None and not link.children.picks_within_namespace:
            raise InputError(
                f"{option}.children would match every pod; give a namespace, label_selector or name_pattern."
            )
        if name is not None and link.parents.picks_within_namespace:
            raise InputError(f"{option}.parent has a name, so it takes no label_selector or name_pattern; remove them.")
        if name is not None and link.children.namespace is None and link.parents.namespace is None:
            raise InputError(f"{option}.parent has a name but no namespace; give one to the parent or to the children.")
        if label is not None and link.parent_kind == POD and not link.parents.picks_within_namespace:
            raise InputError(
                f"{option}.parent cannot be told from its children, which are pods with the same label; "
                "give it a label_selector or name_pattern."
            )
        return link

    def is_child(self, resource: Resource) -> bool:
        return resource.key[:2] == POD and self.children.matches(*resource.key[2:], resource.labels)

    def is_nearly_a_parent(self, resource: Resource) -> bool:
        """Whether the parent's selector would match it but for a slip in spelling."""
        labels, name = resource.labels, _WORD.findall(resource.key.name)
        for key, values, wanted in self.parents.labels.terms:
            found = [labels[each] for each in labels if _is_close(key, [each])]
            if wanted and not (found and (values is None or any(_is_close(value, found) for value in values))):
                return False
        words = _WORD.findall(self.parents.name_pattern or "")
        selects_by_presence = words or any(term.wanted for term in self.parents.labels.terms)
        return bool(selects_by_presence) and all(_is_close(word, name) for word in words)

    @property
    def could_take_parents_for_children(self) -> bool:
        """Only the parent's selector tells the two apart, so a slip in it makes every parent a child."""
        keys = {term.key for term in self.children.labels.terms} - {self.shared_label and self.shared_label.text}
        return self.parent_kind == POD and not keys and not (self.children.name_pattern or "").strip("*")

    def parents_of(self, child: Resource) -> Read | None:
        """Where the child's parents are to be found, or None if this link is not about it."""
        namespace, name = child.key[2:]
        if not self.children.matches(namespace, name, child.labels):
            return None
        home = self.parents.namespace or namespace
        if self.shared_label is None:
            parent = Key(*self.parent_kind, home, self.parent_name or "")
            return None if parent == child.key else parent
        is_a_parent = self.parent_kind == POD and self.parents.matches(namespace, name, child.labels)
        if is_a_parent or not child.labels.get(self.shared_label.text):
            return None
        return Search(*self.parent_kind, home, self.shared_label)


class Links:
    """All links of a task. It finds those of a pod without trying each one."""

    def __init__(self, links: Iterable[Link] = ()):
        self._links = tuple(links)
        # Each with the kind of the parents that share it.
        self.shared_labels = {(link.parent_kind, link.shared_label.text) for link in self if link.shared_label}
        # By the children's namespace and by a label that they must have. Either is None if the link asks for none.
        self._names: dict[tuple[str | None, tuple[str, str] | None], GlobIndex] = defaultdict(GlobIndex)
        for number, children in enumerate(link.children for link in self):
            term = next((term for term in children.labels.terms if term.wanted and term.values), None)
            for label in [(term.key, value) for value in term.values or ()] if term else [None]:
                self._names[children.namespace, label].add(children.name_pattern or "*", number)

    def __iter__(self) -> Iterator[Link]:
        return iter(self._links)

    def __len__(self) -> int:
        return len(self._links)

    def of_child(self, resource: Resource) -> list[Link]:
        """Those whose `children` match it, in the order in which they were given."""
        if not self._links:
            return []
        keys = (
            (place, label) for place in (None, resource.key.namespace) for label in (None, *resource.labels.items())
        )
        numbers = {n for key in keys if key in self._names for n in self._names[key].candidates(resource.key.name)}
        return [link for number in sorted(numbers) if (link := self._links[number]).is_child(resource)]

    def ties_of(self, pod: Resource) -> list[tuple[Link, Read]]:
        """Each link that gives the pod parents, with where they are to be found."""
        return [(link, where) for link in self.of_child(pod) if (where := link.parents_of(pod))]


def _is_close(word: str, others: list[str]) -> bool:
    return bool(difflib.get_close_matches(word.lower(), [other.lower() for other in others], n=1, cutoff=0.8))
