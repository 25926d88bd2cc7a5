"""Wording helpers. Text from a cluster or a user is cleaned here before it is shown."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping
from itertools import islice


def printable(text: object, limit: int = 300) -> str:
    """One bounded line that cannot move a terminal's cursor or forge a row."""
    line = " ".join(str(text)[: limit * 4].split())
    if not line.isprintable():
        line = "".join(character if character.isprintable() else "?" for character in line)
    return line if len(line) <= limit else line[: limit - 3] + "..."


def quoted(text: object) -> str:
    return f"'{printable(text, 100)}'"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def amounts(by_resource: Mapping[str, float]) -> str:
    """Such as: 8 nvidia.com/gpu, 2 amd.com/gpu."""
    return ", ".join(f"{count} {resource}" for resource, count in by_resource.items())


def some(names: Iterable[str], limit: int = 3, *, count: int | None = None) -> str:
    """The first few of `names`, and how many more there are. If their `count` is given, the rest are not read."""
    listed = list(names if count is None else islice(names, limit))
    shown, more = ", ".join(listed[:limit]), (len(listed) if count is None else count) - limit
    return f"{shown} and {more} more" if more > 0 else shown


def choices_hint(wrong: str, known: Iterable[str]) -> str:
    names = sorted(known)
    close = difflib.get_close_matches(wrong, names, n=1, cutoff=0.75)
    return f"did you mean {quoted(close[0])}?" if close else f"choose from {some(map(printable, names), 25)}."
