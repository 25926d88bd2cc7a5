"""Nodes and jobs, from the JSON of Slurm 22.05 to 25.11."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from .commands import Json, Slurm, SlurmError

T = TypeVar("T")

# What results call the devices that `gpus` counts.
GPU = "gres/gpu"
_PATH_FIELDS = ("current_working_directory", "command", "standard_output", "standard_error")
_PATH_PATTERNS = {"x": "name", "u": "user_name", "j": "job_id", "A": "array_job_id", "a": "array_task_id"}
_PATH_PATTERN = re.compile(r"%([0-9]{0,2})([xujAa])")
_UNSET = 0xFFFFFFFE
_GRES = re.compile(r"(?:^|,)gpu(?::[^:,(]+)?:([0-9]+)")
_TRES = re.compile(r"(?:^|,)gres[/:]gpu=([0-9]+)")
_ENDED = frozenset(
    ("COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL", "DEADLINE", "OUT_OF_MEMORY")
)
_NODE_STATES = frozenset(("IDLE", "DOWN", "ALLOCATED", "MIXED", "UNKNOWN", "ERROR", "FUTURE"))
# Any other reason was written by a person or by a site's own script.
_SLURMS_OWN_REASON = re.compile(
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
            return not _SLURMS_OWN_REASON.fullmatch(self.reason)
        return "DRAIN" in self.state and "POWER_DOWN" not in self.state

    @property
    def is_silent(self) -> bool:
        """Only the flag tells: the reason "Not responding" can outlast the silence. A reboot explains it."""
        return "NOT_RESPONDING" in self.state and "REBOOT_ISSUED" not in self.state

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
    # The tasks that are still pending in this record, such as 3-9; else the one task that it runs, if any.
    array_tasks: str
    het_id: int
    # Its working folder, script and output files.
    paths: tuple[str, ...]

    @property
    def has_freed_its_nodes(self) -> bool:
        return "COMPLETING" not in self.state and not self.state.isdisjoint(_ENDED)

    @property
    def is_staging_out(self) -> bool:
        """It has stopped running, and a burst buffer still copies its files."""
        return "STAGE_OUT" in self.state

    @property
    def has_left(self) -> bool:
        """Slurm lists a job for some minutes after its end."""
        return self.has_freed_its_nodes and not self.is_staging_out


def read_nodes(slurm: Slurm) -> list[Node]:
    command = ("sinfo", "--all") if slurm.version < (23, 2) else ("scontrol", "--all", "show", "nodes")
    nodes = parse_all(slurm.records("nodes", *command), parse_node)
    if not nodes:
        raise SlurmError(
            "Slurm lists no node; run as root or SlurmUser, and on 22.05 set PrivateData=cloud in slurm.conf"
        )
    return nodes


def read_jobs(slurm: Slurm) -> list[Job]:
    return parse_all(slurm.records("jobs", "squeue", "--all"), parse_job)


def parse_all(records: list[Json], parse: Callable[[Json], T]) -> list[T]:
    try:
        return [parse(record) for record in records]
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise SlurmError(
            f"Slurm's JSON has an unfamiliar shape ({error!r}); releases 22.05 to 25.11 are known"
        ) from None


def parse_node(record: Json) -> Node:
    name, state = _text(record["name"]), _words(record["state"]) | _words(record.get("state_flags") or [])
    if state.isdisjoint(_NODE_STATES):
        raise ValueError(f"node state {sorted(state)}")
    times = [_time(record.get(field)) for field in ("last_busy", "boot_time", "slurmd_start_time")]
    return Node(
        name,
        _text(record["address"]) or name,
        _text(record["hostname"]) or name,
        frozenset("POWERED_DOWN" if word == "POWER" else word for word in state),
        tuple(record.get("partitions") or ()),
        _text(record.get("instance_id")),
        _text(record.get("reason")),
        _text(record.get("comment")),
        sum(map(int, _GRES.findall(_text(record.get("gres"))))),
        max(filter(None, times), default=None),
        _time(record.get("reason_changed_at")),
    )


def parse_job(record: Json) -> Job:
    task, uid = _number(record.get("array_task_id")), _number(record["user_id"])
    array_id = _number(record.get("array_job_id")) or 0
    if uid is None or not _words(record["job_state"]):
        raise ValueError("a job without a user or a state")
    return Job(
        int(record["job_id"]),
        uid,
        _text(record.get("user_name")) or str(uid),
        int(_time(record["submit_time"]) or 0),
        _text(record.get("name")),
        _text(record.get("comment")),
        _words(record["job_state"]),
        _text(record.get("state_reason")),
        _text(record.get("state_description")),
        _text(record.get("account")),
        _text(record.get("partition")),
        _text(record.get("nodes")),
        _gpus(record),
        _time(record.get("start_time")),
        _time(record.get("end_time")),
        array_id,
        _text(record.get("array_task_string")) or (str(task) if array_id and task is not None else ""),
        _number(record.get("het_job_id")) or 0,
        _paths(record),
    )


def _paths(job: Json) -> tuple[str, ...]:
    """22.05 leaves the patterns of --output as they were written."""

    def filled_in(pattern: re.Match[str]) -> str:
        value = job.get(_PATH_PATTERNS[pattern[2]])
        return value if isinstance(value, str) else str(_number(value) or 0).zfill(int(pattern[1] or 0))

    paths = [path for field in _PATH_FIELDS if (path := _text(job.get(field))).startswith("/")]
    return (*paths, *(_PATH_PATTERN.sub(filled_in, path) for path in paths if "%" in path))


def _gpus(job: Json) -> int:
    """Without accounting, GPUs are no TRES and show only in the detail for each node."""
    counts = Counter({"tres": sum(map(int, _TRES.findall(_text(job.get("tres_alloc_str")))))})
    for detail in job.get("gres_detail") or ():
        counts["detail"] += sum(map(int, _GRES.findall(_text(detail))))
    return max(counts.values())


def _text(value: Any) -> str:
    if value is not None and not isinstance(value, str):
        raise TypeError(f"text, not {type(value).__name__}")
    return value or ""


def _words(value: Any) -> frozenset[str]:
    return frozenset(word.upper() for word in ([value] if isinstance(value, str) else value) if word)


def _number(value: Any) -> int | None:
    """From 23.02 on, a number comes as {set, infinite, number}."""
    if isinstance(value, dict):
        value = value["number"] if value.get("set") and not value.get("infinite") else None
    return None if value is None or int(value) >= _UNSET else int(value)


def _time(value: Any) -> float | None:
    seconds = _number(value)
    return float(seconds) if seconds and seconds > 0 else None
