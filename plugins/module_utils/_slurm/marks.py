"""The keep mark in a job's or a node's free text."""

from __future__ import annotations

import re

from .._core.marks import KEEP, keep_protection
from .._core.system import Protection

_KEEP_WORD = "noleak-keep"
# The word counts anywhere in the text, in either case. Kubernetes' spelling of the mark shows the same wish.
_KEEP = re.compile(rf"(?:{_KEEP_WORD}|{re.escape(KEEP)})(?:=(\S*))?", re.IGNORECASE)


def has_keep_mark(text: str) -> bool:
    return _KEEP.search(text) is not None


def kept_by(text: str, holder: str, now: float) -> Protection | None:
    marks = (keep_protection(value or "true", f"{_KEEP_WORD} on {holder}", now) for value in _KEEP.findall(text))
    return next(filter(None, marks), None)
