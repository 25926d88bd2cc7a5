"""Decides the status of owners that are not objects of the system being swept."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Iterable, Mapping
from typing import Any

from .._core.deadline import Deadline
from .._core.errors import InputError
from .._core.finding import Unknown
from .._core.text import counted, printable, quoted, some
from .._core.times import format_duration, parse_duration
from .finalized import Finalized
from .jenkins import Jenkins
from .reference import RUN_ID, Heartbeat, JenkinsBuild, Owner, PodOwner, Run, required_owner
from .status import ALIVE, ENDED, STATES, UNKNOWN, UNRESOLVABLE, OwnerStatus

_STAT_LIMIT = 5
_AT_ONCE = 8


class Judge:
    def __init__(self, options: Mapping[str, Any], deadline: Deadline):
        self._deadline = deadline
        self._live_runs = _live_runs(options["live_runs"])
        self._pod_owners = _pod_owners(options["pod_owners"])
        self._sees_heartbeats = options["target"] == "slurm"
        self.heartbeat_ttl = parse_duration(options["heartbeat_ttl"], "heartbeat_ttl")
        if not self.heartbeat_ttl:
            raise InputError("heartbeat_ttl is 0, by which every heartbeat has stopped; give a duration such as 10m.")
        self.jenkins = Jenkins(options["jenkins"], deadline) if options["jenkins"] else None
        # The owner that has declared its own end. No other is then asked about.
        self.finalized = None if options["owner"] is None else required_owner(options["owner"], "owner")
        self._finalized = Finalized(self.finalized, self.jenkins) if self.finalized else None

    @property
    def finalizing_controller(self) -> str | None:
        return self._finalized.controller if self._finalized else None

    def statuses(self, owners: Iterable[Owner]) -> dict[Owner, OwnerStatus]:
        distinct = list(dict.fromkeys(owners))
        if self._finalized:
            return self._finalized.statuses(distinct)
        return dict(zip(distinct, self._deadline.map(self._status, distinct, _AT_ONCE)))

    def _status(self, owner: Owner) -> OwnerStatus:
        if isinstance(owner, Run) and owner.system in self._live_runs:
            is_live = owner.id in self._live_runs[owner.system]
            return (
                OwnerStatus(ALIVE)
                if is_live
                else OwnerStatus(ENDED, f"{printable(owner)} is not among live_runs", absent=True)
            )
        if isinstance(owner, JenkinsBuild) and self.jenkins:
            return self.jenkins.status_of(owner)
        if isinstance(owner, Heartbeat) and self._sees_heartbeats:
            return self._status_of_heartbeat(owner)
        if isinstance(owner, PodOwner) and owner.cluster in self._pod_owners:
            statuses, error = self._pod_owners[owner.cluster]
            # One that has no entry was first named after its cluster was asked.
            return statuses.get(str(owner)) or (OwnerStatus(UNKNOWN, error) if error else OwnerStatus(ALIVE))
        return OwnerStatus(UNRESOLVABLE, f"{quoted(owner)} names a cluster or system that this run does not know")

    def _status_of_heartbeat(self, owner: Heartbeat) -> OwnerStatus:
        try:
            found = self._deadline.start(lambda: os.stat(owner.path)).result(_STAT_LIMIT)
        except OSError as error:
            # A file system that is not mounted looks the same as a file that was removed.
            return OwnerStatus(UNRESOLVABLE, f"{quoted(owner)} cannot be read ({error.strerror or 'no answer'})")
        if not stat.S_ISREG(found.st_mode) or found.st_mtime <= 0:
            return OwnerStatus(UNRESOLVABLE, f"{quoted(owner)} is not a file with a time")
        silence = time.time() - found.st_mtime
        if silence <= self.heartbeat_ttl:
            return OwnerStatus(ALIVE)
        return OwnerStatus(
            ENDED,
            f"{printable(owner)} has been silent for {format_duration(silence)}",
            age=silence - self.heartbeat_ttl,
        )


def unknowns(statuses: Iterable[tuple[Owner, OwnerStatus]]) -> list[Unknown]:
    by_error: dict[str, list[str]] = {}
    for owner, status in statuses:
        if status.state == UNKNOWN:
            by_error.setdefault(status.evidence, []).append(printable(owner))
    return [
        Unknown(some(names), error, f"all that {counted(len(names), 'owner')} may hold")
        for error, names in by_error.items()
    ]


def _live_runs(given: Mapping[str, Any]) -> dict[str, frozenset[str]]:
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
    return {str(system): frozenset(each.strip() for each in ids) for system, ids in given.items()}


def _pod_owners(given: Mapping[str, Any]) -> dict[str, tuple[dict[str, OwnerStatus], str]]:
    def status(entry: Mapping[str, Any]) -> OwnerStatus:
        times = (None if entry[field] is None else float(entry[field]) for field in ("ended_at", "age"))
        return OwnerStatus(
            STATES[STATES.index(entry["state"])], str(entry["evidence"]), entry["absent"] is True, *times
        )

    try:
        return {
            cluster: (
                {text: status(entry) for text, entry in answer.get("fates", {}).items()},
                " ".join(answer["problems"][:1]),
            )
            for cluster, answer in given.items()
        }
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError("pod_owners is malformed; give each cluster's name the result of owner_info for it.") from None
