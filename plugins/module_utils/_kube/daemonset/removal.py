"""Removes a DaemonSet, its pods and its auxiliary pods, without waiting for those on lost nodes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

from ..._core.executor import converge
from ..._core.finding import AnyFinding
from ..._core.oversight import Oversight
from ..._core.plan import Plan
from ..._core.policy import Policy
from ..._core.progress import Outcome, Progress
from ..._core.system import Remains
from ..._core.text import some
from ..actions import Delete
from ..cluster import Cluster
from ..model.resources import Pod, WholeResource
from ..model.scope import Scope
from ..model.settings import Settings
from ..observe.failures import how_to_grant
from ..rule import Finding, Rule
from . import obstacles
from .lost_nodes import LostNodes
from .order import Order
from .pod_rules import PodRules
from .report import Report
from .server import Server


class Removal:
    """The removal of `daemonset` or, if that is None, of what an earlier one with its name has left."""

    def __init__(
        self,
        daemonset: WholeResource | None,
        server: Server,
        order: Order,
        settings: Settings,
        policy: Policy,
        lost: LostNodes,
        report: Report,
    ):
        self._daemonset = daemonset
        self._uid: str | None = daemonset.uid if daemonset else None
        self._server = server
        self._order = order
        self._settings = replace(settings, scope=Scope(order.namespaces, ()))
        self._policy = policy
        self._lost = lost
        self._report = report
        self._rules = PodRules(order, self._uid)
        # What `try_out` has found.
        self._old: list[Progress] = []
        self._auxiliary: list[Progress] = []

    def try_out(self) -> Plan:
        """What would be removed. Halts on a keep mark or a failed read, so that nothing is begun."""
        rules = self._rules
        trial = self._sweep([rules.old, rules.auxiliary, rules.daemonset], check_mode=True)
        self._old, self._auxiliary = _found_by(rules.old, trial), _found_by(rules.auxiliary, trial)
        if kept := _first_kept([*self._old, *_found_by(rules.daemonset, trial)]):
            trial.stopped = f"{kept.subject} is kept by {kept.detail}, so nothing was changed."
        trial.rows = [row for row in trial.rows if row.rule != rules.daemonset.name]
        if trial.has_failed:
            self.give_up(trial)
        return trial

    def give_up(self, trial: Plan) -> None:
        for row in trial.with_outcome(Outcome.PLANNED):
            row.settle(Outcome.BLOCKED, "nothing was begun")
        self._report.add(trial)

    def obstacles(self, trial: Plan) -> Iterator[str]:
        """What would keep it from finishing, other than the number of lost nodes, which it notes."""
        awaited = []
        for row in trial.with_outcome(Outcome.PLANNED):
            pod = _pod(row.finding)
            if not self._lost.strands(pod):
                awaited.append((pod, cast(Delete, row.finding.action)))
            elif pod.terminating:
                _settle_as_stranded(row)
        self._lost.note_old(self._daemonset, [_pod(row.finding) for row in self._old])
        # A removal that has begun is better finished than refused.
        if not (self._daemonset and self._daemonset.terminating):
            yield from obstacles.to_removal(awaited, trial.now or 0.0)
        self._report.plan.warnings += obstacles.long_grace_period(awaited, self._server.deadline.remaining)
        # Auxiliary pods are deleted last. Without this dry run, a missing right would show only after the removal.
        elsewhere = {
            pod.key.namespace: pod for pod, _unused in awaited if pod.key.namespace != self._order.key.namespace
        }
        yield from filter(None, map(self._server.refusal_to_delete, elsewhere.values()))

    def about_missing_daemonset(self, *, check_mode: bool) -> list[str]:
        """A mistyped name looks the same as a DaemonSet that is already gone, so the pods are named."""
        verb, warnings = "would be" if check_mode else "are", []
        for kind, rows in (("old", self._old), ("auxiliary", self._auxiliary)):
            if pods := [row.subject for row in rows if row.outcome is Outcome.PLANNED]:
                warnings.append(
                    f"{self._order.key} does not exist, and only pods were left; check its name. These {kind} pods "
                    f"{verb} removed: {some((f'{pod.namespace}/{pod.name}' for pod in pods), 20)}."
                )
        return warnings

    def carry_out(self) -> None:
        if self._daemonset:
            self._server.begin_deletion(self._daemonset, self._report.about.get("reason") or "state is absent")
            # The controller may make one more pod before it sees the deletion.
            while self._clear_old_pods():
                pass
            self._check_dependents_again()
            self._server.finish_deletion(self._daemonset.uid)
            self._server.deadline.poll(self._is_gone)
        else:
            self._clear_old_pods()
        if self._order.auxiliary:
            self._add(self._sweep([self._rules.auxiliary], check_mode=False))

    def _clear_old_pods(self) -> bool:
        """Remove the old pods, and return whether there were any."""
        swept = self._sweep([self._rules.old], check_mode=False)
        if kept := _first_kept(swept.rows):
            swept.stopped = f"{kept.subject} was not stopped: {kept.detail}."
        self._add(swept)
        return bool(swept.rows)

    def _check_dependents_again(self) -> None:
        """The garbage collector takes them once the DaemonSet is released, and a mark may have come meanwhile."""
        look = self._sweep([self._rules.daemonset], check_mode=True)
        if kept := _first_kept(look.rows):
            look.stopped = f"{kept.subject} is kept by {kept.detail}."
        look.rows = []
        self._add(look)

    def _add(self, stage: Plan) -> None:
        if stage.has_failed:
            unfinished = "is being removed" if self._order.state == "absent" else "was not created anew"
            stage.stopped = (
                f"{stage.stopped or ''} {self._order.key} {unfinished}; the next run goes on from here.".strip()
            )
        self._report.add(stage)

    def _sweep(self, rules: Sequence[Rule], *, check_mode: bool) -> Plan:
        transport, deadline = self._server.transport, self._server.deadline
        cluster = _ClusterWithLostNodes(
            self._lost, transport, self._settings, rules, deadline, self._policy.concurrency, all_owners=False
        )
        history = self._server.history
        oversight = Oversight(recorder=history.recorder(cluster.archive())) if history else None
        swept = converge(cluster, rules, self._policy, deadline, check_mode=check_mode, oversight=oversight)
        if missing := [right for right in cluster.missing_reads() if right[:2] in self._settings.kinds.added]:
            swept.warnings.append(
                f"This run may not read {some(right.kind_name for right in missing)}, so it sees no keep mark there, "
                f"and auxiliary pods with such an owner stay. To change that, {how_to_grant(missing)}"
            )
        for row in (row for row in swept.rows if row.subject.id in cluster.stranded):
            _settle_as_stranded(row)
            self._rules.stranded.add(row.subject.id)
        return swept

    def _is_gone(self) -> bool:
        old = self._server.daemonset(self._uid)
        held = f", held by the finalizer {some(old.finalizers)}" if old and old.finalizers else ""
        self._report.wait_for(f"The old {self._order.key} is still there{held}. Nothing was created.")
        return old is None


class _ClusterWithLostNodes(Cluster):
    """Ends the wait for a deleted pod as soon as its node is lost."""

    def __init__(self, lost: LostNodes, *arguments: Any, **options: Any):
        super().__init__(*arguments, **options)
        self._lost = lost
        self.stranded: set[str] = set()

    def remaining(self, findings: Sequence[Finding]) -> dict[Finding, Remains]:
        remaining = super().remaining(findings)
        if remaining:
            self._lost.health.refresh()
        for finding in [finding for finding in remaining if self._lost.strands(_pod(finding))]:
            self.stranded.add(finding.subject.id)
            del remaining[finding]
        return remaining


def _settle_as_stranded(row: Progress) -> None:
    node = _pod(row.finding).node
    row.settle(
        Outcome.REPORTED, f"its deletion waits for the lost node {node}; if that is powered off, add it to fenced_nodes"
    )


def _pod(finding: AnyFinding) -> Pod:
    return cast("Pod", cast(Delete, finding.action).target)


def _found_by(rule: Rule, plan: Plan) -> list[Progress]:
    return [row for row in plan.rows if row.rule == rule.name]


def _first_kept(rows: Sequence[Progress]) -> Progress | None:
    return next((row for row in rows if row.outcome is Outcome.KEPT), None)
