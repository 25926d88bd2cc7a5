"""The guards' options."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._core.policy import Policy
from .._core.times import parse_duration
from .options import within


def parse_policy(options: Mapping[str, Any]) -> Policy:
    def rule_names(option: str) -> frozenset[str]:
        return frozenset(str(name).strip() for name in options[option] or ())

    policy = Policy(
        min_age=parse_duration(options["min_age"], "min_age"),
        reap=rule_names("reap"),
        skip=rule_names("skip"),
        max_owners=within(options, "max_owners", 0),
        max_fleet_percent=within(options, "max_fleet_percent", 0, 100),
        concurrency=within(options, "concurrency", 1, 128) if "concurrency" in options else 1,
    )
    if policy.reap or policy.skip:
        # One list may be given to every module, so each accepts the names of all their rules. The imports are late
        # because Ansible ships modules as source, and each is compiled anew in every run.
        from .._kube.rules.catalog import GANG_RULES, SWEEP_RULES
        from .._slurm.jobs.catalog import JOB_RULES
        from .._slurm.nodes.catalog import CLEAN_RULES

        policy.check_rule_names((*SWEEP_RULES, *GANG_RULES, *CLEAN_RULES, *JOB_RULES))
    return policy
