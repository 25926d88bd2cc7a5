"""Misspelt marks. One may protect work, and never makes it a leak."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache

_PREFIXES = ("noleak", "noleakcluster", "noleakio", "noleakclusterio")
_MARKS = {"keep": "keep", "keepuntil": "keep", "keepalive": "keep", "owner": "owner", "role": "role"}
_SPELLINGS = {prefix + word: mark for prefix in _PREFIXES for word, mark in _MARKS.items()}
_NOT_A_LETTER = re.compile("[^a-z]+")


@lru_cache(maxsize=4096)
def mark_meant_by(name: str) -> str | None:
    """keep, owner or role, if `name` is that mark's in any case, with any punctuation, and up to one slip."""
    letters = _NOT_A_LETTER.sub("", name.lower())
    # One slip cannot spoil both halves of the prefix.
    if not any(half in letters[:7] for half in ("no", "ak")):
        return None
    return next((mark for spelling, mark in _SPELLINGS.items() if is_slip(letters, spelling)), None)


def spellings_in(marks: Mapping[str, object], mark: str) -> list[str]:
    return sorted(name for name in marks if mark_meant_by(name) == mark)


def is_slip(text: str, word: str, *, or_wrong_letter: bool = True) -> bool:
    """Whether `text` is `word`, or that with one letter left out, added, or swapped with the next."""
    if abs(len(text) - len(word)) > 1:
        return False
    same = next((at for at, pair in enumerate(zip(text, word)) if pair[0] != pair[1]), min(len(text), len(word)))
    text, word = text[same:], word[same:]
    is_swapped = text == word[:2][::-1] + word[2:]
    return text == word[1:] or text[1:] == word or is_swapped or (or_wrong_letter and text[1:] == word[1:])
