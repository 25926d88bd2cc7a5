"""Whole objects, one at a time, for what the operator asks for outright and no rule finds."""

from __future__ import annotations

from ..._core.errors import NoleakError
from ..model.json_object import Json
from .transport import ApiError, Transport
from .writes import Request


class Forbidden(NoleakError):
    """A read that this user has no right to."""


def fetch(transport: Transport, path: str, what: object = None) -> Json | None:
    """None only if the object is proven absent."""
    try:
        return transport.get(path)
    except ApiError as error:
        if error.proves_absent(path.rpartition("/")[2]):
            return None
        raise (Forbidden if error.status == 403 else NoleakError)(f"Could not read {what or path}: {error}.") from None


def identity(obj: Json) -> Json:
    return {key: obj["metadata"][key] for key in ("uid", "resourceVersion")}


def deletion_of(obj: Json) -> Request:
    return Request("DELETE", {"preconditions": identity(obj), "propagationPolicy": "Background"})


def is_terminating(obj: Json) -> bool:
    return "deletionTimestamp" in obj["metadata"]


def finalizers(obj: Json) -> list[str]:
    return list(obj["metadata"].get("finalizers") or ())
