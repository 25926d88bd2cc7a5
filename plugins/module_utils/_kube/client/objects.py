"""Reads and deletes single objects that the operator has named."""

from __future__ import annotations

from ..._core.errors import NoleakError
from ..model.resources import Resource, WholeResource
from .transport import ApiError, Transport
from .writes import Request


class Forbidden(NoleakError):
    """A read that this user has no right to."""


def fetch(transport: Transport, path: str, what: object = None) -> WholeResource | None:
    """None only if the object is proven absent."""
    try:
        return WholeResource(transport.get(path))
    except ApiError as error:
        if error.proves_absent(path.rpartition("/")[2]):
            return None
        raise (Forbidden if error.status == 403 else NoleakError)(f"Could not read {what or path}: {error}.") from None


def deletion_of(resource: Resource) -> Request:
    return Request("DELETE", {"preconditions": resource.identity, "propagationPolicy": "Background"})
