"""Deleted pods whose node will never confirm that they have stopped."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.finding import Finding
from ..._core.text import some
from ..actions import ForceDelete
from ..model.resources import Pod, Resource, node_key
from ..model.snapshot import Snapshot
from ..model.store import Unreadable
from ..observe.observer import IfAllowed, Need


def stuck_terminating(cluster: Snapshot) -> Iterator[Finding]:
    """A pod's deletion is overdue on a lost node. Its containers may still run, unless the node is fenced."""
    for pod in _overdue_pods(cluster):
        trouble = cluster.trouble_with_node(pod.node)
        if isinstance(cluster.store.get(node_key(pod.node)), Unreadable):
            trouble = "could not be read"
        if trouble is None:
            continue
        evidence = f"its deletion is overdue on {pod.node}, which {trouble}"
        if pod.node in cluster.settings.fenced_nodes and not pod.forced:
            facts = {**cluster.stopping(pod, ForceDelete), "witnesses": (node_key(pod.node),), "requested": True}
            yield Finding.suspect(**facts, evidence=f"{evidence} and is fenced", since=pod.deletion_due)
        else:
            remedy = "a finalizer holds it" if pod.forced else f"if {pod.node} is powered off, add it to fenced_nodes"
            yield Finding.suspect(**cluster.reporting(pod), evidence=evidence, since=pod.deletion_due, detail=remedy)


def needs(cluster: Snapshot) -> Iterator[Need]:
    for pod in _overdue_pods(cluster):
        yield pod
        yield node_key(pod.node) if pod.node in cluster.settings.fenced_nodes else IfAllowed(node_key(pod.node))
    yield from (IfAllowed(node_key(name)) for name in _fenced_without_pods(cluster))


def warnings(cluster: Snapshot) -> Iterator[str]:
    unheard_of = [n for n in _fenced_without_pods(cluster) if not isinstance(cluster.store.get(node_key(n)), Resource)]
    if unheard_of:
        yield f"fenced_nodes has {some(unheard_of)}, which no node or pod that was read mentions; check the spelling."


def _fenced_without_pods(cluster: Snapshot) -> list[str]:
    fenced = cluster.settings.fenced_nodes
    return sorted(fenced - {pod.node for pod in cluster.pods}) if fenced else []


def _overdue_pods(cluster: Snapshot) -> Iterator[Pod]:
    return (
        pod for pod in cluster.pods if pod.is_overdue(cluster.now) and pod.node and not (pod.ended_as and pod.forced)
    )
