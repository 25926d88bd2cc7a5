"""Deleted pods whose node will never confirm that they have stopped."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.finding import Evidence, Suspect
from ..actions import ForceDelete
from ..model.resources import Pod, Resource, node_key
from ..model.settings import about_unknown_fenced_nodes
from ..model.snapshot import Snapshot
from ..model.store import Unreadable
from ..rule import Finding, Need
from ..targets import reported, stopping


def stuck_terminating(cluster: Snapshot) -> Iterator[Finding]:
    """A pod's deletion is overdue on a lost node. Its containers may still run, unless the node is fenced."""
    for pod in _overdue_pods(cluster):
        trouble = cluster.trouble_with_node(pod.node)
        if isinstance(cluster.store.get(node_key(pod.node)), Unreadable):
            trouble = "could not be read"
        if trouble is None:
            continue
        text = f"its deletion is overdue on {pod.node}, which {trouble}"
        if pod.node in cluster.settings.fenced_nodes and not pod.forced:
            target = stopping(cluster, ForceDelete(pod, cluster.pods_going_with(pod)))
            evidence = Evidence(f"{text} and is fenced", pod.deletion_due)
            yield Suspect(target, evidence, depends_on=(node_key(pod.node),), requested=True)
        else:
            advice = "a finalizer holds it" if pod.forced else f"if {pod.node} is powered off, add it to fenced_nodes"
            yield reported(cluster, pod, Evidence(text, pod.deletion_due), advice)


def needs(cluster: Snapshot) -> Iterator[Need]:
    for pod in _overdue_pods(cluster):
        yield Need(pod.key)
        yield Need(node_key(pod.node), if_allowed=pod.node not in cluster.settings.fenced_nodes)
    yield from (Need(node_key(name), if_allowed=True) for name in _fenced_without_pods(cluster))


def warnings(cluster: Snapshot) -> Iterator[str]:
    unheard_of = [n for n in _fenced_without_pods(cluster) if not isinstance(cluster.store.get(node_key(n)), Resource)]
    if unheard_of:
        yield about_unknown_fenced_nodes(unheard_of)


def _fenced_without_pods(cluster: Snapshot) -> list[str]:
    fenced = cluster.settings.fenced_nodes
    return sorted(fenced - {pod.node for pod in cluster.pods}) if fenced else []


def _overdue_pods(cluster: Snapshot) -> Iterator[Pod]:
    return (
        pod for pod in cluster.pods if pod.is_overdue(cluster.now) and pod.node and not (pod.ended_as and pod.forced)
    )
