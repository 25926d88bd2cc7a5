"""Kubernetes Events, so that whoever misses a pod can find out where it went."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple, cast

from ..._core.deadline import Deadline
from ..._core.errors import TimedOut
from ..._core.progress import Progress
from ..._core.text import counted, printable
from ..._core.times import format_time
from ..actions import Change
from ..model.json_object import Json
from ..model.resources import Resource
from .discovery import EVENTS, Discovery
from .transport import ApiError, Transport

MOST_EVENTS = 100
_TIME_FOR_EVENTS = 30
# The limit of the events.k8s.io API, through which every Event can be read too.
_LONGEST_MESSAGE = 1024


class _Event(NamedTuple):
    about: Resource
    message: str
    rows: list[Progress]


class Events:
    def __init__(
        self,
        transport: Transport,
        discovery: Discovery,
        deadline: Deadline,
        concurrency: int,
        workload_of: Callable[[Resource], Resource],
    ):
        self._transport = transport
        self._discovery = discovery
        self._deadline = deadline
        self._concurrency = concurrency
        self._workload_of = workload_of

    def post(self, messages: Mapping[Progress, str], reason: str, event_type: str) -> dict[Progress, str]:
        """Put each message on its row's subject, and on the workload above that. Every row must have an action.

        Returns the rows with an Event that was not accepted, each with the cause.
        """
        events = self._events_for(messages)
        accepted: set[int] = set()
        failures: list[str] = []

        def send(index: int) -> None:
            event = events[index]
            # After a few refusals in a row the rest would only add load.
            if len(failures) - len(accepted) >= self._concurrency:
                return
            try:
                body = self._body(event, reason, event_type)
                self._transport.write("POST", EVENTS.path(event.about.key.namespace), body)
                accepted.add(index)
            except ApiError as error:
                failures.append(str(error))

        try:
            # Events get only part of the remaining time, because the read-back matters more.
            with self._deadline.shortened_to(min(_TIME_FOR_EVENTS, self._deadline.remaining / 4)):
                self._deadline.map(send, range(len(events)), self._concurrency)
        except TimedOut:
            failures.append("the server took too long")
        return {row: failures[0] for index, event in enumerate(events) if index not in accepted for row in event.rows}

    def mention(self, resource: Resource, message: str, reason: str) -> None:
        """An Event that belongs to no finding, and on which nothing depends."""
        with suppress(ApiError):
            body = self._body(_Event(resource, message, []), reason, "Normal")
            self._transport.write("POST", EVENTS.path(resource.key.namespace), body)

    def _events_for(self, messages: Mapping[Progress, str]) -> list[_Event]:
        """A workload gets one Event for all of its parts, so that its own Events can still be found."""
        events, workloads, parts = [], {}, defaultdict(list)
        for row, message in messages.items():
            subject = cast(Change, row.finding.action).affected
            events.append(_Event(subject, message, [row]))
            workload = self._workload_of(subject)
            if workload.uid != subject.uid:
                workloads[workload.uid] = workload
                parts[workload.uid].append(row)
        for uid, rows in parts.items():
            first = rows[0].subject
            others = f" (and {counted(len(rows) - 1, 'more part')} of this workload)" if len(rows) > 1 else ""
            events.append(_Event(workloads[uid], f"{first.kind} {first.name}{others}: {messages[rows[0]]}", rows))
        return events

    def _body(self, event: _Event, reason: str, event_type: str) -> Json:
        key, now = event.about.key, format_time(self._transport.now() or 0.0)
        endpoint = self._discovery.endpoint_of(key)
        return {
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"generateName": "noleak-", "namespace": key.namespace},
            "involvedObject": {
                "apiVersion": endpoint.api_version,
                "kind": key.kind,
                "namespace": key.namespace,
                "name": key.name,
                "uid": event.about.uid,
            },
            "type": event_type,
            "reason": reason,
            "action": event.rows[0].action_name if event.rows else "none",
            "message": _bounded(event.message),
            "source": {"component": "noleak.cluster"},
            "reportingComponent": "noleak.cluster",
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        }


def _bounded(message: str) -> str:
    """It is shortened in the middle, because a notice ends with a command."""
    line, half = printable(message, 8 * _LONGEST_MESSAGE), _LONGEST_MESSAGE // 2
    return line if len(line) <= _LONGEST_MESSAGE else f"{line[: half - 5]} ... {line[-half:]}"


def release_message(row: Progress, left_out: int = 0) -> str:
    message = printable(f"{row.action_name} by {row.rule}: {row.finding.evidence.text}", 800)
    return f"{message}. This run took {counted(left_out, 'more action')}, which left no Event." if left_out else message
