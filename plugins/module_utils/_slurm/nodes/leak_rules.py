"""Addresses and instances that outlive their nodes, and nodes that outlive their instances."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..._clouds.source import Instance
from ..._core.finding import Evidence, Leak, Subject, Suspect
from ..._core.text import some
from ..model import GPU, Node
from .actions import PowerDown, ResetAddress, Terminate
from .finding import Finding, Target
from .snapshot import Snapshot, machine_of, node_subject


def stale_address(cluster: Snapshot) -> Iterator[Finding]:
    """A cloud node is powering down or powered down, and still has an address or a host name."""
    for node in cluster.nodes_in_scope:
        if node.has_address and node.is_off:
            yield address_reset(node, f"it is {_power(node)} and still has {node.address} ({node.hostname})")


def instance_left(cluster: Snapshot) -> Iterator[Finding]:
    """The instance behind a node that is off still runs, and no live node uses it."""
    for instance_id, nodes in cluster.former_nodes.items():
        instance = cluster.unused_instances[instance_id]
        if node := next(filter(cluster.settings.includes, nodes), None):
            # Slurm does not say when a node went off, so this is the earliest possible time.
            since = instance.launched and max(instance.launched, node.last_activity or 0)
            evidence = Evidence(
                f"it is the instance of {node.name}, which is {_power(node)}", since, since_is_bound=True
            )
            holdings = {instance.id: {GPU: node.gpus}} if node.gpus else {}
            target = Target(_subject(instance, node_subject(node).namespace), holdings=holdings)
            yield _termination(cluster, target, evidence, tuple(each.name for each in nodes))


def orphan_instance(cluster: Snapshot) -> Iterator[Finding]:
    """An instance of this cluster runs, and no node accounts for it."""
    for instance in cluster.unused_instances.values():
        if instance.id not in cluster.former_nodes:
            evidence = Evidence("no node has its id or any of its addresses", instance.launched, on_absence=True)
            yield _termination(cluster, Target(_subject(instance, "")), evidence, ())


def unbacked_node(cluster: Snapshot) -> Iterator[Finding]:
    """A cloud node is known by an address or by its name, has no instance and no job, and does not respond."""
    for node in unbacked_candidates(cluster):
        if cluster.is_busy(node) or cluster.is_backed_elsewhere(node):
            continue
        subject = node_subject(node)
        known_by = f"address {node.address}" if node.has_address else "name"
        evidence = Evidence(f"no instance has its {known_by}", node.last_activity)
        if cluster.backed_elsewhere is None:
            yield Suspect(Target(subject), evidence, (node.name,), "the list of instances proves nothing")
        elif cluster.shows_life(node):
            advice = "it responds or is rebooting, so it has a machine; list that with the address that Slurm has"
            yield Suspect(Target(subject), evidence, (node.name,), advice)
        elif cluster.unplaced_instances:
            unplaced = some((each.id for each in cluster.unplaced_instances), count=len(cluster.unplaced_instances))
            advice = f"it could be on {unplaced}, which has no address; list each instance with its node's name"
            yield Suspect(Target(subject), evidence, (node.name,), advice)
        elif cluster.is_listed_by_name and cluster.responding_unlisted:
            unlisted = some((each.name for each in cluster.responding_unlisted), count=len(cluster.responding_unlisted))
            advice = f"the list also lacks {unlisted}, which responds; list the machines of all cloud nodes"
            yield Suspect(Target(subject), evidence, (node.name,), advice)
        elif cluster.list_fits_no_node:
            advice = "no node matches any instance; list the instances with the addresses that Slurm has"
            yield Suspect(Target(subject), evidence, (node.name,), advice)
        else:
            # asap keeps a job from landing on it meanwhile, but would overwrite the reason of one that is down.
            action = PowerDown("normal" if "DOWN" in node.state else "asap")
            target = Target(
                subject, action, stops=frozenset([subject.id]), incarnation=(*machine_of(node), evidence.since)
            )
            yield Leak(target, replace(evidence, on_absence=True), (node.name,))


def unbacked_candidates(cluster: Snapshot) -> list[Node]:
    unidentified = {node.name for node in cluster.unidentified}
    return [
        node
        for node in cluster.without_instance
        if cluster.settings.includes(node)
        and (node.has_address or cluster.is_listed_by_name)
        and not node.is_booting
        and node.name not in unidentified
        and node.name not in cluster.changed_since_listing
    ]


def address_reset(node: Node, text: str, *, requested: bool = False) -> Finding:
    """It stops nothing, so it does not wait for `min_age`."""
    target = Target(node_subject(node), ResetAddress(), incarnation=(node.address, node.hostname))
    return Leak(target, Evidence(text, None), (node.name,), requested=requested, at_once=True)


def _subject(instance: Instance, partition: str) -> Subject:
    return Subject("Instance", partition, instance.id, instance.id)


def _termination(cluster: Snapshot, target: Target, evidence: Evidence, nodes: tuple[str, ...]) -> Finding:
    has_address = cluster.unused_instances[target.subject.id].has_address
    if users := cluster.names_of_possible_users(is_orphan=not nodes, has_address=has_address):
        unmatched = some(users, count=len(users))
        advice = f"it could be that of {unmatched}; give live nodes their instance's IP address or InstanceId"
        return Suspect(target, evidence, nodes, advice)
    # On some clouds an instance's id is its node's name, which the next instance has too.
    target = replace(target, incarnation=cluster.unused_instances[target.subject.id].incarnation)
    return Leak(replace(target, action=Terminate(), stops=frozenset([target.subject.id])), evidence, nodes)


def _power(node: Node) -> str:
    return "powering down" if "POWERING_DOWN" in node.state else "powered down"
