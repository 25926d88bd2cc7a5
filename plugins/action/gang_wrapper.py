from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..module_utils._ansible.options import KUBERNETES, TASK
from ..module_utils._core.errors import InputError
from ..plugin_utils._action import ENTRY, NoleakAction
from ..plugin_utils._variables import option_variables

_ROLE = "gang_teardown"
_NAMESPACES = f"{_ROLE}_wrapper_namespaces"
_SCRIPT = Path(__file__).parents[2] / "roles" / _ROLE / "files" / "noleak-gang-wrapper"


class ActionModule(NoleakAction):
    module = "gang_wrapper"

    def prepare(self, options: dict[str, Any], variables: Mapping[str, Any]) -> dict[str, Any]:
        return {"script": _SCRIPT.read_text(encoding="utf-8"), **options}

    def _role_options(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        """The role must install on the cluster where it tears down, so the same variables choose both."""
        if _NAMESPACES not in variables:
            raise InputError(f"{_NAMESPACES} is not set; list the namespaces in which to install the wrapper.")
        sources = {o: name for o, name in option_variables(_ROLE, variables).items() if o in KUBERNETES or o in TASK}
        own = {f"{self.module}_{o}": variables[name] for o, name in {**sources, "namespaces": _NAMESPACES}.items()}
        others = {name: value for name, value in variables.items() if not name.startswith((f"{self.module}_", ENTRY))}
        return super()._role_options({**others, **own})

    def _present(self, result: dict[str, Any], host: str) -> None:
        if "summary" not in result:
            super()._present(result, host)
            return
        self._record(result, host)
        if result["changed"] and not self._task.no_log:
            self._display.display(f"{result['cluster']}\n{result['diff']['prepared']}")
