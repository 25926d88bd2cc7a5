"""Unowned pods whose parent, as the operator's `links` name it, has ended."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache

from ..model.lineage import Ending
from ..model.links import Link
from ..model.resources import Key, Pod, Resource, namespace_key
from ..model.snapshot import Snapshot
from ..model.store import Gap, Read, Search
from ..rule import Finding, Need
from ..targets import leak_after


def parent_gone(cluster: Snapshot) -> Iterator[Finding]:
    """Every parent of a linked pod has finished or does not exist."""
    parents = _Parents(cluster)
    for pod, ties in _linked_pods(cluster):
        found = [parents.of(pod, link, where) for link, where in ties]
        endings = [ending for ending, _ in found if ending]
        if len(endings) == len(ties):
            yield leak_after(cluster, Ending.of_all(endings), pod, tuple(key for _, keys in found for key in keys))


def needs(cluster: Snapshot) -> Iterator[Need]:
    for _, ties in _linked_pods(cluster):
        for _, where in ties:
            # A mistyped kind or namespace must not pass for an absent parent.
            yield Need(where if isinstance(where, Key) else _widened(cluster, where), named_in="links")
            yield Need(namespace_key(where.namespace), named_in="links")


def _linked_pods(cluster: Snapshot) -> Iterator[tuple[Pod, list[tuple[Link, Read]]]]:
    for pod in cluster.active_pods if cluster.settings.links else ():
        if not cluster.lineage.has_owners(pod):
            if ties := [(link, where) for link in cluster.settings.links if (where := link.parents_of(pod))]:
                yield pod, ties


def _widened(cluster: Snapshot, search: Search) -> Search:
    """A workload may have the shared label only on a template, where no label selector finds it."""
    return Search(*search[:3]) if search[:2] in cluster.settings.kinds.workloads else search


class _Parents:
    def __init__(self, cluster: Snapshot):
        self._cluster = cluster
        self._by_label_value = lru_cache(maxsize=None)(self._index)
        self._doubt = lru_cache(maxsize=None)(self._sign_of_a_mistyped_selector)
        self._matches_any = lru_cache(maxsize=None)(self._any_parent)

    def of(self, pod: Pod, link: Link, where: Read) -> tuple[Ending | None, list[Read]]:
        """Proof that the pod's parents under `link` have ended, if they have, and what that rests on."""
        if isinstance(where, Key):
            parent = self._cluster.store.get(where)
            if parent is Gap.ABSENT and where[2:] not in self._running_workloads:
                return self._cluster.lineage.absence(where, pod), [where]
            return self._ending([parent], pod) if isinstance(parent, Resource) else None, [where]
        index, label, search = self._by_label_value(where), where.labels.text, _widened(self._cluster, where)
        if index is None:
            return None, [search]
        value = pod.labels[label]
        sharing = index.get(value, [])
        parents = [each for each in sharing if _is_parent(link, each)]
        if parents:
            ending = self._ending(parents, pod)
        elif (where[:3], label, value) in self._labels_of_their_pods:
            ending = None
        else:
            evidence = f"no parent {where.kind} in {where.namespace} has the label {label}={value}"
            ending = Ending(evidence, evidence, pod.created, absent=True)
        if ending:
            ending = ending._replace(doubt=self._doubt(link, where, value))
        return ending, [search, *(parent.key for parent in parents)]

    def _sign_of_a_mistyped_selector(self, link: Link, where: Search, value: str) -> str:
        lineage, index = self._cluster.lineage, self._by_label_value(where) or {}
        for each in index.get(value, ()):
            if not link.is_child(each) and not lineage.ending(each):
                return f"{each} is alive and has the same label; if it is the parent, correct the link's selector"
        if link.could_take_parents_for_children and not self._matches_any(link, where):
            return "the link's parent matches no pod at all; check it, or give the children a selector of their own"
        return ""

    def _any_parent(self, link: Link, where: Search) -> bool:
        return any(_is_parent(link, each) for found in (self._by_label_value(where) or {}).values() for each in found)

    @cached_property
    def _running_workloads(self) -> set[tuple[str, str]]:
        """A running workload with the parent's name is more likely a slip in `kind` than a coincidence."""
        return {each.key[2:] for each in self._cluster.active_work if not isinstance(each, Pod)}

    @cached_property
    def _labels_of_their_pods(self) -> set[tuple[tuple[str, str, str], str, str]]:
        """A parent may have the shared label only on its pod template."""
        shared = {link.shared_label.text for link in self._cluster.settings.links if link.shared_label}
        return {
            (owner[:3], label, pod.labels[label])
            for pod in self._cluster.active_pods
            for label in shared.intersection(pod.labels)
            for owner in self._cluster.lineage.ancestor_keys([pod])
        }

    def _ending(self, parents: list[Resource], pod: Pod) -> Ending | None:
        endings = [ending for ending in map(self._cluster.lineage.ending, parents) if ending]
        ending = Ending.of_all(endings) if len(endings) == len(parents) else None
        return ending if ending and ending.covers(pod) else None

    def _index(self, search: Search) -> dict[str, list[Resource]] | None:
        """The objects of the parent's kind, by their value of the shared label."""
        candidates = self._cluster.store.find(_widened(self._cluster, search))
        if not isinstance(candidates, list):
            return None
        index = defaultdict(list)
        for candidate in candidates:
            for value in set(candidate.named_in(search.labels.text)):
                index[value].append(candidate)
        return index


def _is_parent(link: Link, candidate: Resource) -> bool:
    # The search has chosen the namespace, and a parent of a cluster-scoped kind has none.
    return link.parents.matches(link.parents.namespace or "", candidate.key.name, candidate.labels)
