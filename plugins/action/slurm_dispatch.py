from __future__ import annotations

from ..plugin_utils._action import NoleakAction


class ActionModule(NoleakAction):
    module = "slurm_dispatch"
    shows_table = False
