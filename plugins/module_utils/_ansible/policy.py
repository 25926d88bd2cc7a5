"""One `reap` or `skip` may be given to every module, so each accepts the names of all their rules."""

from __future__ import annotations

from .._core.policy import Policy


def check_rule_names(policy: Policy) -> None:
    if policy.reap or policy.skip:
        # Ansible ships modules as source, so each import is compiled anew in every run.
        from .._kube.rules.catalog import GANG_RULES, SWEEP_RULES
        from .._slurm.jobs.catalog import JOB_RULES
        from .._slurm.nodes.catalog import CLEAN_RULES

        policy.check_rule_names((*SWEEP_RULES, *GANG_RULES, *CLEAN_RULES, *JOB_RULES))
