from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._core.text import counted
from ..plugin_utils import _journal

_OPTIONS = {"fail_on": {"type": "str", "choices": ["problems", "leaks", "never"], "default": "problems"}}


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        variables = task_vars or {}
        result: dict[str, Any] = super().run(tmp, variables)
        options = self.validate_argument_spec(_OPTIONS)[1]
        own = [entry for entry in _journal.entries() if entry["host"] == variables["inventory_hostname"]]
        # A sweep's own message says more than that of the look-up before it.
        own.sort(key=lambda entry: entry["module"] == "owner_info")
        problems = list(dict.fromkeys(entry["problems"][0] for entry in own if entry["problems"]))
        if options["fail_on"] == "leaks" and (
            leaks := sum(e["summary"]["planned"] + e["summary"]["done"] for e in own)
        ):
            problems.append(f"Found {counted(leaks, 'leak')} to release.")
        if problems and options["fail_on"] == "never":
            result["warnings"] = problems
        elif problems:
            result.update(failed=True, msg=" ".join(problems))
        return result
