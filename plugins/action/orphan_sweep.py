from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..plugin_utils import _journal
from ..plugin_utils._action import NoleakAction


class ActionModule(NoleakAction):
    module = "orphan_sweep"

    def _role_options(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        options = super()._role_options(variables)
        return {"pod_owners": _answers_of_clusters(), **options} if options.get("target") == "slurm" else options


def _answers_of_clusters() -> dict[str, Any]:
    answers: dict[str, Any] = {}
    for entry in _journal.entries("owner_info"):
        if "fates" in entry:
            name = entry["cluster"]
            # Each would find the other's pods absent.
            clash = {"problems": [f"two hosts of the inventory have the cluster name {name}; give each its own"]}
            is_clash = name in answers and answers[name].get("host") != entry["host"]
            answers[name] = clash if is_clash else {key: entry[key] for key in ("host", "fates", "problems")}
    return answers
