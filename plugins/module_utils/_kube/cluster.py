"""A Kubernetes cluster, as the executor sees it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import cast

from .._core.deadline import Deadline
from .._core.errors import ActionFailed, NotAllowed, NotGranted, TryAgain
from .._core.progress import Progress
from .._core.site import InNamespace
from .._core.system import Remains, System
from .._idle.assessor import Assessor
from .._owners.judge import Judge
from .actions import Change
from .archive import ClusterArchive
from .chains import after_deleting
from .client.discovery import LEASES
from .client.events import MOST_EVENTS, Events, release_message
from .client.transport import Transport
from .client.writes import Request, attempt
from .manifests import Manifests
from .model.kinds import NAMESPACE
from .model.lineage import Lineage
from .model.places import line_of_owners
from .model.released import Released, ReleasedLeader
from .model.resources import Resource
from .model.scope import Scope
from .model.settings import Settings
from .model.snapshot import Snapshot
from .model.store import Search
from .notice_board import Annotations
from .observe.failures import Right, how_to_grant, missing_reads
from .observe.observer import Observer
from .observe.reader import Reader
from .observe.view import ClusterView, site_of
from .pod_logs import PodLogs
from .read_back import ReadBack
from .rule import Finding, Rule


class Cluster(System[ClusterView, Finding]):
    def __init__(
        self,
        transport: Transport,
        settings: Settings,
        rules: Sequence[Rule],
        deadline: Deadline,
        concurrency: int,
        *,
        all_owners: bool = True,
        judge: Judge | None = None,
        assessor: Assessor | None = None,
    ):
        self._transport = transport
        self._settings = settings
        self._deadline = deadline
        self._concurrency = concurrency
        self._events_left = MOST_EVENTS
        # The gangs' leaders that the plan deletes, and the UIDs of what has been changed.
        self._leaders: dict[tuple[str, str], ReleasedLeader] = {}
        self._changed: set[str] = set()
        self._refused: set[Right] = set()
        cluster_wide = settings.scope.namespaces is None
        self._reader = Reader(transport, settings.kinds, deadline, concurrency, cluster_wide=cluster_wide)
        self._observer = Observer(
            self._reader, transport, settings, rules, all_owners=all_owners, judge=judge, assessor=assessor
        )
        self.events = Events(transport, self._reader.discovery, deadline, concurrency, self._workload_of)
        is_named = all(rule.on_request for rule in rules)
        self._read_back = ReadBack(self._reader, transport, settings, deadline, until_timeout=is_named)

    def observe(self) -> ClusterView:
        return self._observer.observe()

    def look_again(self, findings: Sequence[Finding]) -> ClusterView:
        leaders = tuple(leader for leader in self._leaders.values() if leader.goes_with in self._changed)
        return self._observer.look_again(findings, Released(leaders=leaders))

    def foresee(self, view: ClusterView, going: Sequence[Finding]) -> ClusterView | None:
        released, namespaces = after_deleting(view, going)
        self._leaders.update(((leader.member.top.uid, leader.gang_id), leader) for leader in released.leaders)
        return self._observer.foresee(Scope(tuple(namespaces), ()), released) if namespaces else None

    def archive(self) -> ClusterArchive:
        manifests = Manifests(self._transport, self._reader, self._deadline, self._concurrency)
        logs = PodLogs(self._transport, self._deadline, self._concurrency)
        store, settings = self._reader.store, self._settings
        return ClusterArchive(
            manifests, logs, lambda: Snapshot(store, settings, settings.scope, self._transport.now() or 0)
        )

    def warnings(self) -> list[str]:
        return self._observer.warnings(self._refused)

    def missing_reads(self) -> list[Right]:
        """The kinds that it has done without, because it may not read them."""
        return missing_reads(self._reader.minor_failures, self._reader.discovery)

    def namespaces(self) -> list[InNamespace] | None:
        """Those that the task names, or else all of the cluster. None if they could not be listed."""
        store, names = self._reader.store, self._settings.scope.namespaces
        if names is None:
            listed = store.find(Search(*NAMESPACE))
            return [site_of(store, each.key.name) for each in listed] if isinstance(listed, list) else None
        return [site_of(store, name) for name in names]

    def apply(self, batch: Sequence[Finding], note_change: Callable[[], None]) -> None:
        change = _change(batch[0])
        key = change.target.key
        path = self._reader.discovery.path_of(key)
        if lease := change.lease_to_create:
            attempt(self._transport, LEASES.path(key.namespace), Request("POST", lease))
        request = change.request()
        try:
            reply = attempt(self._transport, path, request)
        except NotAllowed:
            if not self._settings.kinds.is_newer(key[:2]):
                raise
            right = Right(key.group, key.kind, self._reader.discovery.endpoint_of(key).plural, request.method.lower())
            self._refused.add(right)
            raise NotGranted(f"this run may not {right}; {how_to_grant([right])}") from None
        if reply is not None:
            note_change()
            self._changed.add(change.target.uid)
            if second := change.follow_up(reply):
                with suppress(*((ActionFailed, TryAgain) if change.follow_up_is_optional else ())):
                    attempt(self._transport, path, second)

    def notice_board(self) -> Annotations:
        return Annotations(self._transport, self._reader.discovery.path_of, self.events, self._settings.kinds)

    def log_changes(self, changes: Sequence[Progress]) -> list[str]:
        logged = changes[: self._events_left]
        self._events_left -= len(logged)
        left_out = len(changes) - len(logged)
        messages = {row: release_message(row, left_out if row is logged[-1] else 0) for row in logged}
        failures = list(self.events.post(messages, "LeakReleased", "Normal").values())
        return [f"Not every action left an Event: {failures[0]}."] if failures else []

    def remaining(self, findings: Sequence[Finding]) -> dict[Finding, Remains]:
        return self._read_back.remaining(findings)

    def _workload_of(self, resource: Resource) -> Resource:
        line = line_of_owners(Lineage(self._reader.store, self._settings, 0.0), self._settings.kinds, resource)
        return [each for each in line.present if each.key.namespace][-1]


def _change(finding: Finding) -> Change:
    return cast("Change", finding.action)
