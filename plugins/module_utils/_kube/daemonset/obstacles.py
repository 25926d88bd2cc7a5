"""What would keep a redeploy from finishing, and can be seen before its first change."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._core.text import some
from ..._core.times import format_duration
from ..actions import Delete, ForceDelete
from ..model.json_object import Json
from ..model.resources import Pod
from .order import Order

# A deletion that is this many seconds overdue on a working node is not about to finish.
_STUCK_AFTER = 60


def to_removal(deletions: Sequence[tuple[Pod, Delete]], now: float, time_left: float) -> Iterator[str]:
    """`deletions` are those that would be awaited."""
    for pod, deletion in deletions:
        if isinstance(deletion, ForceDelete):
            continue
        if pod.is_overdue(now - _STUCK_AFTER):
            cause = f"the finalizer {some(pod.finalizers)}" if pod.finalizers else f"its kubelet on {pod.node}"
            yield f"The deletion of {pod} is long overdue, and waits for {cause}; resolve that first."
        elif pod.node and not pod.ended_as and not pod.terminating:
            grace = pod.grace_period if deletion.grace_period is None else deletion.grace_period
            if grace >= time_left:
                yield _too_long(f"The grace period of {pod}", grace)


def to_deployment(order: Order, expected: Json, time_left: float) -> Iterator[str]:
    spec = expected["spec"]
    if order.state == "validated":
        if (grace := order.grace_period_of(expected)) >= time_left:
            yield _too_long(f"The grace period for the final removal of {order.key}", grace)
    elif order.wait and spec.get("minReadySeconds", 0) >= time_left:
        yield _too_long(f"minReadySeconds of {order.key}", spec["minReadySeconds"])


def _too_long(what: str, seconds: float) -> str:
    return f"{what} is {format_duration(seconds)}, which outlasts the timeout; raise timeout, or shorten it."
