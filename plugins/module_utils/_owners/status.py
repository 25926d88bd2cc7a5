"""What is known of an owner that lives in another system."""

from __future__ import annotations

from typing import NamedTuple

ALIVE = "alive"
ENDED = "ended"
# It has ended, and carries a keep mark.
KEPT = "kept"
# A needed read failed, which fails the task.
UNKNOWN = "unknown"
# This run cannot look it up. Any user can write such a mark, so it does not fail the task.
UNRESOLVABLE = "unresolvable"
STATES = (ALIVE, ENDED, KEPT, UNKNOWN, UNRESOLVABLE)
# The rules that give notice when a marked owner has ended. A run that cannot look that owner up leaves the notice.
RULES_ON_MARKS = ("owner_finished", "owner_gone")
# The owner's clock may be this far ahead of its dependent's.
_CLOCK_SKEW = 60


class OwnerStatus(NamedTuple):
    state: str
    evidence: str = ""
    # It no longer exists, so its time of ending is not known.
    absent: bool = False
    # When it ended, and how long ago that was, both on its own system's clock.
    # Of an absent owner, `ended_at` is the latest time at which it can have made anything, if that is known.
    ended_at: float | None = None
    age: float | None = None
    began_at: float | None = None
    # These count only for an owner that a pod's own labels name.
    # It did not succeed, so it cannot have meant to leave work running.
    failed: bool = False
    # Why its end makes the pod only a suspect, on which `reap` can act.
    # If it is unresolvable, this is the advice.
    doubt: str = ""
    # It is unresolvable because another instance of the system has it. That is no reason to suspect the pod.
    elsewhere: bool = False
    # It is unknown, and the operator has not asked to act on it. That gives a warning, and does not fail the task.
    optional: bool = False

    def since(self, now: float, dependent_created: float | None) -> float | None:
        """The time of ending on the dependent's clock."""
        if self.absent:
            return dependent_created
        return None if self.age is None else now - self.age

    def covers(self, dependent_created: float | None) -> bool:
        """Whether the dependent was made while this owner ran. If not, it belongs to another run of that name."""
        return self.why_not_covered(dependent_created) is None

    def why_not_covered(self, dependent_created: float | None) -> str | None:
        """Words that fit between "it was made" and the owner's name."""
        if dependent_created is None:
            return None
        if self.began_at is not None and dependent_created < self.began_at - _CLOCK_SKEW:
            return "before the start of"
        if self.ended_at is None:
            return None
        if self.absent:
            return "too late to belong to the discarded" if dependent_created > self.ended_at else None
        # Clocks have whole seconds.
        return "after the end of" if dependent_created > self.ended_at + 1 else None
