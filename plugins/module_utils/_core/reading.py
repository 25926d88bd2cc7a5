"""Runs a read that may fail. The failure is noted as unknown, and the task goes on."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from .activity import announce
from .errors import Interrupted, NoleakError
from .finding import Unknown

T = TypeVar("T")


def read_or_note(unknown: list[Unknown], what: str, blocked: str, read: Callable[[], T]) -> T | None:
    announce(f"reading {what}")
    try:
        return read()
    except Interrupted:
        raise
    except NoleakError as error:
        unknown.append(Unknown(what, str(error), blocked))
        return None
