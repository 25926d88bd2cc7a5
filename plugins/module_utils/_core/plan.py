"""Runs the rules over a snapshot, and decides for each finding whether to act."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from .errors import NoleakError, describe_bug
from .finding import Unknown, Verdict
from .guards import exceeded_cap, guard
from .policy import Policy, Rule
from .progress import Outcome, Progress
from .system import ViewT

UNRESOLVED = (Outcome.BLOCKED, Outcome.FAILED, Outcome.INTERRUPTED)


@dataclass
class Plan:
    """The findings of one task, each with its progress. The executor updates that in place."""

    rows: list[Progress] = field(default_factory=list)
    now: float | None = None
    unknown: list[Unknown] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # Why the task ended early: a cap, a cancel, the timeout or an error.
    stopped: str | None = None
    traceback: str | None = None
    # Changes that belong to no finding, such as creating an object. In check mode, those that would be made.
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
        self.rows += later.rows
        self.unknown += later.unknown
        self.warnings += later.warnings
        self.now = later.now or self.now
        self.traceback = later.traceback or self.traceback
        self.stopped = " ".join(filter(None, (self.stopped, later.stopped))) or None

    def with_outcome(self, *outcomes: Outcome) -> list[Progress]:
        return [row for row in self.rows if row.outcome in outcomes]


def judge(view: ViewT, rules: Iterable[Rule[ViewT]], policy: Policy) -> Plan:
    """At most one finding for each subject: the first that can be acted on, or else the first leak."""
    plan = Plan(now=view.now, unknown=list(view.unknown))
    chosen: dict[str, Progress] = {}
    for rule in rules:
        plan.warnings += rule.warnings(view)
        for finding in filter(view.in_scope, rule.find(view)):
            row = Progress(finding, rule.name, Outcome.PLANNED)
            if protection := guard(finding, rule.name, view, policy):
                row.settle(protection.outcome, protection.reason)
                if protection.warning:
                    plan.warnings.append(protection.reason)
            earlier = chosen.get(finding.subject.id)
            if earlier is None or _priority(row) > _priority(earlier):
                chosen[finding.subject.id] = row
    plan.rows = list(chosen.values())
    return plan


def _priority(row: Progress) -> tuple[bool, bool]:
    return row.outcome is Outcome.PLANNED, row.finding.verdict is Verdict.LEAK


def ids_ended_by(rows: Iterable[Progress]) -> set[str]:
    return {ended for row in rows for ended in (row.subject.id, *row.finding.target.stops)}


def make_plan(view: ViewT, rules: Iterable[Rule[ViewT]], policy: Policy) -> Plan:
    plan = judge(view, rules, policy)
    going = ids_ended_by(row for row in plan.with_outcome(Outcome.PLANNED) if not row.finding.after)
    # A suspect needs no row of its own when it is removed with something larger.
    plan.rows = [
        row
        for row in plan.rows
        if row.finding.after <= going and not (row.outcome is Outcome.REPORTED and row.subject.id in going)
    ]
    plan.rows.sort(key=lambda r: (-sum(r.finding.accelerators.values()), -len(r.finding.target.stops), r.subject))

    planned = plan.with_outcome(Outcome.PLANNED)
    plan.stopped = exceeded_cap([row.finding for row in planned], view, policy)
    if plan.stopped:
        for row in planned:
            row.settle(Outcome.BLOCKED, "a cap was reached")
    return plan
