"""Nodes that take too long to power up or down."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import replace

from ..._core.finding import Evidence, Suspect
from ..model import Node
from .actions import PowerDown
from .finding import Finding, Target
from .outage import Outage, lost_gpus, outage_target
from .outage_rules import reports_of
from .resume import Resume
from .resume_rules import resuming
from .snapshot import Snapshot, machine_of, node_subject


def stuck_powering(cluster: Snapshot) -> Iterator[Finding]:
    """A node failed to power up in time, or has been powering up or down for longer than Slurm allows."""
    yield from reports_of(cluster, Outage.MISSED_BOOT, "see ResumeProgram's log")
    for node in cluster.nodes_in_scope if cluster.power_settings is not None else ():
        if "POWERING_UP" in node.state:
            yield from _powering_up(cluster, node)
        elif "POWERING_DOWN" in node.state and "IDLE" in node.state and not node.is_barred:
            yield from _powering_down(cluster, node)


def _powering_up(cluster: Snapshot, node: Node) -> Iterator[Finding]:
    # Slurm keeps no time for the boot. It had begun by each of these, as last_busy is cleared while a node is off.
    starts = [job.started for job in cluster.jobs_on(node)]
    launches = [each.launched for each in cluster.instances_of(node) if not cluster.is_used_by_another(each, node)]
    # An instance that is older than the node's last life was started again, so its launch does not date this boot.
    launches = [each for each in launches if each and each >= (node.last_activity or 0)]
    since = max(filter(None, starts or [node.last_busy, *launches]), default=None)
    limit = _limit(cluster, node, "ResumeTimeout")
    allowed, name = (cluster.settings.boot_time, "boot_time") if limit == math.inf else (limit, "ResumeTimeout")
    if since is None or cluster.now - since < cluster.settings.min_age + allowed:
        return
    evidence, advice = Evidence(f"it is still powering up after {name}", since), "see ResumeProgram's log"
    target = Target(node_subject(node), holdings=node.all_gpus, out_of_service=lost_gpus(cluster, node))
    if cluster.is_busy(node):
        advice += "; it has a job, which state: power_down with mode: force would requeue"
    elif not node.last_busy:
        # An instance that an earlier boot left at its address would make a new boot seem old.
        advice += "; only its instance dates the boot, so reap leaves it; state: power_down with mode: force ends it"
    elif node.is_cloud:
        # Any other power-down waits for the boot to end.
        action, stops = PowerDown("force"), frozenset([target.subject.id])
        target = replace(target, action=action, stops=stops, incarnation=(*machine_of(node), since))
    yield Suspect(target, evidence, (node.name,), advice)


def _powering_down(cluster: Snapshot, node: Node) -> Iterator[Finding]:
    is_overdue = _should_be_down(cluster, node)
    overdue = Evidence("it is still powering down after SuspendTime and SuspendTimeout", node.last_activity)
    if cluster.has_lost_its_instance(node) and not (node.is_silent or cluster.is_busy(node)):
        evidence = overdue if is_overdue else Evidence("it is still powering down, and its instance has gone", None)
        target = resuming(cluster, node, None, Resume.of(node, ends_power_down=True)).with_plain_id()
        yield Suspect(target, evidence, (node.name,), "reap makes it usable now", at_once=not is_overdue)
    elif is_overdue:
        advice = "see slurmctld's log for its power saving; reap makes it usable once its instance is known to be gone"
        yield Suspect(outage_target(cluster, node, None).with_plain_id(), overdue, (node.name,), advice)


def _should_be_down(cluster: Snapshot, node: Node) -> bool:
    """Slurm does not say when a power-down began. SuspendTime gives a latest time, where it applies."""
    excluded = (cluster.config.get(f"SuspendExc{what}", "(null)") for what in ("Nodes", "Parts", "States"))
    if node.reason or not node.last_activity or not set(excluded) <= {"(null)", ""}:
        return False
    allowed = _limit(cluster, node, "SuspendTime") + _limit(cluster, node, "SuspendTimeout")
    return cluster.now - node.last_activity >= cluster.settings.min_age + allowed


def _limit(cluster: Snapshot, node: Node, name: str) -> float:
    """The highest that the node's partitions set, or else the cluster's: _set_partition_options in power_save.c."""
    by_partition = cluster.power_settings or {}
    own = (by_partition.get(partition, {}).get(name, "GLOBAL") for partition in node.partitions)
    values = [value for value in own if value != "GLOBAL"] or [cluster.config.get(name, "")]
    numbers = (re.match(r"[0-9]+", value) for value in values)
    return max(int(number[0]) if number else math.inf for number in numbers)
