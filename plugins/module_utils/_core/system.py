"""What the core needs from a system that it cleans."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from .finding import AnyFinding, Holding, Place, Unknown
from .notice import Notice
from .notice_board import NoticeBoard
from .progress import Outcome, Progress
from .site import Sites

FindingT = TypeVar("FindingT", bound=AnyFinding)
_FindingT_contra = TypeVar("_FindingT_contra", bound=AnyFinding, contravariant=True)


class Protection(NamedTuple):
    """Why a finding must not be acted on."""

    outcome: Outcome
    reason: str
    warning: bool = False


class EarlierRequest(NamedTuple):
    """A finding's action was asked for before this run. `text` says what is left, and what holds it."""

    text: str
    overdue: bool


class Remains(NamedTuple):
    """What is left of a finding after its action, and why."""

    text: str
    # False if it will not finish within this task.
    worth_waiting: bool = True
    # Somebody has taken the change back. It is reported, and not made again.
    came_back: bool = False


class Fleet(NamedTuple):
    """All the running work in scope, against which a plan's share is measured."""

    unit: str
    size: int
    accelerators: float


class View(Protocol[_FindingT_contra]):
    """A snapshot, as the guards and the executor see it."""

    @property
    def now(self) -> float:
        """The server's time."""

    @property
    def unknown(self) -> Sequence[Unknown]:
        """The needed reads that failed."""

    def fleet(self) -> Fleet: ...

    def all_holdings(self) -> Sequence[Holding]:
        """Every device that work in scope holds, once."""

    def place_of(self, finding: _FindingT_contra) -> Place: ...

    def sites_of(self, finding: _FindingT_contra) -> Sites:
        """What policies are matched against."""

    def in_scope(self, finding: _FindingT_contra) -> bool: ...

    def protection(self, finding: _FindingT_contra) -> Protection | None:
        """A keep mark that covers the finding, or a failed read that could hide one."""

    def failed_read(self, finding: _FindingT_contra) -> str | None:
        """The failed read, if any, that keeps an earlier finding from being confirmed."""

    def is_under_way(self, finding: _FindingT_contra) -> bool:
        """Whether the finding's action has been taken already, by this run or another."""

    def earlier_request(self, finding: _FindingT_contra) -> EarlierRequest | None:
        """Set if the finding's action has been taken already, and this run should not wait for it."""

    def takes_notice(self, finding: _FindingT_contra) -> bool:
        """Whether the finding's action stops work whose owner can be told."""

    def notice_of(self, finding: _FindingT_contra) -> Notice | None:
        """The notice that is stored for this very piece of work."""

    def promised_until(self, finding: _FindingT_contra) -> float:
        """When the last notice runs out that was given for any work which the action would stop. 0 if there is none."""


ViewT = TypeVar("ViewT", bound=View[Any])


class System(ABC, Generic[ViewT, FindingT]):
    @abstractmethod
    def observe(self) -> ViewT: ...

    @abstractmethod
    def look_again(self, findings: Sequence[FindingT]) -> ViewT:
        """A snapshot in which all that `findings` rest on has been read again."""

    def name_contacts(self, rows: Sequence[Progress]) -> None:
        """Give each row's place its contact, where the snapshot alone has not."""
        return

    def foresee(self, view: ViewT, going: Sequence[FindingT]) -> ViewT | None:
        """`view` as it will be once `going` are resolved. None if no other finding can follow from them."""
        return None

    def targets_read_at(self, view: ViewT) -> float | None:
        """When the things to be changed were read, on the monotonic clock.

        None where the age does not matter, because the server refuses a change to anything that has changed since.
        """
        return None

    def reread_targets(self, view: ViewT) -> ViewT:
        """`view`, with the things to be changed read once more. The slow reads of other systems are not repeated."""
        return view

    def batches(self, findings: Sequence[FindingT]) -> list[list[FindingT]]:
        """`findings`, grouped into those that one call can change, in the order in which to change them."""
        return [[finding] for finding in findings]

    @abstractmethod
    def apply(self, batch: Sequence[FindingT], note_change: Callable[[], None]) -> None:
        """Try once to make the change. Call `note_change` after each step that changed something: the next may fail."""

    def notice_board(self) -> NoticeBoard[ViewT, FindingT] | None:
        """None if no finding of this system takes a notice."""
        return None

    def log_changes(self, changes: Sequence[Progress]) -> list[str]:
        """Leave a trace of the changes in the system, unless it logs them itself. Returns warnings."""
        return []

    @abstractmethod
    def remaining(self, findings: Sequence[FindingT]) -> Mapping[FindingT, Remains]:
        """Read back, and say of each finding that is not yet resolved what remains and why."""
