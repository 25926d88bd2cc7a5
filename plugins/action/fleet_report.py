from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase

from ..plugin_utils import _journal


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        variables = task_vars or {}
        result: dict[str, Any] = super().run(tmp, variables)
        own = [entry for entry in _journal.entries() if entry["host"] == variables["inventory_hostname"]]
        if problems := [entry["problems"][0] for entry in own if entry["problems"]]:
            result.update(failed=True, msg=" ".join(dict.fromkeys(problems)))
        return result
