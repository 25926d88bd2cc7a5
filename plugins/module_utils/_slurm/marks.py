"""Marks in a job's or a node's comment. Other tools may keep JSON there, and it must stay valid."""

from __future__ import annotations

import json
import re
import shlex
from functools import lru_cache

from .._core.marks import KEEP, keep_protection
from .._core.slips import mark_meant_by
from .._core.system import Protection

_KEEP_WORD = "noleak-keep"
# The word counts anywhere in the text, in either case. Kubernetes' spelling of the mark shows the same wish.
_KEEP = re.compile(rf"{_KEEP_WORD}|{re.escape(KEEP)}", re.IGNORECASE)
_VALUE = re.compile(r"=(\S*)")
# A slip counts too, unless it is part of another word or of a path. Anything but letters may divide its parts.
_FIRST_PART = re.compile(r"(?<![\w/.-])[a-z0-9]{2,}", re.IGNORECASE)
_NEXT_PART = re.compile(r"[^a-z]{1,5}[a-z]+", re.IGNORECASE)
_MOST_PARTS = 5
_JSON_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
# In JSON, the marks are the text of this member.
_MEMBER = re.compile(rf'"noleak"\s*:\s*({_JSON_STRING})')


def as_words(comment: str) -> str:
    """The comment, with white space after each mark that stands in JSON."""
    return _MEMBER.sub(lambda member: f" noleak {json.loads(member[1])} ", comment)


def words_of(text: str) -> list[str]:
    """The slip "noleak keep" is one word."""
    joined = {at for start, end in spans_of("keep", text) for at in range(start, end)}
    gaps = [gap.span() for gap in re.finditer(r"\s+", text) if gap.start() not in joined]
    starts, ends = (0, *(end for _start, end in gaps)), (*(start for start, _end in gaps), len(text))
    return [text[start:end] for start, end in zip(starts, ends) if start < end]


def spans_of(mark: str, text: str) -> list[tuple[int, int]]:
    """Where the name of `mark` stands in `text`, with or without a slip."""
    return [(start, end) for meant, start, end in _names_in(text) if meant == mark]


@lru_cache(maxsize=1024)
def _names_in(text: str) -> list[tuple[str, int, int]]:
    found = []
    for first in _FIRST_PART.finditer(text):
        part: re.Match[str] | None = first
        for _count in range(_MOST_PARTS):
            if part is None:
                break
            if meant := mark_meant_by(text[first.start() : part.end()]):
                found.append((meant, first.start(), part.end()))
                break
            part = _NEXT_PART.match(text, part.end())
    return found


def with_marks(comment: str, marks: str) -> str:
    """JSON is edited as text, so that its numbers and its order stay as they are. noleak-sbatch has a copy."""
    if not _is_json(comment):
        return f"{comment} {marks}".lstrip()
    if member := _MEMBER.search(comment):
        joined = f"{json.loads(member[1])} {marks}".lstrip()
        return comment[: member.start(1)] + json.dumps(joined) + comment[member.end(1) :]
    body, closing = comment.strip()[:-1], comment.strip()[-1]
    added = json.dumps({"noleak": marks})
    return f"{body}{', ' if body[1:].strip() else ''}{added[1:-1] if closing == '}' else added}{closing}"


def _is_json(comment: str) -> bool:
    try:
        return isinstance(json.loads(comment), (dict, list))
    except (ValueError, RecursionError):
        return False


def without_keep_marks(comment: str) -> str:
    def other_words(text: str) -> str:
        return " ".join(word for word in words_of(text) if not has_keep_mark(word))

    if not _is_json(comment):
        return other_words(comment)
    return re.sub(
        _JSON_STRING,
        lambda text: json.dumps(other_words(json.loads(text[0]))) if has_keep_mark(text[0]) else text[0],
        comment,
    )


def has_keep_mark(text: str) -> bool:
    return bool(_keep_values(text))


def _keep_values(text: str) -> list[str]:
    ends = {*(word.end() for word in _KEEP.finditer(text)), *(end for _start, end in spans_of("keep", text))}
    values = (_VALUE.match(text, end) for end in sorted(ends))
    return [(value and value[1]) or "true" for value in values]


def kept_by(text: str, holder: str, now: float) -> Protection | None:
    # An escape of JSON, such as \t or \/, must not hide a mark.
    plain = re.sub(_JSON_STRING, lambda it: f" {json.loads(it[0])} " if "\\" in it[0] else it[0], as_words(text))
    values = _keep_values(plain)
    return next(filter(None, (keep_protection(value, f"{_KEEP_WORD} on {holder}", now) for value in values)), None)


def comment_command(target: str, comment: str) -> str:
    """`target` is such as JobId=42."""
    return shlex.join(["scontrol", "update", target, f"Comment={comment.strip()}"])


def keep_command(target: str, comment: str, until: str = "") -> str:
    """The command replaces the whole comment, so it repeats what is there."""
    return comment_command(target, with_marks(comment, f"{_KEEP_WORD}{until and '='}{until}"))
