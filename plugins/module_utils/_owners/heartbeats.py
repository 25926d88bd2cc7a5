"""Files that their owner touches for as long as it lives."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Mapping, Sequence
from typing import Any

from .._core.deadline import Deadline
from .._core.errors import InputError
from .._core.text import printable, quoted
from .._core.times import format_duration, parse_duration
from .reference import Heartbeat, Owner
from .status import ALIVE, ENDED, UNRESOLVABLE, OwnerStatus
from .system import OwnerSystem

_STAT_LIMIT = 5


class Heartbeats(OwnerSystem):
    option = "heartbeat_ttl"

    def __init__(self, options: Mapping[str, Any], deadline: Deadline):
        super().__init__(options, deadline)
        self._ttl = parse_ttl(options)
        # The path in a pod's mark means nothing on the machine that sweeps Kubernetes.
        self._sees_files = options["target"] == "slurm"

    def statuses(self, owners: Sequence[Owner]) -> Mapping[Owner, OwnerStatus]:
        files = [owner for owner in owners if isinstance(owner, Heartbeat) and self._sees_files]
        return self.ask_each(self._status_of, files)

    def _status_of(self, owner: Heartbeat) -> OwnerStatus:
        try:
            found = self.deadline.start(lambda: os.stat(owner.path)).result(_STAT_LIMIT)
        except OSError as error:
            # A file system that is not mounted looks the same as a file that was removed.
            return OwnerStatus(UNRESOLVABLE, f"{quoted(owner)} cannot be read ({error.strerror or 'no answer'})")
        if not stat.S_ISREG(found.st_mode) or found.st_mtime <= 0:
            return OwnerStatus(UNRESOLVABLE, f"{quoted(owner)} is not a file with a time")
        silence = time.time() - found.st_mtime
        if silence <= self._ttl:
            return OwnerStatus(ALIVE)
        return OwnerStatus(
            ENDED,
            f"{printable(owner)} has been silent for {format_duration(silence)}",
            age=silence - self._ttl,
        )


def parse_ttl(options: Mapping[str, Any]) -> int:
    ttl = parse_duration(options["heartbeat_ttl"], "heartbeat_ttl")
    if not ttl:
        raise InputError("heartbeat_ttl is 0, by which every heartbeat has stopped; give a duration such as 10m.")
    return ttl
