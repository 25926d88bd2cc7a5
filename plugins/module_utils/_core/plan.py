"""Runs the rules over a snapshot, and decides for each finding whether to act."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from .errors import NoleakError, describe_bug
from .finding import Finding, Outcome, Unknown, Verdict
from .guards import guard, tripped_cap
from .policy import Policy, Rule
from .system import View

UNRESOLVED = (Outcome.BLOCKED, Outcome.FAILED, Outcome.INTERRUPTED)


@dataclass
class Plan:
    """The findings of one task. The executor updates their outcomes in place."""

    findings: list[Finding] = field(default_factory=list)
    now: float | None = None
    unknown: list[Unknown] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # Why the task stopped short: a cap, a cancel, the timeout or an error.
    stopped: str | None = None
    traceback: str | None = None
    # Changes that answer no finding, such as creating an object; in check mode, those that are due.
    other_changes: list[str] = field(default_factory=list)

    @property
    def has_failed(self) -> bool:
        return bool(self.stopped or self.unknown or self.with_outcome(*UNRESOLVED))

    def stop(self, error: Exception) -> None:
        """End the task with `error`, and keep all that the plan says was changed."""
        if isinstance(error, NoleakError):
            self.stopped = str(error)
        else:
            self.stopped, self.traceback = describe_bug(error)

    def include(self, later: Plan) -> None:
        """Add a later stage of the same task."""
        self.findings += later.findings
        self.unknown += later.unknown
        self.warnings += later.warnings
        self.now = later.now or self.now
        self.traceback = later.traceback or self.traceback
        self.stopped = " ".join(filter(None, (self.stopped, later.stopped))) or None

    def with_outcome(self, *outcomes: Outcome) -> list[Finding]:
        return [finding for finding in self.findings if finding.outcome in outcomes]


def judge(view: View, rules: Iterable[Rule], policy: Policy) -> Plan:
    """At most one finding for each object: the first that can be acted on, or else the first leak."""
    plan = Plan(now=view.now, unknown=list(view.unknown))
    chosen: dict[str, Finding] = {}
    for rule in rules:
        plan.warnings += rule.warnings(view)
        for finding in filter(view.in_scope, rule.find(view)):
            finding.rule = rule.name
            protection = guard(finding, view, policy)
            if protection is None:
                finding.settle(Outcome.PLANNED)
            else:
                finding.settle(protection.outcome, protection.reason)
                if protection.warning:
                    plan.warnings.append(protection.reason)
            rival = chosen.get(finding.subject.id)
            if rival is None or _weight(finding) > _weight(rival):
                chosen[finding.subject.id] = finding
    plan.findings = list(chosen.values())
    return plan


def _weight(finding: Finding) -> tuple[bool, bool]:
    return finding.outcome is Outcome.PLANNED, finding.verdict is Verdict.LEAK


def ids_ended_by(findings: Iterable[Finding]) -> set[str]:
    return {ended for finding in findings for ended in (finding.subject.id, *finding.stops)}


def make_plan(view: View, rules: Iterable[Rule], policy: Policy) -> Plan:
    plan = judge(view, rules, policy)
    going = ids_ended_by(f for f in plan.with_outcome(Outcome.PLANNED) if not f.after)
    # What merely is suspect needs no row of its own when it goes with something larger.
    plan.findings = [
        finding
        for finding in plan.findings
        if finding.after <= going and not (finding.outcome is Outcome.REPORTED and finding.subject.id in going)
    ]
    plan.findings.sort(key=lambda finding: (-sum(finding.accelerators.values()), -len(finding.stops), finding.subject))

    planned = plan.with_outcome(Outcome.PLANNED)
    plan.stopped = tripped_cap(planned, view, policy)
    if plan.stopped:
        for finding in planned:
            finding.settle(Outcome.BLOCKED, "a cap was reached")
    return plan
