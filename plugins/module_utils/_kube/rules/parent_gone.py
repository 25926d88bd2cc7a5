"""Unowned pods whose parent, as the operator's `links` name it, has ended."""

from __future__ import annotations

from collections.abc import Iterator

from ..model.ending import Ending
from ..model.labelled import may_have_live_labelled_owner
from ..model.links import Link
from ..model.parents import Parents
from ..model.resources import Pod, namespace_key
from ..model.snapshot import Snapshot
from ..model.store import Read
from ..rule import Finding, Need
from ..targets import leak_after


def parent_gone(cluster: Snapshot) -> Iterator[Finding]:
    """Every parent of a linked pod has finished or does not exist."""
    parents = cluster.derived(Parents)
    for pod, ties in cluster.derived(_linked_pods):
        found = [parents.ending_for(pod, link, where) for link, where in ties]
        endings = [ending for ending, _unused in found if ending]
        if len(endings) == len(ties) and not may_have_live_labelled_owner(cluster.settings, cluster.store, pod):
            yield leak_after(cluster, Ending.of_all(endings), pod, tuple(reads for _unused, reads in found))


def needs(cluster: Snapshot) -> Iterator[Need]:
    parents, without_parent = cluster.derived(Parents), set()
    for pod, ties in cluster.derived(_linked_pods):
        for link, where in ties:
            # A mistyped kind or namespace must not pass for an absent parent.
            yield Need(parents.read_for(where), named_in="links")
            yield Need(namespace_key(where.namespace), named_in="links")
            ending, _unused = parents.ending_for(pod, link, where)
            if ending and ending.absent:
                without_parent.add(where.namespace)
    # The parent may be there as a workload of another kind than the link says.
    for search in cluster.searches(*cluster.settings.kinds.workloads, within=sorted(without_parent)):
        yield Need(search, if_allowed=True)


def _linked_pods(cluster: Snapshot) -> list[tuple[Pod, list[tuple[Link, Read]]]]:
    links = cluster.settings.links
    unowned = (pod for pod in cluster.active_pods if not cluster.lineage.has_owners(pod)) if links else ()
    return [(pod, ties) for pod in unowned if (ties := links.ties_of(pod))]
