"""Cuts a result down to what Ansible is to return. The journal has the whole of it by then."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ansible.module_utils.common.validation import check_type_int

from ..module_utils._ansible.options import TASK

# How many findings of one task the report can list.
MOST_REPORTED = 20_000
# AWX drops a result of over 700,000 bytes, and Ansible adds some keys of its own.
MOST_BYTES = 650_000

_COMMON = frozenset({"changed", "failed", "converged", "summary", "problems", "unknown", "findings_omitted"})
_FINDING_LINE = re.compile(r"- .*(\(\w+, \w+\)|\.\.\.)")
_MORE_LINE = re.compile(r"\.\.\. and (\d+) more")


def findings_wanted(options: Mapping[str, Any]) -> int | None:
    """None for a value that the module is going to refuse."""
    try:
        wanted: int = check_type_int(options.get("max_findings", TASK["max_findings"]["default"]))
    except (TypeError, ValueError):
        return None
    return wanted if wanted >= 0 else None


def trim(result: dict[str, Any], max_findings: int | None = None) -> None:
    if "findings" not in result:
        return
    if max_findings is not None:
        _keep_findings(result, max_findings)
        _keep_changes(result, max_findings)
        if "max_findings" in (arguments := result.get("invocation", {}).get("module_args", {})):
            arguments["max_findings"] = max_findings
    if _size(result) > MOST_BYTES:
        _fit(result)


def _fit(result: dict[str, Any]) -> None:
    rest = {key: _size(value) for key, value in result.items() if key not in ("findings", "diff")}
    # Half a list of owners would pass for a whole one, so such a key goes altogether.
    for key in sorted(rest.keys() - _COMMON, key=lambda key: (key != "invocation", -rest[key])):
        if sum(rest.values()) > MOST_BYTES - 10_000:
            del result[key], rest[key]
            result.setdefault("keys_omitted", []).append(key)
    room = MOST_BYTES - sum(rest.values()) - 2_000
    if "diff" in result:
        lines, more = _read_diff(result)
        # A line of the diff says less than a finding, but about ten times as many fit.
        kept = _fitting(lines, room - min(room // 10, _size(result["findings"])))
        _write_diff(result, lines[:kept], more + len(lines) - kept)
        room -= _size(result["diff"])
    _keep_findings(result, _fitting(result["findings"], room))


def _keep_findings(result: dict[str, Any], count: int) -> None:
    result["findings_omitted"] += max(0, len(result["findings"]) - count)
    result["findings"] = result["findings"][:count]


def _keep_changes(result: dict[str, Any], count: int) -> None:
    """Changes that answer no finding come first in a diff, and max_findings does not count them."""
    if "diff" in result:
        lines, more = _read_diff(result)
        others = next((index for index, line in enumerate(lines) if _FINDING_LINE.fullmatch(line)), len(lines))
        if (surplus := len(lines) - others - count) > 0:
            _write_diff(result, lines[:-surplus], more + surplus)


def _read_diff(result: Mapping[str, Any]) -> tuple[list[str], int]:
    lines = result["diff"]["prepared"].split("\n")
    more = _MORE_LINE.fullmatch(lines[-1])
    return (lines[:-1], int(more[1])) if more else (lines, 0)


def _write_diff(result: dict[str, Any], lines: list[str], more: int) -> None:
    result["diff"] = {"prepared": "\n".join([*lines, f"... and {more} more"] if more else lines)}


def _fitting(items: Sequence[object], room: int) -> int:
    for count, item in enumerate(items):
        room -= _size(item) + (0 if isinstance(item, str) else len(", "))
        if room < 0:
            return count
    return len(items)


def _size(value: object) -> int:
    return len(json.dumps(value, default=str))
