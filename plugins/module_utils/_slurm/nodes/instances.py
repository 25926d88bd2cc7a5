"""Cloud instances, and the source that an operator's own list and command make."""

from __future__ import annotations

import re
import shutil
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from ..._core.deadline import Deadline
from ..._core.errors import ActionFailed, InputError
from ..._core.process import run_program
from ..._core.text import quoted
from ..._core.times import parse_time
from .addresses import aliases_of, parse_addresses

# An id is appended to a command, so it must not look like an option.
_ID = re.compile(r"[A-Za-z0-9/][^\s\0]{0,511}")


class Instance(NamedTuple):
    id: str
    # Every address and name by which a node could know it, as `aliases_of` spells them.
    aliases: frozenset[str]
    # On this machine's clock.
    launched: float | None
    # One that is stopped still backs its node, but is never terminated.
    is_running: bool = True
    keep: str | None = None
    is_head_node: bool = False


class InstanceSource(Protocol):
    batch_size: int
    # Why, if that is known beforehand.
    cannot_terminate: str | None

    def list(self) -> Sequence[Instance]: ...

    def backs(self, addresses: Sequence[str]) -> set[str] | None:
        """Those of the addresses or ids that some instance has, of this cluster or not. None if it cannot tell."""

    def terminate(self, ids: Sequence[str]) -> None: ...

    def surviving(self, ids: Sequence[str]) -> Mapping[str, str]:
        """Why each of `ids` that is not yet terminated still counts."""


class ListedInstances:
    """The list cannot be read again, so the command's success is taken as the read-back."""

    batch_size = 100

    def __init__(self, given: Sequence[Mapping[str, Any]], command: object, deadline: Deadline):
        if (
            not isinstance(command, list)
            or not command
            or not all(isinstance(w, str) and w and "\0" not in w for w in command)
        ):
            raise InputError(
                "instances needs terminate_command; give a list of arguments, to which the ids are appended."
            )
        self._command = command
        self.cannot_terminate = (
            None if shutil.which(command[0]) else "terminate_command cannot be started; check its path and permissions"
        )
        self._deadline = deadline
        self._instances = [_listed(entry, f"instances[{index}]") for index, entry in enumerate(given)]
        if len({instance.id for instance in self._instances}) < len(given):
            raise InputError("instances has an id twice; list each instance once.")
        self._terminated: set[str] = set()

    def list(self) -> Sequence[Instance]:
        return [instance for instance in self._instances if instance.id not in self._terminated]

    def backs(self, addresses: Sequence[str]) -> set[str] | None:
        # An empty list is more likely a failed look-up than an empty cloud.
        return set() if self._instances else None

    def terminate(self, ids: Sequence[str]) -> None:
        try:
            done = run_program([*self._command, *ids], None, self._deadline, None)
        except OSError as error:
            raise ActionFailed(f"terminate_command cannot be started ({error.strerror}); check its path") from None
        if done.code:
            raise ActionFailed(f"terminate_command exited with {done.code} ({done.complaint})")
        self._terminated.update(ids)

    def surviving(self, ids: Sequence[str]) -> Mapping[str, str]:
        return dict.fromkeys(set(ids) - self._terminated, "terminate_command has not succeeded for it")


def _listed(entry: Mapping[str, Any], option: str) -> Instance:
    if not _ID.fullmatch(entry["id"]):
        raise InputError(
            f"{option}.id is {quoted(entry['id'])}; give an id that starts with a letter or digit and has no space."
        )
    addresses = parse_addresses(entry["address"], f"{option}.address")
    given = entry["launch_time"]
    launched = parse_time(given.isoformat() if isinstance(given, datetime) else given)
    if type(given) in (int, float) and given > 0:
        launched = float(given)
    if launched is None:
        raise InputError(
            f"{option}.launch_time is {quoted(given)}; give an RFC 3339 time with its zone, or epoch seconds."
        )
    return Instance(entry["id"], aliases_of(*addresses) | {entry["id"].lower()}, launched)
