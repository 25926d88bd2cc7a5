"""The marks that every module knows, and the meaning of a keep mark wherever it is written."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

from .progress import Outcome
from .slips import spellings_in
from .system import Protection
from .text import quoted
from .times import format_time, parse_time

T = TypeVar("T")

# As an annotation, a label or a tag.
KEEP = "noleak.cluster/keep"

# The defaults of `gang_label` and `leader`.
GANG_LABEL = "scheduling.x-k8s.io/gang-id"
LEADER_PATTERN = "*-orch"


def keep_tag(tags: Mapping[str, T], name: str) -> T | None:
    """The value of a cloud's tag `name`, or else of one that is a slip for it."""
    return next((tags[each] for each in (name, *spellings_in(tags, "keep")) if each in tags), None)


def keep_protection(value: str, where: str, now: float) -> Protection | None:
    word = value.strip().lower()
    if word == "true":
        return Protection(Outcome.KEPT, where)
    if word == "false":
        return None
    until = parse_time(value)
    if until is None:
        reason = f"{where} is {quoted(value)}, which is neither true nor an RFC 3339 time, so it keeps without end"
        return Protection(Outcome.KEPT, reason, warning=True)
    return Protection(Outcome.KEPT, f"{where}, until {format_time(until)}") if until > now else None
