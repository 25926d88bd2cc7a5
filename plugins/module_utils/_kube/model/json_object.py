"""A Kubernetes object as the server sends it."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from ..._core.errors import NoleakError
from .marks import STOPPED

Json = dict[str, Any]

# Far deeper than any field that is read, and far less deep than Python's stack.
_DEEPEST = 100
_MANAGED_FIELDS = b',"managedFields":['
# In a list of whole objects, and in one of metadata.
_END_OF_METADATA = (b']},"spec":', b']}},{"kind":')
_STRING_OR_BRACKET = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"|[\[\]{}]')


class UnusableObject(NoleakError):
    """An object that cannot be turned into a Resource. It counts as unreadable."""


def parse_json(text: bytes) -> Any:
    """A custom resource may be nested deeper than Python can parse. Its deepest parts then become null."""
    try:
        return json.loads(text)
    except RecursionError:
        return json.loads(b"null".join(_shallow_parts(text)))


def _shallow_parts(text: bytes) -> list[bytes]:
    parts, depth, start = [], 0, 0
    for token in _STRING_OR_BRACKET.finditer(text):
        if token[0] in (b"[", b"{"):
            depth += 1
            if depth == _DEEPEST:
                parts.append(text[start : token.start()])
                start = len(text)
        elif token[0] in (b"]", b"}"):
            if depth == _DEEPEST:
                start = token.end()
            depth -= 1
    return [*parts, text[start:]]


def without_managed_fields(page: bytes) -> bytes:
    """A page of a list, less what takes half of the time to parse. Only a stopped workload needs it, for who set it.

    Each marker has a bare quote before a letter, so none can lie in a string. With no bracket between two, they
    enclose just that one field. Any other is left in.
    """
    if STOPPED.encode() in page:
        return page
    first, *others = page.split(_MANAGED_FIELDS)
    kept = [first]
    for rest in others:
        end = rest.find(b"]")
        is_plain = rest.startswith(_END_OF_METADATA, end) and rest.find(b"[", 0, end) < 0
        kept += [rest[end + 1 :]] if is_plain else [_MANAGED_FIELDS, rest]
    return b"".join(kept)


def dig(value: Any, *path: str) -> Any:
    """The value at `path`, or None."""
    for step in path:
        value = value.get(step) if isinstance(value, dict) else None
    return value


def container_statuses(status: Mapping[str, Any]) -> list[Json]:
    """From a pod's status. The init containers come first."""
    return [*(status.get("initContainerStatuses") or ()), *(status.get("containerStatuses") or ())]
