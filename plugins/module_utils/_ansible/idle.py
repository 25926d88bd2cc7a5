"""The options for idle devices: `usage`, and what acting on them demands of the others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .._core.errors import InputError
from .._core.policy import Policy, Rule
from .._core.policy_list import Mode
from .._idle.assessment import IDLE
from .._idle.assessor import Assessor
from .option_checks import within
from .policy import parse_policy
from .task import Task

_WHY = "Idle work may resume, so its owner must be told first"


def parse_idle(task: Task, rules: Sequence[Rule[Any]]) -> tuple[Assessor | None, list[str]]:
    """The assessor, if the task reads usage metrics, and warnings. It sends no request."""
    if all(rule.name != IDLE for rule in rules):
        return None, []
    policy = parse_policy(task.options, rules)
    if task.options["usage"] is None:
        acts = check_that_stops_have_notice(policy)
        return None, ["The rule idle is to be acted on, but it finds nothing unless usage is set."] if acts else []
    # Ansible ships source, so what a run does not import it does not have to compile.
    from .._usage.settings import parse_usage, short_window_warnings

    usage = parse_usage(task.options["usage"], task.deadline)
    check_that_stops_have_notice(policy)
    limit = within(
        {f"usage.{key}": value for key, value in task.options["usage"].items()}, "usage.max_idle_percent", 0, 100
    )
    warnings = list(short_window_warnings(usage.idle_for, "usage.idle_for"))
    for entry in policy.policies.entries:
        if entry.idle_for:
            warnings += short_window_warnings(int(entry.idle_for), f"The idle_for of the policy {entry.name}")
    return Assessor(usage.meter, replace(policy, idle_for=usage.idle_for), limit), warnings


def check_that_stops_have_notice(policy: Policy) -> bool:
    """Returns whether any idle work would be stopped."""
    if IDLE in policy.skip or not policy.may_reap(IDLE):
        return False
    acts = False
    for entry in policy.policies.entries:
        if entry.match.rules and IDLE not in entry.match.rules:
            continue
        if entry.mode is Mode.RELEASE and IDLE in policy.reap | entry.reap:
            acts = True
            if not (policy.notice if entry.notice is None else entry.notice):
                raise InputError(
                    f"Under the policy {entry.name}, idle work would be stopped with no notice. {_WHY}; "
                    "give that policy a notice, such as 4h, or put one for the rule idle before it."
                )
        if entry.match.covers_every_site:
            return acts
    if IDLE in policy.reap and not policy.notice:
        raise InputError(
            f"reap names idle, and notice is not set. {_WHY}; set notice, such as to 4h. To give notice for this rule "
            "alone, use the policy {match: {rules: [idle]}, mode: release, notice: 4h} in place of reap."
        )
    return acts or IDLE in policy.reap
