"""Turns a role's variables into its module's options.

This is not done in Jinja, because `default(omit)` also swallows a variable that is set but refers to an undefined one,
and a scope that vanishes that way would widen the sweep.
"""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from typing import Any

from ..module_utils._ansible.options import GUARDS, KUBERNETES, SCOPE, TASK
from ..module_utils._ansible.specs import SPECS
from ..module_utils._core.errors import InputError

CLUSTERS = "kubernetes_clusters"
# The options that `noleak_<option>` sets for every role that has them.
SHARED = frozenset({*TASK, *GUARDS, *SCOPE, *KUBERNETES, "links"})
_PLAYBOOK_VARIABLES = ("noleak_report_dir",)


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
    if host not in clusters or "kubeconfig" not in SPECS[role]:
        return {}
    if len(clusters) > 1 and not options.keys() & {"kubeconfig", "context", "host", "in_cluster"}:
        raise InputError(
            f"{host} is one of several {CLUSTERS} and does not say which cluster it is; "
            "set noleak_kubeconfig or noleak_context for it."
        )
    return {"cluster_name": str(host)} if "cluster_name" in SPECS[role] else {}


def _refuse_misspellings(role: str, variables: Mapping[str, Any]) -> None:
    """`noleak_namespace` would be ignored, and the sweep would cover every namespace."""
    known = {
        *(f"noleak_{option}" for option in SHARED),
        *(f"{module}_{option}" for module, spec in SPECS.items() for option in spec),
        *(f"{module}_result" for module in SPECS),
        *_PLAYBOOK_VARIABLES,
    }
    for name in variables:
        prefix = next((prefix for prefix in ("noleak_", f"{role}_") if name.startswith(prefix)), None)
        if prefix and name not in known:
            options = [candidate[len(prefix) :] for candidate in known if candidate.startswith(prefix)]
            if close := difflib.get_close_matches(name[len(prefix) :], options, n=1, cutoff=0.85):
                raise InputError(f"The variable {name} sets nothing; did you mean {prefix}{close[0]}?")
