"""Kubernetes Events, so that whoever misses a pod can find out where it went."""

from __future__ import annotations

from ..._core.progress import Progress
from ..._core.text import counted, printable
from ..._core.times import format_time
from ..model.json_object import Json

MOST_EVENTS = 100


def event_for(row: Progress, api_version: str, now: float, left_out: int = 0) -> Json:
    subject, action = row.subject, row.action_name
    message = printable(f"{action} by {row.rule}: {row.finding.evidence.text}", 800)
    if left_out:
        message += f". This run took {counted(left_out, 'more action')}, which left no Event."
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"generateName": "noleak-", "namespace": subject.namespace},
        "involvedObject": {
            "apiVersion": api_version,
            "kind": subject.kind,
            "namespace": subject.namespace,
            "name": subject.name,
            "uid": subject.id,
        },
        "type": "Normal",
        "reason": "LeakReleased",
        "action": action,
        "message": message,
        "source": {"component": "noleak.cluster"},
        "reportingComponent": "noleak.cluster",
        "firstTimestamp": format_time(now),
        "lastTimestamp": format_time(now),
        "count": 1,
    }
