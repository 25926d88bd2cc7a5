"""Which nodes are lost, which means that their kubelet will neither stop nor start a pod."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Sequence
from typing import NamedTuple

from ..._core.errors import NoleakError
from ..._core.times import parse_time
from ..client.discovery import NODES, PODS
from ..client.transport import ApiError, Transport
from ..model.json_object import Json
from ..model.resources import condition
from . import placement

# The node controller adds this taint a moment after the node's condition has changed.
_UNREACHABLE = {"key": "node.kubernetes.io/unreachable", "effect": "NoSchedule"}
_NOT_READY = {"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}
# Seconds within which a working kubelet reports on a new pod, or confirms an overdue deletion.
_KUBELET_ANSWERS_WITHIN = 30
_PAUSE_BETWEEN_READS = 2.0


class _Node(NamedTuple):
    name: str
    labels: Json
    taints: list[Json]
    is_lost: bool


class NodeHealth:
    def __init__(self, transport: Transport, namespaces: Sequence[str]):
        self._transport = transport
        self._namespaces = namespaces
        # None where this account may not read nodes.
        self._nodes: dict[str, _Node] | None = {}
        self._lost: set[str] = set()
        self._next_read = 0.0

    def read(self) -> None:
        started = time.monotonic()
        try:
            if self._nodes is not None:
                self._read_nodes()
            if self._nodes is None:
                self._infer_from_pods()
        finally:
            # On a large fleet this takes at most a fifth of the time.
            self._next_read = time.monotonic() + max(_PAUSE_BETWEEN_READS, 4 * (time.monotonic() - started))

    def refresh(self) -> None:
        """Read again now and then during a wait. A failed read must not end a redeploy that is half done."""
        if time.monotonic() >= self._next_read:
            with contextlib.suppress(_Unreadable):
                self.read()

    def is_lost(self, name: str) -> bool:
        return name in self._lost

    def was_removed(self, name: str) -> bool:
        return bool(name and self._nodes) and name not in (self._nodes or {})

    def nodes_for(self, pod_spec: Json) -> set[str]:
        """The nodes that would get a pod, as far as nodes can be read."""
        return {
            node.name
            for node in (self._nodes or {}).values()
            if placement.selects(pod_spec, node.name, node.labels) and placement.tolerates(pod_spec, node.taints)
        }

    def _read_nodes(self) -> None:
        try:
            nodes = self._transport.list(NODES.path(), _reduce_node, {})
        except ApiError as error:
            if error.status != 403:
                raise _Unreadable(f"Could not read the nodes: {error}.") from None
            self._nodes = None
        else:
            self._nodes = {node.name: node for node in nodes}
            self._lost = {node.name for node in nodes if node.is_lost}

    def _infer_from_pods(self) -> None:
        """A node counts as lost if a pod on it shows that, and no pod on it is ready."""
        now = self._transport.now() or 0.0

        def reduce(pod: Json) -> tuple[str, bool, bool]:
            is_ready = bool(condition(pod.get("status") or {}, "Ready", "True"))
            return pod["spec"].get("nodeName", ""), is_ready, _shows_lost_node(pod, now)

        try:
            pods = [pod for name in self._namespaces for pod in self._transport.list(PODS.path(name), reduce, {})]
        except ApiError as error:
            raise _Unreadable(f"Could not read the pods, which show whether a node is lost: {error}.") from None
        alive = {node for node, is_ready, _unused in pods if is_ready}
        self._lost = {node for node, _unused, shows_loss in pods if node and shows_loss} - alive


class _Unreadable(NoleakError):
    """A read failed. Unlike a timeout or a cancel, that can be passed over during a wait."""


def _reduce_node(node: Json) -> _Node:
    readiness = condition(node.get("status") or {}, "Ready")
    is_lost = readiness.get("status") != "True" and not _lacks_only_network(readiness.get("message") or "")
    taints = list((node.get("spec") or {}).get("taints") or ())
    if is_lost:
        taints.append(_NOT_READY if readiness.get("status") == "False" else _UNREACHABLE)
    return _Node(node["metadata"]["name"], node["metadata"].get("labels") or {}, taints, is_lost)


def _lacks_only_network(message: str) -> bool:
    """Such a kubelet still stops and starts pods, and this DaemonSet may be the network plugin that it waits for."""
    other_faults = ("runtime is down", "is not healthy", "shutting down")
    return "runtime network not ready" in message and not any(fault in message for fault in other_faults)


def _shows_lost_node(pod: Json, now: float) -> bool:
    metadata, status = pod["metadata"], pod.get("status") or {}
    if status.get("phase") in ("Succeeded", "Failed"):
        return False
    # The node controller (MarkPodsNotReady) gives no reason and leaves the containers ready. A kubelet gives a reason.
    unready = condition(status, "Ready", "False")
    if unready and not unready.get("reason") and condition(status, "ContainersReady", "True"):
        return True
    # A pod that was not ready before gets no such mark. All that shows is that its kubelet does not answer.
    unanswered_since = []
    if not status.get("startTime"):
        unanswered_since.append(condition(status, "PodScheduled", "True").get("lastTransitionTime"))
    if metadata.get("deletionGracePeriodSeconds"):
        unanswered_since.append(metadata.get("deletionTimestamp"))
    return any(now - since > _KUBELET_ANSWERS_WITHIN for since in filter(None, map(parse_time, unanswered_since)))
