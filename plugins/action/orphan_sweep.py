from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..module_utils._core.errors import InputError
from ..module_utils._owners.reference import JenkinsBuild, controller_of_caller, parse_owner
from ..plugin_utils import _gang_search, _journal
from ..plugin_utils._action import NoleakAction


class ActionModule(NoleakAction):
    module = "orphan_sweep"

    def prepare(self, options: dict[str, Any], variables: Mapping[str, Any]) -> dict[str, Any]:
        # A build that finalizes itself has JENKINS_URL here, and a module on a head node does not see it.
        owner = parse_owner(str(options.get("owner", "")))
        if isinstance(owner, JenkinsBuild):
            return {**options, "owner": str(replace(owner, controller=controller_of_caller(owner)))}
        return options

    def _given_options(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        options = super()._given_options(variables)
        if self._playbook == "finalize":
            return {**options, "owner": self._owner(options, variables)}
        if self._playbook:
            # Within the sweep, the pods are read once and one cap covers all.
            options["gangs"] = _gang_search.is_wanted(options) and not _gang_search.own_variables(variables)
        return options

    def _owner(self, options: Mapping[str, Any], variables: Mapping[str, Any]) -> Any:
        """Never left out, which would mean a whole sweep."""
        if "noleak_owner" not in variables:
            return options.get("owner", "")
        owner = self._evaluate({"owner": "noleak_owner"}, variables)["owner"]
        if options.get("owner", owner) != owner:
            raise InputError("noleak_owner and orphan_sweep_owner name different owners; set only one.")
        return owner

    def _role_options(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        options = super()._role_options(variables)
        return {"pod_owners": _answers_of_clusters(), **options} if options.get("target") == "slurm" else options


def _answers_of_clusters() -> dict[str, Any]:
    asked = [entry for entry in _journal.entries("owner_info") if "fates" in entry]
    server_of = {entry["host"]: entry.get("server") for entry in _journal.entries("orphan_sweep")}
    answers = {}
    for entry in asked:
        answer = {key: entry[key] for key in ("fates", "problems")}
        # Asked of the wrong cluster, every pod is absent.
        for other in (other for other in asked if other["host"] != entry["host"]):
            same_server = entry.get("server") and entry["server"] == server_of.get(other["host"])
            if same_server or other["cluster"] == entry["cluster"]:
                shared = f"both reach {entry['server']}" if same_server else f"are both named {entry['cluster']}"
                answer = {
                    "problems": [f"{entry['host']} and {other['host']} {shared}; give each its own context and name"]
                }
        answers[entry["cluster"]] = answer
    return answers
