"""When to try again, and when to give up."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from .deadline import Deadline, backoff
from .errors import TryAgain

T = TypeVar("T")

_MOST_FAILURES = 6


@dataclass
class Attempts:
    most_failures: int = _MOST_FAILURES
    made: int = 0
    failed: int = 0

    def pause_after(self, setback: TryAgain) -> float:
        self.made += 1
        # Being asked to slow down is no reason to give up; the deadline ends that.
        self.failed += not setback.throttled
        return max(setback.after, backoff(self.made))

    @property
    def are_used_up(self) -> bool:
        return self.failed >= self.most_failures


def with_retries(
    call: Callable[[], T], deadline: Deadline, *, most_failures: int = _MOST_FAILURES, until_timeout: bool = True
) -> T:
    """Repeat `call` while it raises TryAgain. For reads, and for changes that no rule finds.

    Without `until_timeout` it gives up when the next pause would use up the task's time, so that the rest can go on.
    """
    attempts = Attempts(most_failures)
    while True:
        deadline.check()
        try:
            return call()
        except TryAgain as setback:
            pause = attempts.pause_after(setback)
            if attempts.are_used_up or (not until_timeout and pause >= deadline.remaining):
                raise setback.final_error from None
            deadline.sleep(pause)
