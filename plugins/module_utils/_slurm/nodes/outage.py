"""Why Slurm gives a node no work, and how a finding says so."""

from __future__ import annotations

from enum import Enum

from ..._core.finding import Evidence, Subject
from ..._core.text import printable, some
from ..model import Node
from .finding import Target
from .snapshot import Snapshot, node_subject


class Outage(Enum):
    INVALID = "Slurm rejects what it registered with"
    MISSED_BOOT = "it did not power up within ResumeTimeout"
    DOWN = "it is DOWN"
    UNKILLABLE = "Slurm drained it"
    BILLED = "it is drained, has no job and is still powered up"
    DRAINED = "it is drained and has no job"
    SILENT = "it is marked NOT_RESPONDING"


def outage_of(cluster: Snapshot, node: Node) -> Outage | None:
    """None also for a node that is on its way back by itself."""
    if not (node.is_barred or node.is_silent) or "FUTURE" in node.state or _is_passing(cluster, node):
        return None
    if "INVALID_REG" in node.state:
        return Outage.INVALID
    if "DOWN" in node.state:
        return Outage.MISSED_BOOT if node.reasons[-1].startswith("ResumeTimeout reached") else Outage.DOWN
    if not node.is_drained:
        # A node that is on and stays silent is set DOWN after SlurmdTimeout.
        never_goes_down = cluster.config.get("SlurmdTimeout", "").startswith("0") and not node.is_booting
        return Outage.SILENT if node.is_silent_while_off or never_goes_down else None
    if node.has_unkillable_step and "DRAIN" in node.state and not node.is_off:
        return Outage.UNKILLABLE
    if cluster.is_busy(node):
        return None
    is_on = node.is_cloud and not node.is_off and not node.is_booting
    return Outage.BILLED if is_on and (cluster.instances is None or _running(cluster, node)) else Outage.DRAINED


def _is_passing(cluster: Snapshot, node: Node) -> bool:
    """A reboot, a replacement and power_down_asap all take a node out of service for a while."""
    if node.is_rebooting:
        return cluster.is_within_boot_time(node.barred_since)
    if "POWER_DOWN" in node.state and "DOWN" not in node.state and not node.is_drained_by_admin:
        is_recent = cluster.now - (node.barred_since or 0) < cluster.settings.min_age
        return is_recent and not node.has_unkillable_step
    return cluster.boots_while_down(node)


def service_subject(node: Node, outage: Outage | None) -> Subject:
    """A power-down by kill_task_failed and a resume exclude each other, so these share a finding."""
    return node_subject(node, "" if outage is Outage.UNKILLABLE else "service")


def outage_target(cluster: Snapshot, node: Node, outage: Outage | None) -> Target:
    return Target(service_subject(node, outage), out_of_service=lost_gpus(cluster, node))


def lost_gpus(cluster: Snapshot, node: Node) -> dict[str, dict[str, float]]:
    """Those of a node with a job are left out, because the sweep of jobs counts what that holds."""
    return {} if cluster.is_busy(node) else node.all_gpus


def outage_evidence(cluster: Snapshot, node: Node, outage: Outage) -> Evidence:
    if outage is Outage.SILENT:
        # Slurm keeps no time for the flag, and a reason is left from an earlier fault.
        text = outage.value + (" although it is powered down" if node.is_silent_while_off else "")
        return Evidence(text, node.barred_since, since_is_bound=True)
    facts = [outage.value, node.described_reason]
    if node.is_cloud and not node.is_off and (running := _running(cluster, node)):
        facts.append(f"its instance {some(running)} is running")
    return Evidence("; ".join(facts), node.barred_since)


def _running(cluster: Snapshot, node: Node) -> list[str]:
    return [printable(each.id, 100) for each in cluster.instances_of(node) if each.is_running]
