"""Runs the rules over a snapshot, follows chains, and decides for each finding whether to act."""

from __future__ import annotations

from collections.abc import Callable, Collection, Container, Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from typing import Any, Optional

from .approval import is_unapproved
from .caps import exceeded_cap, tenants_over_a_cap
from .finding import Suspect, Verdict
from .guards import guard, left_out
from .notice_guard import hold_for_notice
from .plan import OVER_A_CAP, Plan
from .policy import Policy, Rule
from .progress import Outcome, Progress
from .system import ViewT

Foresee = Callable[[ViewT, Sequence[Any]], Optional[ViewT]]


def judge(view: ViewT, rules: Sequence[Rule[ViewT]], policy: Policy) -> Plan:
    """One finding for each subject: the first that can be acted on, or else the first leak. See also `stands_apart`."""
    plan = Plan(now=view.now, unknown=list(view.unknown))
    chosen: dict[tuple[str, str], Progress] = {}
    for rule in rules:
        plan.warnings += rule.warnings(view)
        for finding in filter(view.in_scope, rule.findings_in(view)):
            terms = policy.terms_for(finding, rule.name, view)
            row = Progress(finding, rule.name, Outcome.PLANNED, policy=terms.policy)
            if hidden := left_out(finding, rule, view.now, terms):
                if terms.policy:
                    row.settle(hidden.outcome, hidden.reason)
                    plan.left_out.append(row)
                continue
            if protection := guard(finding, view, terms):
                row.settle(protection.outcome, protection.reason)
                if protection.warning:
                    plan.warnings.append(protection.reason)
            elif not rule.on_request and (request := view.earlier_request(finding)):
                row.settle(Outcome.REPORTED if request.overdue else Outcome.UNDER_WAY, request.text)
                if request.overdue:
                    row.finding = Suspect(replace(finding.target, action=None), finding.evidence, advice=request.text)
            if row.outcome is Outcome.PLANNED and not (rule.on_request or finding.requested):
                hold_for_notice(row, terms.notice, view, policy.rules_of_other_tasks)
            key = finding.subject.id, rule.name if rule.stands_apart else ""
            if key not in chosen or _priority(row) > _priority(chosen[key]):
                chosen[key] = row
    rows = _one_acting_on_each_subject(chosen.values())
    plan.rows = _without_those_that_give_way(rows, {rule.name for rule in rules if rule.gives_way})
    if policy.approval:
        policy.approval.screen(plan.rows)
    return plan


def _one_acting_on_each_subject(rows: Collection[Progress]) -> list[Progress]:
    """The others get ids of their own, because the executor knows a row by its subject's id."""
    first: dict[str, Progress] = {}
    for row in rows:
        if row.subject.id not in first or _priority(row) > _priority(first[row.subject.id]):
            first[row.subject.id] = row
    for row in rows:
        if row is not (acting := first[row.subject.id]):
            subject = row.subject._replace(id=f"{row.subject.id}/{row.rule}")
            target = replace(row.finding.target, subject=subject, shown_id=row.subject.id)
            row.finding = replace(row.finding, target=target)
            if _priority(row)[0]:
                row.settle(Outcome.REPORTED, f"{acting.rule} acts on it instead")
    return list(rows)


def _without_those_that_give_way(rows: list[Progress], rules: Container[str]) -> list[Progress]:
    going = ids_ended_by(row for row in rows if row.rule not in rules and _priority(row)[0] and not row.finding.after)
    return [row for row in rows if not (row.rule in rules and (stops := row.finding.target.stops) and stops <= going)]


def _priority(row: Progress) -> tuple[bool, bool]:
    return row.outcome in (Outcome.PLANNED, Outcome.WARNED), row.finding.verdict is Verdict.LEAK


def ids_ended_by(rows: Iterable[Progress]) -> set[str]:
    return {ended for row in rows for ended in (row.subject.id, *row.finding.target.stops)}


def make_plan(
    view: ViewT, rules: Sequence[Rule[ViewT]], policy: Policy, foresee: Foresee[ViewT] = lambda view, going: None
) -> Plan:
    plan, fleet = judge(view, rules, policy), cache(view.fleet)
    first_wave = plan.rows
    # What the operator named is done whole or not at all.
    by_tenant = not any(rule.on_request for rule in rules)
    held: dict[str, str] = {}
    while True:
        # A held tenant keeps the rows that its cap counted. They prove nothing now, so the others' chains start over.
        plan.rows = [
            *(row for row in plan.rows if row.finding.tenant in held),
            *(row for row in first_wave if row.finding.tenant not in held),
        ]
        _follow_chains(plan, view, rules, policy, foresee, held)
        plan.rows = _without_needless_rows(plan.rows)
        going = [row.finding for row in _free_to_go(plan.rows, held)]
        over = tenants_over_a_cap(going, fleet, policy) if by_tenant else {}
        if not over:
            break
        held.update(over)

    plan.held_back, plan.stopped = list(held.values()), exceeded_cap(going, fleet, policy)
    for row in plan.with_outcome(Outcome.PLANNED):
        if plan.stopped or row.finding.tenant in held:
            row.settle(Outcome.BLOCKED, OVER_A_CAP)
    plan.holdings = view.all_holdings()
    for row in plan.rows:
        row.place = view.place_of(row.finding)
    plan.rows.sort(key=lambda r: (-sum(r.finding.accelerators.values()), -len(r.finding.target.stops), r.subject))
    return plan


def _free_to_go(rows: Iterable[Progress], held: Container[str]) -> list[Progress]:
    return [row for row in rows if row.outcome is Outcome.PLANNED and row.finding.tenant not in held]


def _goes_now(row: Progress) -> bool:
    return row.outcome is Outcome.PLANNED and not (row.finding.after or row.notice_to_give)


def _follow_chains(
    plan: Plan,
    view: ViewT,
    rules: Sequence[Rule[ViewT]],
    policy: Policy,
    foresee: Foresee[ViewT],
    held: Container[str],
) -> None:
    """Add what the plan's own changes will make into a leak or a reaped suspect, wave by wave."""
    rows = {row.subject.id: row for row in plan.rows}
    latest, ended = plan.rows, set()
    for wave in count(1):
        certain = [row for row in _free_to_go(latest, held) if _goes_now(row)]
        ended |= ids_ended_by(certain)
        later = foresee(view, [row.finding for row in certain]) if certain else None
        if later is None:
            break
        view, proven = later, judge(later, rules, policy)
        plan.note_unknown(proven.unknown)
        latest = [
            replace(row, wave=wave)
            for row in proven.rows
            if (row.outcome is not Outcome.REPORTED or is_unapproved(row))
            and row.subject.id not in ended
            and (row.subject.id not in rows or _priority(row) > _priority(rows[row.subject.id]))
        ]
        rows.update((row.subject.id, row) for row in latest)
    plan.rows = list(rows.values())


def _without_needless_rows(rows: Sequence[Progress]) -> list[Progress]:
    going = ids_ended_by(row for row in rows if _goes_now(row))
    # A suspect needs no row of its own when it is removed with something larger.
    return [
        row
        for row in rows
        if row.finding.after <= going and not (row.outcome is Outcome.REPORTED and row.subject.id in going)
    ]
