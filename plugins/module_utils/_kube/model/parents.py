"""The parents that `links` give to pods, and the signs that a link only describes a live parent badly."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property, lru_cache

from ..._core.finding import SharedReads
from .doubts import sign_of_restore
from .ending import Ending
from .kinds import POD
from .links import Link
from .resources import Key, Pod, Resource
from .snapshot import Snapshot
from .store import Gap, Read, Search, Unreadable


class Parents:
    def __init__(self, cluster: Snapshot):
        self._cluster = cluster
        self._lineage = cluster.lineage
        # Many children ask the same.
        self._by_label_value = lru_cache(maxsize=None)(self._index)
        self._parents = lru_cache(maxsize=None)(self._parents_with)
        self._doubt = lru_cache(maxsize=None)(self._sign_of_a_slip)
        self._matches_any = lru_cache(maxsize=None)(self._any_parent)

    def read_for(self, where: Read) -> Read:
        return where if isinstance(where, Key) else self._search_for(where)

    def ending_for(self, pod: Pod, link: Link, where: Read) -> tuple[Ending | None, SharedReads[Read]]:
        """Proof that the pod's parents under `link` have ended, if they have, and what that depends on."""
        if isinstance(where, Key):
            return self._ending_by_name(pod, where), SharedReads((where,))
        if self._by_label_value(where) is None:
            return None, SharedReads((self._search_for(where),))
        label, value = where.labels.text, pod.labels[where.labels.text]
        parents, ending, reads = self._parents(link, where, value)
        if parents:
            ending = _if_it_covers(ending, pod)
        elif (where[:3], label, value) in self._labels_of_their_pods:
            ending = None
        else:
            text = f"no parent {where.kind} in {where.namespace} has the label {label}={value}"
            ending = Ending(text, text, pod.created, absent=True, doubt=sign_of_restore(pod))
        if ending and not ending.doubt:
            ending = ending._replace(doubt=self._doubt(link, where, value, ending.absent))
        return ending, reads

    def _parents_with(
        self, link: Link, where: Search, value: str
    ) -> tuple[list[Resource], Ending | None, SharedReads[Read]]:
        parents = [each for each in (self._by_label_value(where) or {}).get(value, ()) if _is_parent(link, each)]
        endings = [ending for ending in map(self._lineage.ending, parents) if ending]
        ending = Ending.of_all(endings) if parents and len(endings) == len(parents) else None
        return parents, ending, SharedReads((self._search_for(where), *(parent.key for parent in parents)))

    def _ending_by_name(self, pod: Pod, key: Key) -> Ending | None:
        parent = self._cluster.store.get(key)
        if isinstance(parent, Resource):
            return _if_it_covers(self._lineage.ending(parent), pod)
        # An unfinished pod or workload with the parent's name is more likely a slip in `kind` than a coincidence.
        if parent is not Gap.ABSENT or key[2:] in self._names_of_unfinished_work:
            return None
        ending = self._lineage.absence(key, pod)
        return ending._replace(doubt=ending.doubt or self._unread_workloads(key.namespace))

    def _sign_of_a_slip(self, link: Link, where: Search, value: str, none_found: bool) -> str:
        same_label = list((self._by_label_value(where) or {}).get(value, ()))
        if none_found:
            same_label += self._unfinished_by_label.get((where.namespace, where.labels.text, value), ())
        for each in same_label:
            could_be_parent = not link.is_child(each) or (link.parent_kind == POD and link.is_nearly_a_parent(each))
            if could_be_parent and not self._lineage.ending(each):
                return f"{each} is alive and has the same label; if it is the parent, correct the link"
        if link.could_take_parents_for_children and not self._matches_any(link, where):
            return "the link's parent matches no pod at all; check it, or give the children a selector of their own"
        return self._unread_workloads(where.namespace) if none_found else ""

    def _unread_workloads(self, namespace: str) -> str:
        for kind in self._cluster.settings.kinds.workloads:
            failure = self._cluster.store.failure(search := Search(*kind, namespace))
            if isinstance(failure, Unreadable) and not failure.forbidden:
                return f"{search} could not be read, and the parent may be one of them"
        return ""

    def _any_parent(self, link: Link, where: Search) -> bool:
        return any(_is_parent(link, each) for found in (self._by_label_value(where) or {}).values() for each in found)

    def _search_for(self, search: Search) -> Search:
        """A workload may have the shared label only on a template, where no label selector finds it."""
        return Search(*search[:3]) if search[:2] in self._cluster.settings.kinds.workloads else search

    def _index(self, search: Search) -> dict[str, list[Resource]] | None:
        """The objects of the parent's kind, by their value of the shared label."""
        candidates = self._cluster.store.find(self._search_for(search))
        if not isinstance(candidates, list):
            return None
        index = defaultdict(list)
        for candidate in candidates:
            for value in set(candidate.named_in(search.labels.text)):
                index[value].append(candidate)
        return index

    @cached_property
    def _shared_labels(self) -> set[str]:
        return {label for _kind, label in self._cluster.settings.links.shared_labels}

    @cached_property
    def _unfinished(self) -> list[Resource]:
        """In every namespace that was read, since a parent may be outside the scope."""
        store = self._cluster.store
        return [each for kind in self._cluster.settings.kinds.of_work for each in store.all(kind) if not each.ended_as]

    @cached_property
    def _names_of_unfinished_work(self) -> set[tuple[str, str]]:
        return {each.key[2:] for each in self._unfinished}

    @cached_property
    def _unfinished_by_label(self) -> dict[tuple[str, str, str], list[Resource]]:
        index = defaultdict(list)
        for each in self._unfinished:
            for label in self._shared_labels:
                for value in set(each.named_in(label)):
                    index[each.key.namespace, label, value].append(each)
        return index

    @cached_property
    def _labels_of_their_pods(self) -> set[tuple[tuple[str, str, str], str, str]]:
        """The templates of an unknown kind are not read, so its pods show which labels it gives."""
        return {
            (owner[:3], label, pod.labels[label])
            for pod in self._cluster.active_pods
            for label in self._shared_labels.intersection(pod.labels)
            for owner in self._lineage.ancestor_keys([pod])
        }


def _if_it_covers(ending: Ending | None, pod: Pod) -> Ending | None:
    return ending if ending and ending.covers(pod) else None


def _is_parent(link: Link, candidate: Resource) -> bool:
    # The search has chosen the namespace, and a parent of a cluster-scoped kind has none.
    return link.parents.matches(link.parents.namespace or "", candidate.key.name, candidate.labels)
