"""Marks in a job's or a node's comment. Other tools may keep JSON there, and it must stay valid."""

from __future__ import annotations

import json
import re
import shlex

from .._core.marks import KEEP, keep_protection
from .._core.system import Protection

_KEEP_WORD = "noleak-keep"
# How a mark begins, with the usual slips.
ANY_PREFIX = r"(?<![\w/.-])no[-_]?leak(?:[-_.]cluster)?"
# The word counts anywhere in the text, in either case. Kubernetes' spelling of the mark shows the same wish.
# So does a slip such as noleak_keep, unless it is part of another word or of a path.
_MISSPELT_KEEP = rf"{ANY_PREFIX}[-_.:=/ ]?keep(?![a-z])"
_KEEP = re.compile(rf"(?:{_KEEP_WORD}|{re.escape(KEEP)}|{_MISSPELT_KEEP})(?:=(\S*))?", re.IGNORECASE)
_WORD = re.compile(rf"{_MISSPELT_KEEP}\S*|\S+", re.IGNORECASE)
_JSON_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
# In JSON, the marks are the text of this member.
_MEMBER = re.compile(rf'"noleak"\s*:\s*({_JSON_STRING})')


def as_words(comment: str) -> str:
    """The comment, with white space after each mark that stands in JSON."""
    return _MEMBER.sub(lambda member: f" {json.loads(member[1])} ", comment)


def words_of(text: str) -> list[str]:
    """The slip "noleak keep" is one word."""
    return _WORD.findall(text)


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
    return _KEEP.search(text) is not None


def kept_by(text: str, holder: str, now: float) -> Protection | None:
    values = _KEEP.findall(as_words(text))
    return next(filter(None, (keep_protection(v or "true", f"{_KEEP_WORD} on {holder}", now) for v in values)), None)


def comment_command(target: str, comment: str) -> str:
    """`target` is such as JobId=42."""
    return shlex.join(["scontrol", "update", target, f"Comment={comment.strip()}"])


def keep_command(target: str, comment: str, until: str = "") -> str:
    """The command replaces the whole comment, so it repeats what is there."""
    return comment_command(target, with_marks(comment, f"{_KEEP_WORD}{until and '='}{until}"))
