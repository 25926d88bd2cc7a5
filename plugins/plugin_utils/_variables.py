"""Turns a role's variables into its module's options.

This is not done in Jinja, because `default(omit)` also swallows a variable that is set but refers to an undefined one,
and a scope that vanishes that way would widen the sweep.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils._ansible.option_checks import unusable_numbers
from ..module_utils._ansible.options import (
    APPROVAL,
    CONTACTS,
    FENCING,
    GUARDS,
    HISTORY,
    KUBERNETES,
    LEDGER,
    NOTICE_DIR,
    NOTIFY,
    OWNERS,
    POLICIES,
    RESUMING,
    SCOPE,
    SLURM,
    TASK,
    USAGE,
    WORKLOADS,
    Spec,
)
from ..module_utils._ansible.specs import SPECS
from ..module_utils._core.errors import InputError
from ..module_utils._core.text import printable
from ._groups import (
    CLUSTERS,
    CURRENT_CONTEXT_HINT,
    HEAD_NODES,
    refuse_misplaced_hosts,
    refuse_nested_variables,
    sweeps_current_context,
)
from ._misspellings import is_used_by, refuse_misspellings
from ._playbook import ENTRY, WHICH_CLUSTER, running_playbook

# The options that `noleak_<option>` sets for every role that has them.
SHARED = frozenset(
    {
        *TASK,
        *GUARDS,
        *POLICIES,
        *APPROVAL,
        *SCOPE,
        *KUBERNETES,
        *FENCING,
        *NOTIFY,
        *CONTACTS,
        *WORKLOADS,
        *SLURM,
        *LEDGER,
        *NOTICE_DIR,
        *HISTORY,
        *RESUMING,
        *OWNERS,
        *USAGE,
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
    "noleak_what",
    "noleak_fail_on",
    "noleak_report_dir",
    "noleak_publish_plan",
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
_ONLY_FOR_SLURM = (
    *(
        f"{prefix}_{option}"
        for prefix in ("noleak", "orphan_sweep")
        for option in (*SLURM, *LEDGER, *NOTICE_DIR, "workspace_roots")
    ),
    *(f"noleak_{option}" for option in ("ec2", "instances", "terminate_command", *RESUMING)),
    *(f"slurm_node_reset_{option}" for option in SPECS["slurm_node_reset"]),
)
# The modules that cleanup.yml can run beside the sweep.
_BESIDE_THE_SWEEP = ("gang_teardown", "gang_wrapper", "daemonset_redeploy", "slurm_node_reset", "owner_info")
# The options that limit a sweep. The wrappers read other NOLEAK_ names from the environment.
_LIMITS = (
    *("namespaces", "exclude_namespaces", "partitions", "context", "kubeconfig"),
    *("min_age", "skip", "policies", "notice", "history_dir"),
)


def option_variables(role: str, variables: Mapping[str, Any]) -> dict[str, str]:
    """For each option that some variable sets, that variable's name."""
    if running_playbook(variables) in ("cleanup", "audit"):
        # No task may start after a slip in the variables of a later one.
        roles = ["orphan_sweep", role] if ENTRY in variables or role != "gang_teardown" else ["orphan_sweep"]
        refuse_misspellings(variables, _KNOWN, roles, _BESIDE_THE_SWEEP)
    else:
        refuse_misspellings(variables, _KNOWN, [role])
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


def unprefixed_warnings(module: str, options: Mapping[str, Any], variables: Mapping[str, Any]) -> Iterator[str]:
    """Not an error, because a variable such as `context` may be meant for another role."""
    is_slurm = options.get("target") == "slurm" or "kubeconfig" not in SPECS[module]
    of_other_system = {*KUBERNETES, *SCOPE} if is_slurm else {"partitions"}
    for option in _LIMITS:
        is_unset = option in SPECS[module] and option not in options and option not in of_other_system
        if is_unset and option in variables and not is_used_by(_KNOWN, option, variables):
            yield (
                f"The variable {option} of {printable(variables['inventory_hostname'], 100)} is ignored; did you mean "
                f"noleak_{option}? To end this warning, set that or rename the variable."
            )


def unitless_warnings(options: Mapping[str, Any]) -> Iterator[str]:
    """Whoever writes `notice: 2` rarely means two seconds."""
    for option in ("notice", "min_age"):
        text = str(options.get(option)).strip()
        if len(text) <= 2 and text.isdecimal() and 0 < int(text) < 60:
            yield f"{option} is {text}, which means seconds; write {text}s, {text}m or {text}h."


def dry_run_warnings(variables: Mapping[str, Any]) -> Iterator[str]:
    """For a run that makes changes. Not an error, because the variable may be meant for another playbook."""
    for name in ("dry_run", "check_mode"):
        if boolean(str(variables.get(name)), strict=False):
            yield f"The variable {name} is ignored, and this run makes changes; to change nothing, run with --check."


def inventory_defaults(role: str, options: Mapping[str, Any], variables: Mapping[str, Any]) -> dict[str, Any]:
    """What the inventory implies, after checking that it cannot point the sweep at the wrong cluster."""
    clusters, host = variables.get("groups", {}).get(CLUSTERS, ()), variables["inventory_hostname"]
    refuse_misplaced_hosts(variables, _KNOWN)
    refuse_nested_variables(variables, _KNOWN)
    if running_playbook(variables) and sweeps_current_context(variables) and options.get("target") != "slurm":
        _refuse_settings_only_for_slurm(variables)
    if host not in clusters or "kubeconfig" not in SPECS[role] or options.get("target") == "slurm":
        return {}
    if len(clusters) > 1 and not options.keys() & WHICH_CLUSTER:
        raise InputError(
            f"{host} is one of several {CLUSTERS} and does not say which cluster it is; "
            "set noleak_kubeconfig or noleak_context for it."
        )
    return {"cluster_name": str(host)} if "cluster_name" in SPECS[role] else {}


def _refuse_settings_only_for_slurm(variables: Mapping[str, Any]) -> None:
    """With settings for Slurm and none for Kubernetes, the user does not expect a sweep of the current context."""
    for_kubernetes = (*WHICH_CLUSTER, "namespaces", "exclude_namespaces")
    if any(f"{prefix}_{option}" in variables for prefix in ("noleak", "orphan_sweep") for option in for_kubernetes):
        return
    for name in _ONLY_FOR_SLURM:
        if name in variables:
            raise InputError(
                f"{name} is set, and the inventory has no group {HEAD_NODES}; put the head nodes in it. "
                + CURRENT_CONTEXT_HINT
            )


def refuse_unusable(given: object, spec: Spec, path: str = "") -> None:
    """A module treats null as "not set", and a selector or scope that is not set matches more."""
    if isinstance(given, list):
        for index, item in enumerate(given):
            refuse_unusable(item, spec, f"{path[:-1]}[{index}].")
    if not isinstance(given, Mapping):
        return
    for refusal in unusable_numbers(given, spec).values():
        raise refusal
    for name, value in given.items():
        # Clouds write null for the address of a machine that is starting, and no address matches no more.
        if value is None and not (name == "address" and path.startswith("instances[")):
            raise InputError(f"{path}{name} is set to null; give it a value or leave it out.")
        if "options" in spec.get(name, ()):
            # Ansible would print text that it cannot parse, with any token in it.
            if isinstance(value, str) and spec[name]["type"] == "dict":
                raise InputError(f"{path}{name} is text; give a dictionary, and with --extra-vars use JSON.")
            refuse_unusable(value, spec[name]["options"], f"{path}{name}.")
