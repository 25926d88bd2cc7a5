"""Finds the few globs that could match a name, without trying them all."""

from __future__ import annotations

import re
from collections import defaultdict

_WILDCARD = re.compile(r"[*?\[]")


class GlobIndex:
    """Each glob has a number, and is filed under the text before its first wildcard."""

    def __init__(self) -> None:
        self._by_start: dict[str, list[int]] = defaultdict(list)
        self._lengths: set[int] = set()

    def add(self, glob: str, number: int) -> None:
        start = _WILDCARD.split(glob, maxsplit=1)[0]
        self._by_start[start].append(number)
        self._lengths.add(len(start))

    def candidates(self, name: str) -> set[int]:
        """The numbers of all globs that match `name`, and perhaps of others."""
        return {number for length in self._lengths for number in self._by_start.get(name[:length], ())}
