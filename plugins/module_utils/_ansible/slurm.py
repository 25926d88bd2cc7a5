"""Connects a task to the Slurm of the machine that it runs on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from .._core.errors import NoleakError
from .._core.executor import converge
from .._core.plan import Plan
from .._core.policy import Rule
from .._core.system import System, ViewT
from .._slurm.accounts import about_users_as_accounts
from .._slurm.archive import SlurmArchive
from .._slurm.client.commands import Slurm
from .._slurm.partitions import read_partitions
from .approval import approval_warnings, with_approval
from .history import close_history, open_history, recording
from .option_checks import time_limit
from .oversight import parse_oversight
from .policy import parse_policy
from .task import Task


def connect(task: Task) -> Slurm:
    options = task.options
    return Slurm(options["slurm_bin_dir"], options["slurm_conf"], task.deadline, time_limit(options, "command_timeout"))


def cluster_of(task: Task) -> str:
    """What the history knows the task's cluster by."""
    return cluster_name(connect(task))


def cluster_name(slurm: Slurm) -> str:
    return slurm.config.get("ClusterName", "")


def sweep_slurm(task: Task, rules: Sequence[Rule[ViewT]], make_system: Callable[[Slurm], System[ViewT, Any]]) -> Plan:
    # slurmctld serves one update at a time, and calls are already as large as they can be.
    policy = replace(parse_policy(task.options, rules), concurrency=1)
    slurm = connect(task)
    policy = with_approval(policy, task.options, lambda: _names(slurm.config))
    system, enabled = make_system(slurm), policy.enabled(rules)
    oversight = parse_oversight(task, lambda: cluster_name(slurm))
    history = open_history(task, lambda: cluster_name(slurm))
    oversight = recording(oversight, history, SlurmArchive())
    plan = converge(system, enabled, policy, task.deadline, check_mode=task.check_mode, oversight=oversight)
    if plan.now is not None:
        try:
            are_named = any(entry.match.partitions for entry in policy.policies.entries)
            plan.warnings[:0] = policy.policies.about_partitions(read_partitions(slurm) if are_named else ())
        except NoleakError as error:
            plan.warnings.append(f"The partitions that policies name could not be checked: {error}")
    plan.warnings[:0] = about_users_as_accounts(policy.policies.entries, plan.rows)
    if config := vars(slurm).get("config"):
        task.extra.update(_names(config))
        close_history(task, history, plan)
    plan.warnings += approval_warnings(policy, plan, enabled)
    return plan


def _names(config: dict[str, str]) -> dict[str, str | None]:
    return {"cluster": config.get("ClusterName"), "server": config.get("SlurmctldHost[0]")}
