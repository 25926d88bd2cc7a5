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
_KEPT_OF_OWNER_INFO = ("owners", "fates")


def _folder() -> Path:
    folder = Path(constants.DEFAULT_LOCAL_TMP, "noleak-journal")
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def record(host: str, module: str, result: Mapping[str, Any], *, check_mode: bool) -> None:
    entry = {
        "host": host,
        "module": module,
        "check_mode": check_mode,
        **{k: result[k] for k in (*_KEPT, *_KEPT_OF_OWNER_INFO) if k in result},
    }
    # Another host's worker may be reading.
    draft = _folder() / f"{time.time_ns()}-{os.getpid()}-{module}.draft"
    draft.write_text(json.dumps(entry))
    draft.rename(draft.with_suffix(".json"))


def entries(module: str = "*") -> list[dict[str, Any]]:
    return [json.loads(path.read_text()) for path in sorted(_folder().glob(f"*-{module}.json"))]
