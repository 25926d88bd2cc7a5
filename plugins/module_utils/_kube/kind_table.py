"""The workload kinds that are known without configuration, in the form that `workload_kinds` takes."""

from __future__ import annotations

from typing import Any


def _ends_on_conditions(*types: str) -> dict[str, str]:
    final = "status.conditions[?status == 'True' && (" + " || ".join(f"type == '{name}'" for name in types) + ")]"
    return {
        "ended": f"length({final} || `[]`) > `0`",
        "state": f"{final} | [-1].type",
        "ended_at": f"{final} | [-1].lastTransitionTime",
    }


BUILT_IN_KINDS: tuple[dict[str, Any], ...] = (
    {"group": "batch", "kind": "Job", **_ends_on_conditions("Complete", "Failed")},
    {"group": "batch", "kind": "CronJob"},
    {"group": "apps", "kind": "Deployment"},
    {"group": "apps", "kind": "ReplicaSet"},
    {"group": "apps", "kind": "StatefulSet"},
    {"group": "apps", "kind": "DaemonSet"},
    {"group": "", "kind": "ReplicationController"},
)
