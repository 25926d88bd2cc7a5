"""What is known of an owner that lives in another system."""

from __future__ import annotations

from typing import NamedTuple

ALIVE = "alive"
ENDED = "ended"
# It has ended, and carries a keep mark.
KEPT = "kept"
# A needed read failed, which fails the task.
UNKNOWN = "unknown"
# This run can never judge it. Anyone can write such a mark, so it fails nothing.
UNRESOLVABLE = "unresolvable"
STATES = (ALIVE, ENDED, KEPT, UNKNOWN, UNRESOLVABLE)


class Fate(NamedTuple):
    state: str
    evidence: str = ""
    # It ended by ceasing to exist, which leaves no time.
    absent: bool = False
    # When it ended, and how long ago that was, both on its own system's clock.
    ended_at: float | None = None
    age: float | None = None

    def since(self, now: float, dependent_created: float | None) -> float | None:
        """The time of ending on the dependent's clock."""
        if self.absent:
            return dependent_created
        return None if self.age is None else now - self.age

    def covers(self, dependent_created: float | None) -> bool:
        """Something made after its supposed owner ended belongs to a later run. Clocks have whole seconds."""
        return self.ended_at is None or dependent_created is None or dependent_created <= self.ended_at + 1
