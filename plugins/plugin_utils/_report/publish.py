"""Turns the journal into the three files and the stats."""

from __future__ import annotations

import json
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from .. import _journal
from . import document, metrics, page
from .folder import JSON, METRICS, PAGE, ReportFolder
from .tasks import Json, without_repeats


def build(entries: Sequence[Json], variables: Mapping[str, Any]) -> Json:
    active = set(variables.get("ansible_play_hosts", ()))
    return document.build(
        entries,
        lost_hosts=[str(host) for host in variables.get("ansible_play_hosts_all", ()) if host not in active],
        check_mode=bool(variables.get("ansible_check_mode")),
        limit=variables.get("ansible_limit"),
        now=time.time(),
    )


def write(report: Json, folder: ReportFolder, inventory: Sequence[str], entries: Sequence[Json] = ()) -> None:
    """`entries` are those of the journal that `report` was built from."""
    text = json.dumps(report, separators=(",", ":"))
    files = {JSON: text + "\n", PAGE: page.render(text)}
    with folder.locked():
        # An earlier report of this playbook has added some of the entries to the counter.
        counted = _journal.counted_in(folder.path)
        new = [entry for entry in entries if entry["id"] not in counted]
        freed = _freed_by_host(new) if len(new) < len(entries) else None
        # The time is read under the lock, so that it never goes back when runs overlap.
        files[METRICS] = metrics.render(
            report, folder.previous_metrics(), now=time.time(), inventory=inventory, newly_freed=freed
        )
        folder.replace(files)
        _journal.note_counted(folder.path, (entry["id"] for entry in new))


def _freed_by_host(entries: Sequence[Json]) -> dict[str, Counter[str]]:
    freed: dict[str, Counter[str]] = {}
    for task in without_repeats(entries):
        freed.setdefault(task["host"], Counter()).update(task["summary"]["accelerators_freed"])
    return freed
