"""The changes that can be made to a Kubernetes object. Each is tied to the very object that was judged."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from .._core.finding import Action
from .resources import Pod, Resource
from .transport import Json


class Request(NamedTuple):
    method: str
    body: Json
    content_type: str = "application/json"


@dataclass
class Change(Action):
    target: Resource
    # The pods that must be gone before the change counts as done.
    pods: tuple[Pod, ...] = ()

    def request(self) -> Request:
        raise NotImplementedError

    def is_requested(self, current: Resource) -> bool:
        """Whether `current`, the target as it is now, shows that the change has been asked for."""
        raise NotImplementedError

    def is_complete(self, current: Resource) -> bool:
        """Whether the change is done although the target still exists."""
        return False

    def _identity(self) -> Json:
        # The version makes the server refuse if anything, such as a keep mark, was added since the last look.
        return {"uid": self.target.uid, "resourceVersion": self.target.version}

    def _patch(self, body: Json) -> Request:
        metadata = {**body.get("metadata", {}), **self._identity()}
        return Request("PATCH", {**body, "metadata": metadata}, "application/merge-patch+json")


@dataclass
class Delete(Change):
    name = "delete"

    def request(self) -> Request:
        return Request("DELETE", {"preconditions": self._identity(), "propagationPolicy": "Background"})

    def is_requested(self, current: Resource) -> bool:
        return current.terminating


@dataclass
class ForceDelete(Delete):
    name = "force_delete"
    # It removes the record. Whether the container still runs is up to the node.
    frees_devices = False

    def request(self) -> Request:
        return Request("DELETE", {**super().request().body, "gracePeriodSeconds": 0})

    def is_requested(self, current: Resource) -> bool:
        return current.forced


@dataclass
class RemoveFinalizers(Change):
    name = "remove_finalizer"

    def request(self) -> Request:
        return self._patch({"metadata": {"finalizers": None}})

    def is_requested(self, current: Resource) -> bool:
        return not current.finalizers

    is_complete = is_requested
