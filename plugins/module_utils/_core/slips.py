"""Misspelt marks. One may protect work, and never makes it a leak."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import accumulate

_PREFIXES = ("noleak", "noleakcluster", "noleakio", "noleakclusterio", "clusternoleak", "clusternoleakio")
_MARKS = {"keep": "keep", "kept": "keep", "keepuntil": "keep", "keepalive": "keep", "owner": "owner", "role": "role"}
_SPELLINGS = {prefix + word: mark for prefix in _PREFIXES for word, mark in _MARKS.items()}
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+")


@lru_cache(maxsize=4096)
def mark_meant_by(name: str) -> str | None:
    """keep, owner or role, if `name` is that mark's in any case, with any punctuation, and up to one slip.

    More words may follow keep, as in keep-for-debugging.
    """
    words = [word.lower() for word in _WORD.findall(name)]
    letters = "".join(words)
    # One slip cannot spoil both halves of "noleak".
    if not any(half in letters[:14] for half in ("no", "ak")):
        return None
    if any(_spelt(beginning) == "keep" for beginning in accumulate(words)):
        return "keep"
    return _spelt(letters)


def _spelt(letters: str) -> str | None:
    return next((mark for spelling, mark in _SPELLINGS.items() if is_slip(letters, spelling)), None)


def spellings_in(marks: Mapping[str, object], mark: str) -> list[str]:
    return sorted(name for name in marks if mark_meant_by(name) == mark)


def is_slip_for_label(name: str, label: str) -> bool:
    """The domain before the slash may be wrong or missing, too."""
    written, right = ("".join(_WORD.findall(each.rpartition("/")[2].lower())) for each in (name, label))
    return is_slip(written, right) or is_slip(name, label)


def is_slip(text: str, word: str) -> bool:
    """Whether `text` is `word`, or that with one letter left out, added, wrong, or swapped with the next."""
    if abs(len(text) - len(word)) > 1:
        return False
    same = next((at for at, pair in enumerate(zip(text, word)) if pair[0] != pair[1]), min(len(text), len(word)))
    text, word = text[same:], word[same:]
    return text in (word[1:], word[:2][::-1] + word[2:]) or text[1:] in (word, word[1:])
