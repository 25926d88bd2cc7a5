"""What the core needs from a system that it cleans."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from .finding import Finding, Outcome, Unknown


class Protection(NamedTuple):
    """Why a finding must not be acted on."""

    outcome: Outcome
    reason: str
    warning: bool = False


class Fleet(NamedTuple):
    """All the running work in scope, against which a plan's share is measured."""

    unit: str
    size: int
    accelerators: int


class View(Protocol):
    """A snapshot, as the guards see it."""

    @property
    def now(self) -> float:
        """The server's time."""

    @property
    def unknown(self) -> Sequence[Unknown]:
        """The needed reads that failed."""

    def fleet(self) -> Fleet: ...

    def in_scope(self, finding: Finding) -> bool: ...

    def protection(self, finding: Finding) -> Protection | None:
        """A keep mark that covers the finding, or a failed read that could hide one."""

    def doubt(self, finding: Finding) -> str | None:
        """The failed read, if any, that keeps an earlier finding from being confirmed."""

    def is_under_way(self, finding: Finding) -> bool:
        """Whether the finding's action has been taken already, by this run or another."""


class System(Protocol):
    def observe(self) -> View: ...

    def look_again(self, findings: Sequence[Finding]) -> View:
        """A snapshot in which all that `findings` rest on has been read anew."""

    def batches(self, findings: Sequence[Finding]) -> list[list[Finding]]:
        """`findings`, grouped into those that one call can change."""

    def apply(self, batch: Sequence[Finding]) -> bool:
        """Try once to make the change. False if there was nothing left to change."""

    def record(self, findings: Sequence[Finding]) -> list[str]:
        """Leave a trace of the changes in the system itself, and return warnings."""

    def remaining(self, findings: Sequence[Finding]) -> Mapping[Finding, str]:
        """Read back, and say of each finding that is not yet resolved what remains and why."""
