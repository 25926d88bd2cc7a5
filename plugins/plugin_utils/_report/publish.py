"""Turns the journal into the three files and the stats."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping, Sequence
from typing import Any

from . import document, metrics, page
from .folder import JSON, METRICS, PAGE, ReportFolder
from .tasks import Json


def build(entries: Sequence[Json], variables: Mapping[str, Any]) -> Json:
    active = set(variables.get("ansible_play_hosts", ()))
    return document.build(
        entries,
        lost_hosts=[str(host) for host in variables.get("ansible_play_hosts_all", ()) if host not in active],
        check_mode=bool(variables.get("ansible_check_mode")),
        limit=variables.get("ansible_limit"),
        now=time.time(),
    )


def write(report: Json, folder: ReportFolder, inventory: Sequence[str]) -> None:
    text = json.dumps(report, separators=(",", ":"))
    files = {JSON: text + "\n", PAGE: page.render(text)}
    with folder.locked():
        # The time is read under the lock, so that it never goes back when runs overlap.
        files[METRICS] = metrics.render(report, folder.previous_metrics(), now=time.time(), inventory=inventory)
        folder.replace(files)
