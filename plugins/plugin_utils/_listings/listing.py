"""What the filters share: they take a cloud's whole list of machines or none of it, and give entries of `instances`."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ansible.errors import AnsibleFilterError

from ...module_utils._clouds.addresses import is_address
from ...module_utils._core.marks import keep_tag
from ...module_utils._core.slips import spellings_in
from ...module_utils._core.text import printable
from ...module_utils._core.times import format_time, parse_time

Json = Mapping[str, Any]
Entry = dict[str, Any]

# Neither Google's labels nor Azure's tags may have the slash of noleak.cluster/keep.
KEEP_TAG = "noleak-keep"


def document_of(given: object, source: str) -> Any:
    """From the registered result of `command` or `uri`, from JSON text, or from parsed JSON."""
    if isinstance(given, Mapping):
        given = _output_of(given, source)
    if not isinstance(given, str):
        return given
    try:
        return json.loads(str(given))
    except json.JSONDecodeError as error:
        raise AnsibleFilterError(f"{source} gave no whole JSON document ({error.msg}); ask it for JSON.") from None


def _output_of(result: Json, source: str) -> Any:
    if result.get("skipped"):
        raise AnsibleFilterError(f"The task that runs {source} was skipped; give it check_mode: false.")
    if result.get("rc", 0) != 0 or result.get("status", 200) != 200 or result.get("failed"):
        cause = printable(result.get("stderr") or result.get("msg") or "no message")
        raise AnsibleFilterError(f"{source} failed ({cause}); check its arguments and credentials.")
    return next((result[key] for key in ("json", "stdout", "content") if key in result), result)


def entries_of(machines: object, source: str, convert: Callable[[Json], Entry | None]) -> list[Entry]:
    """One machine that cannot be read fails all, because a node would seem to have lost it."""
    if not isinstance(machines, list) or not all(isinstance(each, Mapping) for each in machines):
        raise AnsibleFilterError(f"This is not the list of machines that {source} gives; pass the registered result.")
    entries = []
    for number, machine in enumerate(machines, 1):
        try:
            entries.append(convert(machine))
        except (KeyError, TypeError, AttributeError) as error:
            fault = f"has no {error}" if isinstance(error, KeyError) else "has a field of an unfamiliar type"
            raise AnsibleFilterError(
                f"Machine {number} of the list {fault}; pass the whole output of {source}, with every field."
            ) from None
    return [each for each in entries if each]


def entry(
    machine_id: str,
    name: str,
    *,
    addresses: Iterable[str | None],
    host_name: str | None,
    launches: Iterable[object],
    state: str | None,
    keep: bool | str,
    is_head_node: bool,
) -> Entry:
    """`state` is None if it is unfamiliar. Such a machine is kept."""
    known = [each for each in addresses if each]
    # A host name alone would hide from the rules that the machine has no address yet.
    if known and host_name and is_address(host_name):
        known.append(host_name)
    launched = max(filter(None, map(parse_time, launches)), default=None)
    return {
        "id": machine_id,
        "name": name,
        "address": known,
        **({"launch_time": format_time(launched)} if launched else {}),
        "state": state or "running",
        "keep": is_head_node or state is None or keep,
        "head_node": is_head_node,
    }


def keep_mark_in(tags: Json) -> bool | str:
    """A label with no value keeps, too."""
    return bool(spellings_in(tags, "keep")) and (keep_tag(tags, KEEP_TAG) or True)
