"""The last guard: running work stays until its owner has had notice."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

from .finding import Verdict
from .progress import Outcome, Progress
from .system import View
from .times import format_duration


def hold_for_notice(row: Progress, length: float, view: View[Any], rules_of_other_tasks: Container[str]) -> None:
    """`row` is planned. It stays so if its notice has run out, or has yet to be given."""
    notice = view.notice_of(row.finding)
    # A task that gives no notice still keeps the promise of one that did.
    if not length and not (notice and view.now < notice.due):
        return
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
            row.notice_to_give = length
            row.detail = f"its owner is told first, and it is stopped {format_duration(length)} later"
