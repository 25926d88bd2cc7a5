"""A node and a job, and what their states mean."""

from __future__ import annotations

import re
from typing import NamedTuple

from .._core.text import printable
from .dependencies import Dependency

# What results call the devices that `gpus` counts.
GPU = "gres/gpu"
ENDED_STATES = frozenset(
    ("COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL", "DEADLINE", "OUT_OF_MEMORY")
)
# Any other reason was written by a person or by a site's own script.
SLURMS_OWN_REASON = re.compile(
    r"Not responding|ResumeTimeout reached|Node unexpectedly rebooted|POWER_DOWN(_ASAP|_FORCE)?"
    r"|Kill task failed( \(JobId=[^)]*\))?"
)
# From _handle_unhealthy_static_nodes in aws-parallelcluster-node's slurm_plugin/clustermgtd.py.
_REPLACEMENT_REASON = "Static node maintenance"


class Node(NamedTuple):
    name: str
    address: str
    hostname: str
    # The base state and its flags.
    state: frozenset[str]
    partitions: tuple[str, ...]
    instance_id: str
    reason: str
    comment: str
    gpus: int
    # The last time that anything is known to have happened to it.
    last_activity: float | None
    reason_since: float | None
    # The user who set the reason. Slurm's own are SlurmUser's.
    reason_by: str = ""
    # When its last job ended. Slurm clears it when the node has powered down.
    last_busy: float | None = None

    @property
    def all_gpus(self) -> dict[str, dict[str, float]]:
        """As the holdings of a finding."""
        return {self.name: {GPU: self.gpus}} if self.gpus else {}

    @property
    def reasons(self) -> list[str]:
        """24.11 adds a reason of its own to the one that is there, which can be left from an earlier fault."""
        return [part.strip() for part in self.reason.split(" : ")]

    @property
    def described_reason(self) -> str:
        setter = self.reason_by and f", set by {printable(self.reason_by, 60)}"
        return f"its reason is '{printable(self.reason, 200)}'{setter}" if self.reason else "it has no reason"

    @property
    def is_drained(self) -> bool:
        return not self.state.isdisjoint(("DRAIN", "FAIL"))

    @property
    def is_barred(self) -> bool:
        """Slurm starts no job on it."""
        return self.is_drained or not self.state.isdisjoint(("DOWN", "INVALID_REG"))

    @property
    def barred_since(self) -> float | None:
        """A node that drains is lost only from the end of its last job."""
        return self.reason_since and max(self.reason_since, self.last_busy or 0)

    @property
    def is_rebooting(self) -> bool:
        return not self.state.isdisjoint(("REBOOT_REQUESTED", "REBOOT_ISSUED"))

    @property
    def is_silent_while_off(self) -> bool:
        """Slurm pings no node that is off, so the flag stays."""
        return self.is_silent and "POWERED_DOWN" in self.state and not self.is_booting

    @property
    def is_cloud(self) -> bool:
        return "CLOUD" in self.state

    @property
    def is_booting(self) -> bool:
        """A node that is off and has been given a job is about to be started."""
        is_wanted = "POWERED_DOWN" in self.state and not self.state.isdisjoint(("ALLOCATED", "MIXED", "POWER_UP"))
        return "POWERING_UP" in self.state or is_wanted

    @property
    def is_being_replaced(self) -> bool:
        """ParallelCluster sets a static node DOWN, launches its instance and sets its address. No power flag moves."""
        return self.is_cloud and "DOWN" in self.state and self.reason.startswith(_REPLACEMENT_REASON)

    @property
    def may_boot_while_down(self) -> bool:
        """Someone other than Slurm may have started its machine. It stays DOWN until its slurmd registers."""
        looks_the_same = self.state >= {"DOWN", "CLOUD", "POWERED_DOWN"} and self.has_address
        return self.is_being_replaced or (looks_the_same and self.is_drained_by_admin)

    @property
    def is_drained_by_admin(self) -> bool:
        if self.reason:
            return not all(map(SLURMS_OWN_REASON.fullmatch, self.reasons))
        return "DRAIN" in self.state and "POWER_DOWN" not in self.state

    @property
    def is_silent(self) -> bool:
        """It does not respond, and not because of a reboot. The reason text is no guide: it stays after recovery."""
        return "NOT_RESPONDING" in self.state and "REBOOT_ISSUED" not in self.state

    @property
    def has_unkillable_step(self) -> bool:
        return self.reason.startswith("Kill task failed")

    @property
    def is_off(self) -> bool:
        """POWER_DOWN is only a request; jobs may still run and start under it."""
        says_off = not self.state.isdisjoint(("POWERING_DOWN", "POWERED_DOWN"))
        return self.is_cloud and says_off and not self.is_booting and self.state.isdisjoint(("ALLOCATED", "MIXED"))

    @property
    def has_address(self) -> bool:
        return self.address != self.name or self.hostname != self.name


class Job(NamedTuple):
    id: int
    uid: int
    user: str
    submitted: int
    name: str
    comment: str
    state: frozenset[str]
    reason: str
    description: str
    account: str
    partition: str
    nodes: str
    gpus: int
    started: float | None
    ended: float | None
    array_id: int
    # Slurm lists an array's pending tasks as one job, such as 3-9, and each started task as a job of its own.
    array_tasks: str
    het_id: int
    # Its working folder, script and output files.
    paths: tuple[str, ...]
    dependency: Dependency = Dependency()
    # sbatch --kill-on-invalid-dep. None leaves it to the cluster's setting.
    dies_with_its_dependency: bool | None = None
    # False for salloc and srun.
    is_batch: bool = True
    # How often it was requeued. Each time gives it a new submit time.
    restarts: int = 0
    # When it could first start, and when the scheduler last looked at it.
    eligible: float | None = None
    last_considered: float | None = None
    reservation: str = ""
    # Its first node manages its steps, and not the controller.
    has_step_manager: bool = False
    # The fields above that could not be read. They hold a stand-in, so nothing may be concluded from them.
    unreadable: frozenset[str] = frozenset()
    # sbatch --mail-user. None if the listing does not say.
    mail_user: str | None = None
    # When it was last suspended or resumed.
    resumed: float | None = None
    # Of a requeued job, where that is known.
    first_submitted: int | None = None

    @property
    def waits_for(self) -> list[int]:
        """The ids of the jobs, or arrays, that must succeed before it can start."""
        return [each.job_id for each in self.dependency.conditions if each.needs_success]

    @property
    def is_never_satisfied(self) -> bool:
        return self.reason == "DependencyNeverSatisfied"

    @property
    def has_freed_its_nodes(self) -> bool:
        return "COMPLETING" not in self.state and not self.state.isdisjoint(ENDED_STATES)

    @property
    def gpus_held(self) -> int:
        """A suspended job keeps its GPUs."""
        return 0 if "PENDING" in self.state or self.has_freed_its_nodes else self.gpus

    @property
    def shown_account(self) -> str:
        """What results give as its namespace."""
        return printable(self.account or self.user, 60)

    @property
    def is_staging_out(self) -> bool:
        """It has stopped running, and a burst buffer still copies its files."""
        return "STAGE_OUT" in self.state

    @property
    def is_ending(self) -> bool:
        """Slurm is taking it out of the queue, and a cancel would not speed that up."""
        return not self.state.isdisjoint(("CANCELLED", "COMPLETING", "STAGE_OUT"))

    @property
    def has_left(self) -> bool:
        """Slurm lists a job for some minutes after its end."""
        return self.has_freed_its_nodes and not self.is_staging_out
