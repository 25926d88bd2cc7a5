"""The protections that apply to every finding, whichever rule made it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .finding import AnyFinding, Verdict, devices_held
from .policy import Policy
from .progress import Outcome
from .system import Protection, View
from .times import format_duration

# With fewer owners than this, a share of the fleet says little.
_FLEET_CAP_APPLIES_ABOVE = 10


def guard(finding: AnyFinding, rule: str, view: View[Any], policy: Policy) -> Protection | None:
    """What keeps a finding from being acted on, if anything does."""
    wanted = finding.verdict is Verdict.LEAK or finding.requested or rule in policy.reap
    protection = view.protection(finding)
    if finding.action is None or not wanted:
        if protection and protection.outcome is Outcome.KEPT:
            return protection
        return Protection(Outcome.BLOCKED if finding.requested else Outcome.REPORTED, finding.advice)
    return protection or _too_young(finding, view.now, policy.min_age)


def _too_young(finding: AnyFinding, now: float, min_age: float) -> Protection | None:
    since = finding.evidence.since
    if finding.at_once:
        return None
    if since is None:
        return Protection(Outcome.TOO_YOUNG, "nothing says when it ended")
    if since > now:
        return Protection(Outcome.TOO_YOUNG, "its time of ending is in the future")
    if now - since < min_age:
        return Protection(Outcome.TOO_YOUNG, f"min_age is {format_duration(min_age)}")
    return None


def exceeded_cap(planned: Sequence[AnyFinding], view: View[Any], policy: Policy) -> str | None:
    """Why the plan as a whole looks too large to be true, if it does."""
    stopping = [finding for finding in planned if finding.target.stops]
    owners = _count_owners(stopping)
    if owners > policy.max_owners:
        return (
            f"The plan would stop the work of {owners} owners, and max_owners is {policy.max_owners}, so nothing was "
            "changed. Review the findings, then raise max_owners or narrow the scope."
        )
    absent = [finding for finding in stopping if finding.evidence.on_absence]
    if _count_owners(absent) <= _FLEET_CAP_APPLIES_ABOVE:
        return None
    fleet = view.fleet()
    shares = (
        ("accelerators in use", sum(devices_held(absent).values()), fleet.accelerators),
        (fleet.unit, len({work for finding in absent for work in finding.target.stops}), fleet.size),
    )
    for unit, part, whole in shares:
        if part * 100 > whole * policy.max_fleet_percent:
            return (
                f"The plan would stop {part} of {whole} {unit} only because their owners cannot be found, and "
                f"max_fleet_percent is {policy.max_fleet_percent:g}, so nothing was changed. Check that this is the "
                "right cluster, then raise max_fleet_percent."
            )
    return None


def _count_owners(findings: Sequence[AnyFinding]) -> int:
    return len({finding.evidence.owner or finding.subject.id for finding in findings})
