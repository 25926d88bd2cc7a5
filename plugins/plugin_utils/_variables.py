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
_HOSTS_CHECKED = 200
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


def option_variables(role: str, variables: Mapping[str, Any]) -> dict[str, str]:
    """For each option that some variable sets, that variable's name."""
    _refuse_misspellings(role, variables)
    if "survey_mode" in variables and _SURVEY_WAS_READ not in variables:
        raise InputError("survey_mode is set, and the survey's answers were not applied; run awx.yml, from its start.")
    chosen = {}
    for option in SPECS[role]:
        names = [f"{role}_{option}", *([f"noleak_{option}"] if option in SHARED else [])]
        if name := next((name for name in names if name in variables), None):
            chosen[option] = name
    return chosen


def inventory_defaults(role: str, options: Mapping[str, Any], variables: Mapping[str, Any]) -> dict[str, Any]:
    """What the inventory implies, after checking that it cannot point the sweep at the wrong cluster."""
    clusters, host = variables.get("groups", {}).get(CLUSTERS, ()), variables["inventory_hostname"]
    _refuse_misplaced_hosts(variables)
    if host not in clusters or "kubeconfig" not in SPECS[role] or options.get("target") == "slurm":
        return {}
    if len(clusters) > 1 and not options.keys() & {"kubeconfig", "context", "host", "in_cluster"}:
        raise InputError(
            f"{host} is one of several {CLUSTERS} and does not say which cluster it is; "
            "set noleak_kubeconfig or noleak_context for it."
        )
    return {"cluster_name": str(host)} if "cluster_name" in SPECS[role] else {}


def _refuse_misplaced_hosts(variables: Mapping[str, Any]) -> None:
    """Clusters in a wrong group would be left out, and the current context perhaps swept in their place."""
    groups = variables.get("groups", {})
    for group in groups.keys() - {CLUSTERS, HEAD_NODES}:
        for meant in difflib.get_close_matches(group, {CLUSTERS, HEAD_NODES} - groups.keys(), n=1, cutoff=0.9):
            raise InputError(f"The inventory's group {group} means nothing here; did you mean {meant}?")
    if variables["inventory_hostname"] == "localhost" and not groups.keys() & {CLUSTERS, HEAD_NODES}:
        for host in groups.get("all", ())[:_HOSTS_CHECKED] if "hostvars" in variables else ():
            its_own = variables["hostvars"][host]
            for name in ("noleak_context", "noleak_kubeconfig", "noleak_host"):
                if name in its_own and name not in variables:
                    raise InputError(f"{host} has {name} and is not in the group {CLUSTERS}; put it there.")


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
