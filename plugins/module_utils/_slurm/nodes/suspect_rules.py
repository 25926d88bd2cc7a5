"""Nodes that need a person. Each finding's detail is the remedy."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ..._core.finding import Evidence, Suspect
from ..._core.text import some
from .actions import PowerDown
from .finding import Finding, Target
from .outage import Outage, lost_gpus
from .resume_rules import way_back
from .snapshot import Snapshot, machine_of, node_subject


def stuck_completing(cluster: Snapshot) -> Iterator[Finding]:
    """A job on the node ended long ago, and its processes or its epilog have not."""
    for node in cluster.nodes_in_scope:
        ending = (
            [job for job in cluster.jobs_on(node) if "COMPLETING" in job.state] if "COMPLETING" in node.state else []
        )
        since = min((job.ended for job in ending if job.ended), default=None)
        if since and cluster.now - since >= cluster.settings.min_age:
            remedy = "check its slurmd and epilog; setting it DOWN would kill every job on it"
            target = Target(node_subject(node, "completing"), holdings={} if node.is_off else node.all_gpus)
            yield _report(target, f"job {some(str(job.id) for job in ending)} is still COMPLETING on it", since, remedy)


def kill_task_failed(cluster: Snapshot) -> Iterator[Finding]:
    """Slurm drained the node because a job's processes would not die. They may still hold its GPUs."""
    for node in cluster.nodes_in_scope:
        if "DRAIN" in node.state and node.has_unkillable_step and not node.is_off:
            target = Target(node_subject(node), holdings=node.all_gpus, out_of_service=lost_gpus(cluster, node))
            # A cloud node comes back as a new machine.
            if node.is_cloud and not node.is_booting and not cluster.is_busy(node):
                target = replace(target, action=PowerDown("asap"), stops=frozenset([target.subject.id]))
                target = replace(target, incarnation=(*machine_of(node), node.reason_since))
            evidence = f"{Outage.UNKILLABLE.value}; {node.described_reason}"
            yield _report(target, evidence, node.reason_since, f"reboot it; {way_back(cluster, node)}")


def duplicate_address(cluster: Snapshot) -> Iterator[Finding]:
    """A live cloud node shares its address with another live node, so that one of them gets the other's messages."""
    users = defaultdict(list)
    for node in cluster.nodes.values():
        if node.address != node.name and not node.is_off and "FUTURE" not in node.state:
            users[node.address].append(node)
    for address, nodes in users.items():
        for node in nodes if len(nodes) > 1 else ():
            if node.is_cloud and cluster.settings.includes(node):
                others = some((other.name for other in nodes if other is not node), count=len(nodes) - 1)
                remedy = "find which of them the machine is, and power the others down"
                target = Target(node_subject(node, "address"))
                yield _report(target, f"its address {address} is also that of {others}", None, remedy)


def _report(target: Target, evidence: str, since: float | None, remedy: str) -> Finding:
    return Suspect(target.with_plain_id(), Evidence(evidence, since), (target.subject.name,), remedy)
