"""Reads the look-ups of pod owners that the task file owners.yml has kept in each host's variables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

# Set by the role's tasks: the results of owner_info on all hosts, each with its `host`.
LOOKUPS = "__orphan_sweep_all_lookups"
# Set by the role's tasks: for each host, the server that its sweep has reached.
SERVERS = "__orphan_sweep_servers"


def owners_in_cluster(lookups: Sequence[Mapping[str, Any]], cluster: str) -> list[str]:
    """The pods of `cluster` that the jobs of any head node name as their owners."""
    named = {owner for lookup in lookups for owner in lookup.get("owners", ())}
    return sorted(owner for owner in named if owner.startswith(f"pod:{cluster}/"))


def answers_by_cluster(lookups: Sequence[Mapping[str, Any]], servers: Mapping[str, Any]) -> dict[str, Any]:
    """The value of the sweep's option pod_owners. A host's later answer replaces its earlier one."""
    asked = [lookup for lookup in lookups if "fates" in lookup]
    answers = {}
    for lookup in asked:
        answer = {key: lookup[key] for key in ("fates", "problems")}
        # If a name leads to the wrong cluster, all of its pods seem to be gone.
        for other in (other for other in asked if other["host"] != lookup["host"]):
            same_server = lookup.get("server") and lookup["server"] == servers.get(other["host"])
            if same_server or other["cluster"] == lookup["cluster"]:
                shared = f"both reach {lookup['server']}" if same_server else f"are both named {lookup['cluster']}"
                answer = {
                    "problems": [f"{lookup['host']} and {other['host']} {shared}; give each its own context and name"]
                }
        answers[lookup["cluster"]] = answer
    return answers
