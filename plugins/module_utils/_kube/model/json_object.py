"""A Kubernetes object as the server sends it."""

from __future__ import annotations

from typing import Any

from ..._core.errors import NoleakError

Json = dict[str, Any]


class UnusableObject(NoleakError):
    """An object that cannot be turned into a Resource. The read that brought it counts as failed."""


def dig(value: Any, *path: str) -> Any:
    """The value at `path`, or None."""
    for step in path:
        value = value.get(step) if isinstance(value, dict) else None
    return value
