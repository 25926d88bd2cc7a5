"""Runs of any system for which the operator lists those that are live."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._core.deadline import Deadline
from .._core.errors import InputError
from .._core.text import printable, quoted
from .reference import RUN_ID, Owner, Run
from .status import ALIVE, ENDED, OwnerStatus
from .system import OwnerSystem


class LiveRuns(OwnerSystem):
    option = "live_runs"

    def __init__(self, options: Mapping[str, Any], deadline: Deadline):
        super().__init__(options, deadline)
        self._live = _parse(options[self.option])

    def statuses(self, owners: Sequence[Owner]) -> Mapping[Owner, OwnerStatus]:
        return {run: self._status_of(run) for run in owners if isinstance(run, Run) and run.system in self._live}

    def _status_of(self, run: Run) -> OwnerStatus:
        # Tools disagree on the case of a UUID or a hash. Taking two runs for one can only spare work.
        if run.id.casefold() in self._live[run.system]:
            return OwnerStatus(ALIVE)
        return OwnerStatus(ENDED, f"{printable(run)} is not among live_runs", absent=True)


def _parse(given: Mapping[str, Any]) -> dict[str, frozenset[str]]:
    for system, ids in given.items():
        # YAML reads 0042 as 34 and 20260101_0900 without its underscore, and the run would then seem to have ended.
        if isinstance(ids, list) and any(type(each) in (int, float) for each in ids):
            raise InputError(f"live_runs has a number for {quoted(system)}; put each id in quotes, or map('string').")
        if not isinstance(ids, list) or not all(
            isinstance(each, str) and RUN_ID.fullmatch(each.strip()) for each in ids
        ):
            raise InputError(
                f"live_runs has {quoted(system)} with something other than a list of ids; give each id its own item."
            )
        if not ids:
            raise InputError(
                f"live_runs has no id for {quoted(system)}, as a failed look-up would; "
                "if no run is live, list an id that none has, such as 'none'."
            )
    return {str(system): frozenset(each.strip().casefold() for each in ids) for system, ids in given.items()}
