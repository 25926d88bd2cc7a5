from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError

from ..plugin_utils._action import NoleakAction


class ActionModule(NoleakAction):
    module = "daemonset_redeploy"

    def prepare(self, options: dict[str, Any], variables: Mapping[str, Any]) -> dict[str, Any]:
        if options.get("src") and self._connection.transport == "local":
            # The module then looks in the working directory, and words the error.
            with contextlib.suppress(AnsibleError):
                return {**options, "src": self._find_needle("files", options["src"])}
        return options
