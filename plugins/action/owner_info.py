from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..module_utils._core.plan import Plan
from ..module_utils._core.result import build_result
from ..plugin_utils._action import NoleakAction
from ..plugin_utils._playbook import refuse_redirected_owner_info
from ..plugin_utils._pod_owners import LOOKUPS, owners_in_cluster


class ActionModule(NoleakAction):
    module = "owner_info"
    role = "orphan_sweep"
    shows_table = False
    # Later tasks need the whole answer, even if it is too large for AWX to show.
    trims_result = False
    _cluster: str | None = None

    def _role_options(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        # Set first, so that a cluster with bad variables still counts as one that could not be asked.
        is_cluster = variables.get("orphan_sweep_target") != "slurm"
        self._cluster = variables["inventory_hostname"] if is_cluster else None
        refuse_redirected_owner_info(variables)
        options = super()._role_options(variables)
        if not is_cluster:
            return options
        self._cluster = cluster = options.setdefault("cluster_name", self._cluster)
        return {**options, "owners": owners_in_cluster(self._value_of(LOOKUPS, variables), cluster)}

    def _run_module(self, options: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        if self._cluster and not options["owners"]:
            return build_result(Plan(), check_mode=False, max_findings=0)
        return super()._run_module(options, variables)

    def _complete(self, result: dict[str, Any]) -> None:
        super()._complete(result)
        if self._cluster:
            result.update(cluster=self._cluster, fates=result.get("fates", {}))
