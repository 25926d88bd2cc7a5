"""The protections that apply to every finding, whichever rule made it."""

from __future__ import annotations

from typing import Any

from .finding import AnyFinding, Verdict
from .policy import Rule, Terms
from .policy_list import Mode
from .progress import Outcome
from .system import Protection, View
from .times import format_duration


def guard(finding: AnyFinding, view: View[Any], terms: Terms) -> Protection | None:
    """What keeps a finding from being acted on, if anything does."""
    wanted = finding.verdict is Verdict.LEAK or finding.requested or terms.reaps
    protection = view.protection(finding)
    if finding.action is None or not wanted or terms.mode is not Mode.RELEASE:
        if protection and protection.outcome is Outcome.KEPT:
            return protection
        if finding.action and terms.mode is not Mode.RELEASE:
            return Protection(Outcome.REPORTED, _by_policy("it is not released", terms))
        return Protection(Outcome.BLOCKED if finding.requested else Outcome.REPORTED, finding.advice)
    if terms.unknown:
        return protection or Protection(Outcome.BLOCKED, terms.unknown)
    return protection or _too_young(finding, view.now, terms)


def _by_policy(text: str, terms: Terms) -> str:
    because = terms.because and f", which counts because {terms.because}"
    return f"{text} under the policy {terms.policy}{because}" if terms.policy else text


def left_out(finding: AnyFinding, rule: Rule[Any], now: float, terms: Terms) -> Protection | None:
    """Why the finding is not even listed, if it is not."""
    if terms.mode is Mode.IGNORE:
        return Protection(Outcome.KEPT, _by_policy("it is ignored", terms))
    if rule.hides_young and _is_young_suspect(finding, now, terms.min_age):
        return Protection(Outcome.TOO_YOUNG, _about_min_age(terms))
    return None


def _about_min_age(terms: Terms) -> str:
    return _by_policy(f"min_age is {format_duration(terms.min_age)}", terms)


def _is_young_suspect(finding: AnyFinding, now: float, min_age: float) -> bool:
    """One of unknown age is not young: it would never be shown."""
    since = finding.evidence.since
    return finding.verdict is Verdict.SUSPECT and since is not None and now - since < min_age


def _too_young(finding: AnyFinding, now: float, terms: Terms) -> Protection | None:
    since = finding.evidence.since
    if finding.at_once:
        return None
    if since is None:
        return Protection(
            Outcome.TOO_YOUNG,
            "nothing says when it ended, so waiting will not release it; check it and remove it by hand",
        )
    if since > now:
        return Protection(Outcome.TOO_YOUNG, "its time of ending is in the future")
    if now - since < terms.min_age:
        return Protection(Outcome.TOO_YOUNG, _about_min_age(terms))
    return None
