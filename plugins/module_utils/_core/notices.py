"""Gives and withdraws notices. `notice_guard.py` decides which findings need one."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, TypeVar

from .activity import announce
from .approval import is_unapproved
from .deadline import Deadline
from .errors import ActionFailed
from .finding import Verdict
from .notice import Notice
from .notice_board import NoticeBoard, Posted
from .oversight import POSTPONED, Announcement, Messenger
from .plan import Plan
from .policy import Rule
from .progress import Outcome, Progress
from .retry import with_retries
from .system import ViewT
from .text import counted, printable, some
from .times import format_time

T = TypeVar("T")

_SNOOZE = 86400
# The server's clock is read in whole seconds, and a notice must not be shorter for that.
_CLOCK_STEP = 2


class Notices:
    def __init__(
        self,
        board: NoticeBoard[ViewT, Any],
        first_look: ViewT,
        rules: Sequence[Rule[ViewT]],
        plan: Plan,
        messenger: Messenger | None,
        deadline: Deadline,
        concurrency: int,
    ):
        self._board = board
        self._messenger = messenger
        self._plan = plan
        self._deadline = deadline
        self._concurrency = concurrency
        self._rules = {rule.name for rule in rules}
        self._posted = list(board.posted(first_look))
        self._undecided = {(rule.name, each) for rule in rules for each in rule.undecided(first_look)}

    def give(self, rows: Sequence[Progress]) -> None:
        """Tell first and store second, so that a run that is killed in between repeats a notice and skips none."""
        announce(f"giving notice for {counted(len(rows), 'finding')}")
        for row, fault in self._faults(rows, lambda row: self._board.check_storage(row.finding)).items():
            _block(row, f"its notice cannot be stored ({fault})")
        now = self._board.now()
        notices = {row: self._announcement(row, now) for row in rows if row.outcome is Outcome.PLANNED}
        untold = self._messenger.warn(list(notices.values()), now) if self._messenger and notices else {}
        for row, reason in untold.items():
            del notices[row]
            if reason == POSTPONED:
                row.settle(Outcome.PLANNED, "too many messages for one run, so a later run gives its notice")
            else:
                _block(row, f"no channel of notify took its notice ({reason})")
        unseen = self._board.show({row: _text(announcement) for row, announcement in notices.items()})
        for row, fault in {} if self._messenger else unseen.items():
            del notices[row]
            _block(row, f"its owner could not be told ({fault.rstrip('.')}); allow that, or set notify")
        try:
            self._deadline.map(self._store, notices.values(), self._concurrency)
        finally:
            if warned := [str(row.subject) for row in notices if row.outcome is Outcome.WARNED]:
                self._plan.other_changes.append(f"! notice given for {some(warned, 20)}")

    def _announcement(self, row: Progress, now: float) -> Announcement:
        due = now + row.notice_to_give
        return Announcement(row, due, self._board.snooze_command(row.finding, due + _SNOOZE))

    def _store(self, announcement: Announcement) -> None:
        row = announcement.row
        given = int(self._board.now()) + _CLOCK_STEP
        notice = Notice(self._board.identity(row.finding), row.rule, row.action_name, given, given + row.notice_to_give)
        if fault := self._fault_of(partial(self._board.store, row.finding, notice)):
            _block(row, f"its notice cannot be stored ({fault})")
        else:
            row.notice_to_give, row.due = 0, notice.due
            row.settle(Outcome.WARNED, f"its owner was told; to keep it, run: {announcement.snooze}")

    def withdraw_outdated(self, *, check_mode: bool = False) -> None:
        rows = {row.subject.id: row for row in self._plan.rows}
        texts: dict[Posted, str] = {}
        for posted in self._posted:
            row = rows.get(posted.subject.id)
            if row and _is_stopped(row):
                if not self._board.goes_with_the_work(row.finding):
                    texts[posted] = ""
            elif posted.has_left:
                texts[posted] = ""
            elif (posted.notice.rule, posted.subject.id) not in self._undecided and self._is_outdated(posted, row):
                given = format_time(posted.notice.given)
                texts[posted] = f"The notice of {given} is withdrawn. {posted.subject} will not be stopped for it."
        self._posted = [posted for posted in self._posted if posted not in texts]
        faults = {} if check_mode else self._faults(texts, lambda each: self._board.remove(each, texts[each]))
        for posted, fault in faults.items():
            self._plan.warnings.append(f"The notice for {posted.subject} could not be removed: {fault}.")
        if withdrawn := [str(posted.subject) for posted, text in texts.items() if text and posted not in faults]:
            self._plan.other_changes.append(f"! notice withdrawn for {some(withdrawn, 20)}")

    def _is_outdated(self, posted: Posted, row: Progress | None) -> bool:
        if row is None:
            return self._is_no_longer_found(posted)
        if row.outcome not in (Outcome.REPORTED, Outcome.TOO_YOUNG):
            return row.outcome is Outcome.KEPT
        if is_unapproved(row) or posted.notice.rule in row.finding.keeps_notice_of:
            return False
        # What another rule finds says nothing about the finding that the notice is for.
        return row.rule == posted.notice.rule or self._is_no_longer_found(posted)

    def _is_no_longer_found(self, posted: Posted) -> bool:
        """A failed read can hide a finding, and a notice of a rule that this task does not run is another task's."""
        return posted.notice.rule in self._rules and not self._plan.unknown

    def _faults(self, things: Collection[T], write: Callable[[T], None]) -> dict[T, str]:
        faults = self._deadline.map(lambda each: self._fault_of(partial(write, each)), things, self._concurrency)
        return {each: fault for each, fault in zip(things, faults) if fault}

    def _fault_of(self, write: Callable[[], None]) -> str:
        try:
            with_retries(write, self._deadline, until_timeout=False)
        except ActionFailed as error:
            return str(error).rstrip(".")
        return ""


def _is_stopped(row: Progress) -> bool:
    """A notice is good for one stop. Work that is started again gets a new one."""
    return row.outcome is Outcome.DONE or (row.changed and row.outcome in (Outcome.UNDER_WAY, Outcome.PLANNED))


def _block(row: Progress, reason: str) -> None:
    row.settle(Outcome.BLOCKED, f"it was not stopped, because {reason}")


def _text(announcement: Announcement) -> str:
    row = announcement.row
    doubt = "has leaked" if row.finding.verdict is Verdict.LEAK else "looks wasted"
    return (
        f"{row.subject} {doubt} ({row.rule}: {printable(row.finding.evidence.text, 300)}). "
        f"noleak.cluster will {row.action_name.replace('_', ' ')} it after {format_time(announcement.due)}. "
        f"To keep it for another day, run: {announcement.snooze}"
    )
