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


def to_removal(deletions: Sequence[tuple[Pod, Delete]], now: float) -> Iterator[str]:
    """`deletions` are those that would be awaited."""
    for pod, deletion in deletions:
        if not isinstance(deletion, ForceDelete) and pod.is_overdue(now - _STUCK_AFTER):
            cause = f"the finalizer {some(pod.finalizers)}" if pod.finalizers else f"its kubelet on {pod.node}"
            yield f"The deletion of {pod} is long overdue, and waits for {cause}; resolve that first."


def to_deployment(order: Order, expected: Json, time_left: float) -> Iterator[str]:
    seconds = expected["spec"].get("minReadySeconds", 0)
    if order.state != "validated" and order.wait and seconds >= time_left:
        yield (
            f"minReadySeconds of {order.key} is {format_duration(seconds)}, which outlasts the timeout; "
            "raise timeout, or shorten it."
        )


def long_grace_period(deletions: Sequence[tuple[Pod, Delete]], time_left: float) -> list[str]:
    """Only a warning: most pods end soon after SIGTERM, however long they may take."""
    for pod, deletion in deletions:
        grace = pod.grace_period if deletion.grace_period is None else deletion.grace_period
        if grace >= time_left and pod.node and not (pod.ended_as or isinstance(deletion, ForceDelete)):
            return [
                f"The grace period of {pod} is {format_duration(grace)}, which outlasts the timeout. "
                "If the pod uses all of it, the task fails and the next run has to finish it; raise timeout."
            ]
    return []
