"""Removes a DaemonSet, its pods and its auxiliary pods, without waiting for those on lost nodes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

from ..._core.executor import converge
from ..._core.finding import Finding, Outcome
from ..._core.plan import Plan
from ..._core.policy import Policy, Rule
from ..._core.text import some
from ..actions import Delete
from ..client.objects import finalizers, is_terminating
from ..client.transport import Json
from ..cluster import Cluster
from ..model.resources import Pod
from ..model.settings import Scope, Settings
from . import obstacles
from .lost_nodes import LostNodes
from .order import Order
from .pod_rules import PodRules
from .record import Record
from .server import Server


class Removal:
    """The removal of `daemonset` or, if that is None, of what an earlier one with its name has left."""

    def __init__(
        self,
        daemonset: Json | None,
        server: Server,
        order: Order,
        settings: Settings,
        policy: Policy,
        lost: LostNodes,
        record: Record,
    ):
        self._daemonset = daemonset
        self._uid: str | None = daemonset["metadata"]["uid"] if daemonset else None
        self._server = server
        self._order = order
        self._settings = replace(settings, scope=Scope(order.namespaces, ()))
        self._policy = policy
        self._lost = lost
        self._record = record
        self._rules = PodRules(order, self._uid)
        # What `try_out` has found.
        self._old: list[Finding] = []
        self._auxiliary: list[Finding] = []

    def try_out(self) -> Plan:
        """What would be removed. Halts on a keep mark or a failed read, so that nothing is begun."""
        rules = self._rules
        trial = self._sweep([rules.old, rules.auxiliary, rules.daemonset], check_mode=True)
        self._old, self._auxiliary = _found_by(rules.old, trial), _found_by(rules.auxiliary, trial)
        if kept := _first_kept([*self._old, *_found_by(rules.daemonset, trial)]):
            trial.stopped = f"{kept.subject} is kept by {kept.detail}, so nothing was changed."
        trial.findings = [finding for finding in trial.findings if finding.rule != rules.daemonset.name]
        if trial.has_failed:
            self.give_up(trial)
        return trial

    def give_up(self, trial: Plan) -> None:
        for finding in trial.with_outcome(Outcome.PLANNED):
            finding.settle(Outcome.BLOCKED, "nothing was begun")
        self._record.add(trial)

    def obstacles(self, trial: Plan) -> Iterator[str]:
        """What would keep it from finishing, other than the number of lost nodes, which it notes."""
        awaited = []
        for finding in trial.with_outcome(Outcome.PLANNED):
            pod = _pod(finding)
            if not self._lost.strands(pod):
                awaited.append((pod, cast("Delete", finding.action)))
            elif pod.terminating:
                _settle_as_stranded(finding)
        self._lost.note_old(self._daemonset, [_pod(finding) for finding in self._old])
        # A removal that has begun is better finished than refused.
        if not (self._daemonset and is_terminating(self._daemonset)):
            yield from obstacles.to_removal(awaited, trial.now or 0.0, self._server.deadline.remaining)
        # They go last, so a missing right there would show only when the DaemonSet is gone.
        elsewhere = {pod.key.namespace: pod for pod, _ in awaited if pod.key.namespace != self._order.key.namespace}
        yield from filter(None, map(self._server.refusal_to_delete, elsewhere.values()))

    def about_missing_daemonset(self, *, check_mode: bool) -> list[str]:
        """A mistyped name looks the same as a DaemonSet that is already gone, so the pods are named."""
        verb, warnings = "would be" if check_mode else "are", []
        for kind, findings in (("old", self._old), ("auxiliary", self._auxiliary)):
            if pods := [finding.subject for finding in findings if finding.outcome is Outcome.PLANNED]:
                warnings.append(
                    f"{self._order.key} does not exist, and only pods were left; check its name. These {kind} pods "
                    f"{verb} removed: {some((f'{pod.namespace}/{pod.name}' for pod in pods), 20)}."
                )
        return warnings

    def carry_out(self) -> None:
        if uid := self._uid:
            self._server.begin_deletion(uid)
            # The controller may make one more pod before it sees the deletion.
            while self._clear_old_pods():
                pass
            self._check_dependents_again()
            self._server.finish_deletion(uid)
            self._server.deadline.poll(self._is_gone)
        else:
            self._clear_old_pods()
        if self._order.auxiliary:
            self._add(self._sweep([self._rules.auxiliary], check_mode=False))

    def _clear_old_pods(self) -> bool:
        """Whether there were any."""
        swept = self._sweep([self._rules.old], check_mode=False)
        if kept := _first_kept(swept.findings):
            swept.stopped = f"{kept.subject} was not stopped: {kept.detail}."
        self._add(swept)
        return bool(swept.findings)

    def _check_dependents_again(self) -> None:
        """The garbage collector takes them once the DaemonSet is released, and a mark may have come meanwhile."""
        look = self._sweep([self._rules.daemonset], check_mode=True)
        if kept := _first_kept(look.findings):
            look.stopped = f"{kept.subject} is kept by {kept.detail}."
        look.findings = []
        self._add(look)

    def _add(self, stage: Plan) -> None:
        if stage.has_failed:
            unfinished = "is being removed" if self._order.state == "absent" else "was not created anew"
            stage.stopped = (
                f"{stage.stopped or ''} {self._order.key} {unfinished}; the next run goes on from here.".strip()
            )
        self._record.add(stage)

    def _sweep(self, rules: Sequence[Rule], *, check_mode: bool) -> Plan:
        transport, deadline = self._server.transport, self._server.deadline
        cluster = _ClusterWithLostNodes(
            self._lost, transport, self._settings, rules, deadline, self._policy.concurrency, all_owners=False
        )
        swept = converge(cluster, rules, self._policy, deadline, check_mode=check_mode)
        for finding in cluster.stranded:
            _settle_as_stranded(finding)
            self._rules.stranded.add(finding.subject.id)
        return swept

    def _is_gone(self) -> bool:
        old = self._server.daemonset(self._uid)
        held = f", held by the finalizer {some(finalizers(old))}" if old and finalizers(old) else ""
        self._record.wait_for(f"The old {self._order.key} is still there{held}. Nothing was created.")
        return old is None


class _ClusterWithLostNodes(Cluster):
    """Ends the wait for a deleted pod as soon as its node is lost."""

    def __init__(self, lost: LostNodes, *arguments: Any, **options: Any):
        super().__init__(*arguments, **options)
        self._lost = lost
        self.stranded: list[Finding] = []

    def remaining(self, findings: Sequence[Finding]) -> dict[Finding, str]:
        remaining = super().remaining(findings)
        if remaining:
            self._lost.health.refresh()
        for finding in [finding for finding in remaining if self._lost.strands(_pod(finding))]:
            self.stranded.append(finding)
            del remaining[finding]
        return remaining


def _settle_as_stranded(finding: Finding) -> None:
    node = _pod(finding).node
    finding.settle(
        Outcome.REPORTED, f"its deletion waits for the lost node {node}; if that is powered off, add it to fenced_nodes"
    )


def _pod(finding: Finding) -> Pod:
    return cast("Pod", cast("Delete", finding.action).target)


def _found_by(rule: Rule, plan: Plan) -> list[Finding]:
    return [finding for finding in plan.findings if finding.rule == rule.name]


def _first_kept(findings: Sequence[Finding]) -> Finding | None:
    return next((finding for finding in findings if finding.outcome is Outcome.KEPT), None)
