"""Addresses and instances that outlive their nodes, and nodes that outlive their instances."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..._core.finding import Finding, Subject
from ..._core.text import some
from ..records import GPU, Node
from .actions import PowerDown, ResetAddress, Terminate
from .instances import Instance
from .snapshot import Snapshot, node_subject


def stale_address(cluster: Snapshot) -> Iterator[Finding]:
    """A cloud node is powering down or powered down, and still has an address or a host name."""
    for node in cluster.nodes_in_scope:
        if node.has_address and node.is_off:
            yield address_reset(node, f"it is {_power(node)} and still has {node.address} ({node.hostname})")


def instance_left(cluster: Snapshot) -> Iterator[Finding]:
    """The instance behind a node that is off still runs, and no live node uses it."""
    for instance_id, nodes in cluster.nodes_that_left.items():
        instance = cluster.unused_instances[instance_id]
        if node := next(filter(cluster.settings.includes, nodes), None):
            yield _termination(
                cluster,
                instance,
                node_subject(node).namespace,
                evidence=f"it is the instance of {node.name}, which is {_power(node)}",
                # Slurm does not say when a node went off, so this is the earliest that it can have.
                since=instance.launched and max(instance.launched, node.last_activity or 0),
                since_is_bound=True,
                holdings={instance.id: {GPU: node.gpus}} if node.gpus else {},
                witnesses=tuple(each.name for each in nodes),
            )


def orphan_instance(cluster: Snapshot) -> Iterator[Finding]:
    """An instance of this cluster runs, and no node accounts for it."""
    for instance in cluster.unused_instances.values():
        if instance.id not in cluster.nodes_that_left:
            evidence = "no node has its id or any of its addresses"
            yield _termination(cluster, instance, "", evidence=evidence, since=instance.launched, on_absence=True)


def unbacked_node(cluster: Snapshot) -> Iterator[Finding]:
    """A cloud node has an address, no instance and no job, and does not respond."""
    for node in unbacked_candidates(cluster):
        if cluster.is_busy(node) or cluster.is_backed_elsewhere(node):
            continue
        subject = node_subject(node)
        facts: dict[str, Any] = {
            "evidence": f"no instance has its address {node.address}",
            "since": node.last_activity,
            "witnesses": (node.name,),
        }
        if cluster.backed_elsewhere is None:
            yield Finding.suspect(subject, None, **facts, detail="the list of instances proves nothing")
        elif cluster.shows_life(node):
            detail = "it responds or is rebooting, so it has a machine; list that with the address that Slurm has"
            yield Finding.suspect(subject, None, **facts, detail=detail)
        else:
            facts.update(on_absence=True, stops=frozenset([subject.id]))
            # asap keeps a job from landing on it meanwhile, but would overwrite the reason of one that is down.
            yield Finding.leak(subject, PowerDown("normal" if "DOWN" in node.state else "asap"), **facts)


def unbacked_candidates(cluster: Snapshot) -> list[Node]:
    unidentified = {node.name for node in cluster.unidentified}
    return [
        node
        for node in cluster.without_instance
        if cluster.settings.includes(node)
        and node.has_address
        and not node.is_booting
        and node.name not in unidentified
        and node.name not in cluster.changed_since_listing
    ]


def address_reset(node: Node, evidence: str, **facts: Any) -> Finding:
    """It stops nothing, so it does not wait for `min_age`."""
    return Finding.leak(
        node_subject(node), ResetAddress(), evidence=evidence, since=None, at_once=True, witnesses=(node.name,), **facts
    )


def _termination(cluster: Snapshot, instance: Instance, partition: str, **facts: Any) -> Finding:
    subject = Subject("Instance", partition, instance.id, instance.id)
    if cluster.possible_users:
        unmatched = some(dict.fromkeys(node.name for node in cluster.possible_users))
        detail = f"it could be that of {unmatched}; give live nodes their instance's IP address or InstanceId"
        return Finding.suspect(subject, None, **facts, detail=detail)
    return Finding.leak(subject, Terminate(), **facts, stops=frozenset([instance.id]))


def _power(node: Node) -> str:
    return "powering down" if "POWERING_DOWN" in node.state else "powered down"
