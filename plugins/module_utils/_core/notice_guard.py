"""The last guard: running work stays until its owner has had notice."""

from __future__ import annotations

import math
from collections.abc import Container
from typing import Any

from .finding import Verdict
from .progress import Outcome, Progress
from .system import View
from .times import format_duration


def hold_for_notice(row: Progress, length: float, view: View[Any], rules_of_other_tasks: Container[str]) -> None:
    """`row` is planned. It stays so if its notice has run out, or has yet to be given."""
    promised = view.promised_until(row.finding)
    if length or view.now < promised:
        _hold_for_its_own(row, length, view, rules_of_other_tasks)
    # Whichever task or rule gave a notice, and for whichever part of the work, its time stands.
    if view.now < promised:
        if row.notice_to_give:
            _give(row, max(length, math.ceil(promised - view.now)))
        elif row.outcome is Outcome.PLANNED or (row.outcome is Outcome.WARNED and (row.due or 0) < promised):
            row.due = promised
            row.settle(Outcome.WARNED, "it would stop work whose notice has not run out; a keep mark stops the release")


def _hold_for_its_own(row: Progress, length: float, view: View[Any], rules_of_other_tasks: Container[str]) -> None:
    notice = view.notice_of(row.finding)
    # A notice that was given holds even at a moment at which none of the work runs.
    if notice and notice.covers(row.finding, row.rule, view.now):
        # A longer notice applies at once. A shorter one does not take back what the owner was promised.
        row.due = max(notice.due, notice.given + length)
        if view.now < row.due:
            row.settle(Outcome.WARNED, "its owner has been told; a keep mark stops the release")
    elif length and view.takes_notice(row.finding):
        is_taken = notice and notice.rule in rules_of_other_tasks and not notice.is_void(view.now)
        if notice and is_taken and row.finding.verdict is Verdict.SUSPECT:
            # Work bears one notice. If each task replaced the other's, neither would ever run out.
            row.settle(Outcome.REPORTED, f"another task has given notice for it, by the rule {notice.rule}")
        else:
            _give(row, length)


def _give(row: Progress, length: float) -> None:
    row.notice_to_give = length
    row.detail = f"its owner is told first, and it is stopped {format_duration(length)} later"
