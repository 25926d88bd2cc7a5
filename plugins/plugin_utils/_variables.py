"""Turns a role's variables into its module's options.

This is not done in Jinja, because `default(omit)` also swallows a variable that is set but refers to an undefined one,
and a scope that vanishes that way would widen the sweep.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any

from ..module_utils._ansible.options import FENCING, GUARDS, KUBERNETES, LEDGER, OWNERS, SCOPE, SLURM, TASK, WORKLOADS
from ..module_utils._ansible.specs import SPECS
from ..module_utils._core.errors import InputError
from ._groups import CLUSTERS, refuse_misplaced_hosts
from ._misspellings import refuse_misspellings
from ._playbook import WHICH_CLUSTER, running_playbook

# Set by awx.yml before it applies the answers.
_SURVEY_WAS_READ = "__noleak_survey_was_read"
# The options that `noleak_<option>` sets for every role that has them.
SHARED = frozenset(
    {
        *TASK,
        *GUARDS,
        *SCOPE,
        *KUBERNETES,
        *FENCING,
        *WORKLOADS,
        *SLURM,
        *LEDGER,
        *OWNERS,
        "links",
        "ec2",
        "instances",
        "terminate_command",
    }
)
# Those that playbooks and roles use themselves.
_OTHER_VARIABLES = (
    "noleak_gangs",
    "noleak_owner",
    "noleak_fail_on",
    "noleak_report_dir",
    "slurm_dispatch_wrapper_path",
    "noleak_daemonsets",
    "gang_teardown_wrapper_namespaces",
)
_KNOWN = frozenset(
    {
        *(f"noleak_{option}" for option in SHARED),
        *(f"{module}_{option}" for module, spec in SPECS.items() for option in spec),
        *_OTHER_VARIABLES,
    }
)
# The options that limit a sweep. The wrappers read other NOLEAK_ names from the environment.
_LIMITS = ("namespaces", "exclude_namespaces", "partitions", "context", "kubeconfig", "min_age", "skip")


def option_variables(role: str, variables: Mapping[str, Any]) -> dict[str, str]:
    """For each option that some variable sets, that variable's name."""
    if running_playbook(variables) in ("cleanup", "audit"):
        # The sweep looks for gangs too, so it must not start after a slip in their variables.
        roles = {role, "orphan_sweep", "gang_teardown"}
        refuse_misspellings(variables, _KNOWN, roles, SPECS.keys() - roles)
    else:
        refuse_misspellings(variables, _KNOWN, [role])
    if "survey_mode" in variables and _SURVEY_WAS_READ not in variables:
        raise InputError("survey_mode is set, and the survey's answers were not applied; run awx.yml, from its start.")
    chosen = {}
    for option in SPECS[role]:
        names = [f"{role}_{option}", *([f"noleak_{option}"] if option in SHARED else [])]
        if name := next((name for name in names if name in variables), None):
            chosen[option] = name
    return chosen


def shared_variables(variables: Mapping[str, Any]) -> dict[str, str]:
    return {option: f"noleak_{option}" for option in SHARED if f"noleak_{option}" in variables}


def environment_warnings(role: str, options: Mapping[str, Any]) -> Iterator[str]:
    for option in _LIMITS:
        if (name := f"NOLEAK_{option.upper()}") in os.environ and option in SPECS[role] and option not in options:
            yield f"The environment variable {name} sets nothing; pass it as -e noleak_{option}=..."


def inventory_defaults(role: str, options: Mapping[str, Any], variables: Mapping[str, Any]) -> dict[str, Any]:
    """What the inventory implies, after checking that it cannot point the sweep at the wrong cluster."""
    clusters, host = variables.get("groups", {}).get(CLUSTERS, ()), variables["inventory_hostname"]
    refuse_misplaced_hosts(variables)
    if host not in clusters or "kubeconfig" not in SPECS[role] or options.get("target") == "slurm":
        return {}
    if len(clusters) > 1 and not options.keys() & WHICH_CLUSTER:
        raise InputError(
            f"{host} is one of several {CLUSTERS} and does not say which cluster it is; "
            "set noleak_kubeconfig or noleak_context for it."
        )
    return {"cluster_name": str(host)} if "cluster_name" in SPECS[role] else {}
