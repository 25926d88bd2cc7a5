"""The results of the roles that have run so far in this playbook.

They are kept in the run's own temporary folder, which every worker shares and Ansible removes at the end. Facts would
not do: a fact cache carries them into the next run, and they are sent to every callback.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible import constants

_KEPT = ("changed", "converged", "summary", "problems", "unknown", "findings", "findings_omitted", "cluster", "server")


def _folder() -> Path:
    folder = Path(constants.DEFAULT_LOCAL_TMP, "noleak-journal")
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def record(host: str, module: str, result: Mapping[str, Any], *, check_mode: bool) -> None:
    entry = {"host": host, "module": module, "check_mode": check_mode, **{k: result[k] for k in _KEPT if k in result}}
    (_folder() / f"{time.time_ns()}-{os.getpid()}.json").write_text(json.dumps(entry))


def entries() -> list[dict[str, Any]]:
    return [json.loads(path.read_text()) for path in sorted(_folder().glob("*.json"))]
