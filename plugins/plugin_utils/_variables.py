"""Turns a role's variables into its module's options.

This is not done in Jinja, because `default(omit)` also swallows a variable that is set but refers to an undefined one,
and a scope that vanishes that way would widen the sweep.
"""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from typing import Any

from ..module_utils._ansible.options import FENCING, GUARDS, KUBERNETES, LEDGER, OWNERS, SCOPE, SLURM, TASK, WORKLOADS
from ..module_utils._ansible.specs import SPECS
from ..module_utils._core.errors import InputError

CLUSTERS = "kubernetes_clusters"
HEAD_NODES = "slurm_head_nodes"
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


def option_variables(role: str, variables: Mapping[str, Any]) -> dict[str, str]:
    """For each option that some variable sets, that variable's name."""
    _refuse_misspellings(role, variables)
    chosen = {}
    for option in SPECS[role]:
        names = [f"{role}_{option}", *([f"noleak_{option}"] if option in SHARED else [])]
        if name := next((name for name in names if name in variables), None):
            chosen[option] = name
    return chosen


def inventory_defaults(role: str, options: Mapping[str, Any], variables: Mapping[str, Any]) -> dict[str, Any]:
    """What the inventory implies, after checking that it cannot point the sweep at the wrong cluster."""
    clusters, host = variables.get("groups", {}).get(CLUSTERS, ()), variables["inventory_hostname"]
    for group in variables.get("groups", {}) if host == "localhost" and not clusters else ():
        close = difflib.get_close_matches(group, (CLUSTERS, HEAD_NODES), n=1, cutoff=0.8)
        if close and close != [group] and close[0] not in variables["groups"]:
            raise InputError(f"The inventory's group {group} means nothing here; did you mean {close[0]}?")
    if host not in clusters or "kubeconfig" not in SPECS[role] or options.get("target") == "slurm":
        return {}
    if len(clusters) > 1 and not options.keys() & {"kubeconfig", "context", "host", "in_cluster"}:
        raise InputError(
            f"{host} is one of several {CLUSTERS} and does not say which cluster it is; "
            "set noleak_kubeconfig or noleak_context for it."
        )
    return {"cluster_name": str(host)} if "cluster_name" in SPECS[role] else {}


def _refuse_misspellings(role: str, variables: Mapping[str, Any]) -> None:
    """Ignoring `noleak_namespace` would sweep every namespace, and ignoring `noleak_dry_run` would delete."""
    known = {
        *(f"noleak_{option}" for option in SHARED),
        *(f"{module}_{option}" for module, spec in SPECS.items() for option in spec),
        *_OTHER_VARIABLES,
    }
    for name in variables:
        prefix = next((prefix for prefix in ("noleak_", f"{role}_") if name.startswith(prefix)), None)
        if prefix and name not in known and not _is_registered(variables[name]):
            options = [candidate[len(prefix) :] for candidate in known if candidate.startswith(prefix)]
            close = difflib.get_close_matches(name[len(prefix) :], options, n=1, cutoff=0.7)
            way_out = f"did you mean {prefix}{close[0]}?" if close else "see docs/results.md, or give it another name."
            raise InputError(f"The variable {name} sets nothing; {way_out}")


def _is_registered(value: object) -> bool:
    return isinstance(value, Mapping) and "changed" in value
