from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..module_utils._ansible.specs import SPECS
from ..plugin_utils import _gang_search
from ..plugin_utils._action import NoleakAction, NothingToDo, display
from ..plugin_utils._playbook import ENTRY
from ..plugin_utils._variables import option_variables, refuse_unusable, shared_variables

# Set by cleanup.yml on the task that looks for gangs in the sweep's place.
_SEARCHES = "__noleak_searches_gangs"


class ActionModule(NoleakAction):
    module = "gang_teardown"

    def _given_options(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        if _SEARCHES in variables:
            return self._search_options(variables)
        options = super()._given_options(variables)
        # An entry that names no gang must not mean every gang.
        return {"gang_id": "", **options} if ENTRY in variables else options

    def _search_options(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        sweep = self._evaluate(option_variables("orphan_sweep", variables), variables)
        names = _gang_search.own_variables(variables)
        if not names or not _gang_search.is_wanted(sweep):
            raise NothingToDo
        own = self._evaluate(names, variables)
        for given in (sweep, own):
            refuse_unusable(given, SPECS["orphan_sweep"])
        for warning in _gang_search.scope_warnings(sweep, own):
            display.warning(warning)
        options = _gang_search.combine(sweep, self._evaluate(shared_variables(variables), variables), own)
        if options is None:
            raise NothingToDo
        return options
