from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError

from ..plugin_utils._action import NoleakAction


class ActionModule(NoleakAction):
    module = "daemonset_redeploy"

    def prepare(self, options: dict[str, Any], variables: Mapping[str, Any]) -> dict[str, Any]:
        if options.get("src") and self.is_local:
            # If it is not found here, the module looks in the working directory and reports any error.
            with contextlib.suppress(AnsibleError):
                return {**options, "src": self.find_file(options["src"])}
        return options
