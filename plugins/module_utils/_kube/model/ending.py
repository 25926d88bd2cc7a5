"""The evidence that an owner has ended, and for how long it keeps its workers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..._core.finding import Evidence
from ..._core.text import some
from ..._core.times import latest
from .resources import Resource

# A longer time to live means for ever. Its end might not fit into a date.
_CENTURY = 100 * 365 * 24 * 3600


class Retention(NamedTuple):
    """A finished owner's policy of keeping its workers, for ever or until some time."""

    owner: str
    until: float = math.inf


class Ending(NamedTuple):
    """The evidence that something has ended. It is proof unless `doubt` is set."""

    owner: str
    evidence: str
    since: float | None
    absent: bool = False
    retention: Retention | None = None
    finalized: bool = False
    # A sign of life that makes this only a suspicion.
    doubt: str = ""

    @classmethod
    def of_all(cls, endings: Sequence[Ending]) -> Ending:
        if len(endings) == 1:
            return endings[0]
        return cls(
            min(ending.owner for ending in endings),
            some(dict.fromkeys(ending.evidence for ending in endings)),
            latest(*(ending.since for ending in endings)),
            any(ending.absent for ending in endings),
            longest(ending.retention for ending in endings),
            any(ending.finalized for ending in endings),
            next((ending.doubt for ending in endings if ending.doubt), ""),
        )

    def as_evidence(self) -> Evidence:
        return Evidence(self.evidence, self.since, on_absence=self.absent, owner=self.owner)

    def covers(self, dependent: Resource) -> bool:
        """Something made after its supposed owner ended belongs to a later run."""
        return self.since is None or dependent.created is None or dependent.created <= self.since


def retention_of(owner: Resource) -> Retention | None:
    seconds = owner.facts.get("keeps_workers_for")
    if seconds is not None and owner.ended_at is not None:
        return Retention(str(owner), owner.ended_at + seconds if seconds < _CENTURY else math.inf)
    # A TTL that has no start cannot be shown to be over.
    return Retention(str(owner)) if seconds or owner.facts.get("keeps_workers") else None


def longest(retentions: Iterable[Retention | None]) -> Retention | None:
    return max(filter(None, retentions), key=lambda retention: retention.until, default=None)
