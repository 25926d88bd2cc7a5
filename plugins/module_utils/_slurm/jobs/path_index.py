"""Who uses which paths, so that a question about one folder does not go through all the others."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import accumulate
from typing import Generic, TypeVar

User = TypeVar("User", bound=Hashable)


class PathIndex(Generic[User]):
    def __init__(self, uses: Iterable[tuple[str, User]]):
        self._at: dict[str, set[User]] = defaultdict(set)
        self._within: dict[str, set[User]] = defaultdict(set)
        for path, user in uses:
            self._at[path].add(user)
        for path, users in self._at.items():
            for folder in _down_to(path):
                self._within[folder] |= users

    def within(self, folder: str) -> Iterable[User]:
        """The users of the folder, and of the paths in it."""
        return self._within.get(folder, ())

    def overlapping(self, folder: str) -> Iterator[User]:
        """Those, and the users of the folders around it. One may come more than once."""
        yield from self.within(folder)
        for around in _down_to(folder):
            yield from self._at.get(around, ())


def _down_to(path: str) -> Iterator[str]:
    """For /a/b: nothing, /a and /a/b."""
    return accumulate(path.split("/"), "{}/{}".format)
