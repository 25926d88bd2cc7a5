"""Polling with a deadline."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def until(check: Callable[[], T | None], what: str = "a condition", timeout: float = 60) -> T:
    """Return the first truthy value of `check`, or raise TimeoutError."""
    deadline = time.monotonic() + timeout
    pause = 0.02
    while not (value := check()):
        if time.monotonic() >= deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value
