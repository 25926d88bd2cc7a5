"""The verdicts that a validator's pods leave as conditions on their nodes. A status of True is a fault."""

from __future__ import annotations

from collections.abc import Iterable

from ..._core.errors import NoleakError
from ..._core.text import counted, printable, some
from ..._core.times import format_time, parse_time
from ..client.discovery import NODES
from ..client.transport import ApiError
from ..client.writes import Request
from ..model.json_object import Json
from ..model.resources import Node, WholeResource, condition
from .order import Order
from .server import Server


class Validation:
    def __init__(self, server: Server, order: Order):
        self._server = server
        self._order = order
        self._before: dict[str, Json] = {}
        self._deployed = 0.0
        self._not_ready: set[str] = set()
        self.verdicts: dict[str, Json] = {}

    def note_earlier_reports(self) -> None:
        """Remember the old reports. If a node's clock runs ahead, its old report looks newer than this deployment."""
        self._before = self._read()

    def collect(self, daemonset: WholeResource, nodes: Iterable[str]) -> list[str]:
        """Update the verdicts, and name the nodes that have not reported every condition."""
        self._deployed = daemonset.created or float("inf")
        reports = self._read()
        self.verdicts = {node: self._verdict(node, reports.get(node, {})) for node in sorted({*nodes, *self.verdicts})}
        return [node for node, verdict in self.verdicts.items() if verdict["missing"]]

    def mark_silent_unknown(self) -> None:
        for name in (node for node, verdict in self.verdicts.items() if verdict["missing"]):
            self._server.change(NODES.path(name=name), f"mark the conditions of {name} Unknown", self._marking)

    def problem(self, explanation: str, lost: set[str]) -> str | None:
        by_verdict = {
            kind: {node: v for node, v in self.verdicts.items() if v["verdict"] == kind}
            for kind in ("faulty", "silent")
        }
        faulty, silent, parts = by_verdict["faulty"], by_verdict["silent"], []
        if faulty and "faulty" in self._order.fail_on:
            listed = some(f"{node} ({', '.join(verdict['faults'])})" for node, verdict in faulty.items())
            parts.append(f"{counted(len(faulty), 'node')} reported a fault: {listed}.")
        unheard = sorted(silent.keys() | (lost - self.verdicts.keys()))
        if len(unheard) > self._order.tolerated(len(self.verdicts.keys() | lost)) and "silent" in self._order.fail_on:
            parts.append(f"{counted(len(unheard), 'node')} did not report in time: {some(unheard)}. {explanation}")
        return " ".join(parts).strip() or None

    def about_lost_nodes(self) -> list[str]:
        """A DaemonSet gives them no pod, so they have no verdict."""
        lost = sorted(self._not_ready - self.verdicts.keys())
        return [f"Not validated, because not Ready: {some(lost, 10)}."] if lost else []

    def _marking(self, node: WholeResource | None) -> Request | None:
        if node is None:
            return None
        reports, now = self._reports(node.body), format_time(self._server.transport.now() or 0)
        stale = [
            name
            for name in self._verdict(node.key.name, reports)["missing"]
            if reports[name].get("status") != "Unknown"
        ]
        said = {"status": "Unknown", "reason": "ValidatorSilent", "message": f"{self._server.key} did not report"}
        body = {
            "metadata": node.identity,
            "status": {"conditions": [{"type": n, **said, "lastTransitionTime": now} for n in stale]},
        }
        return Request("PATCH", body, "application/strategic-merge-patch+json", "/status") if stale else None

    def _verdict(self, node: str, reports: Json) -> Json:
        # A reported fault is never withdrawn. Otherwise the verdict would depend on how long the other nodes take.
        faults, missing = dict(self.verdicts.get(node, {}).get("faults", {})), []
        for name in self._order.node_conditions:
            report = reports.get(name, {})
            heartbeat, earlier = report.get("lastHeartbeatTime"), self._before.get(node, {}).get(name, {})
            is_fresh = (parse_time(heartbeat) or 0) >= self._deployed and heartbeat != earlier.get("lastHeartbeatTime")
            if not is_fresh or report.get("status") not in ("True", "False"):
                missing.append(name)
            elif report["status"] == "True":
                faults[name] = printable(report.get("message") or report.get("reason") or "", 200)
        return {
            "verdict": "faulty" if faults else "silent" if missing else "healthy",
            "faults": faults,
            "missing": missing,
        }

    def _reports(self, node: Json) -> Json:
        return {name: condition(node.get("status") or {}, name) for name in self._order.node_conditions}

    def _read(self) -> dict[str, Json]:
        def reduce(node: Json) -> tuple[str, Json, bool]:
            return node["metadata"]["name"], self._reports(node), Node(node).ready

        try:
            nodes = self._server.transport.list(NODES.path(), reduce, {})
        except ApiError as error:
            raise NoleakError(f"Could not read the nodes: {error}.") from None
        self._not_ready = {name for name, _unused, ready in nodes if not ready}
        return {name: reports for name, reports, _unused in nodes}
