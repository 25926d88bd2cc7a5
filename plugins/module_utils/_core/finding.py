"""What a rule finds, and what became of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, ClassVar, NamedTuple


class Verdict(str, Enum):
    LEAK = "leak"
    SUSPECT = "suspect"


class Outcome(str, Enum):
    PLANNED = "planned"
    DONE = "done"
    REPORTED = "reported"
    KEPT = "kept"
    TOO_YOUNG = "too_young"
    BLOCKED = "blocked"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


class Subject(NamedTuple):
    kind: str
    namespace: str
    name: str
    id: str

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


class Unknown(NamedTuple):
    """A read that failed."""

    what: str
    error: str
    blocked: str


class Action:
    """A change, described but not made. Only the executor has it made."""

    name: ClassVar[str]
    frees_devices: ClassVar[bool] = True
    # While it takes effect, the rules are asked again and may call for a stronger action.
    may_escalate: bool = False
    # When it takes over from another action it only completes that one, whose name the finding keeps.
    is_sequel: ClassVar[bool] = False


Devices = Mapping[str, int]


@dataclass(eq=False)
class Finding:
    verdict: Verdict
    subject: Subject
    action: Action | None
    evidence: str
    since: float | None
    # An absence has no time of its own; `since` is then the earliest that it can have begun.
    on_absence: bool = False
    # The same is true of `since` where a system keeps no time for the change.
    since_is_bound: bool = False
    # Who ended. Findings that share one count once against the caps.
    owner: Hashable = None
    # The running work that the action stops, by id.
    stops: frozenset[str] = frozenset()
    # Devices by the id of what holds them, so that each is counted once.
    holdings: Mapping[str, Devices] = field(default_factory=dict)
    quota: Devices = field(default_factory=dict)
    # The operator named it, so it needs no `reap`; `at_once` also waives `min_age`.
    requested: bool = False
    at_once: bool = False
    # The ids of what must be gone first. Unless the plan removes all of them, this is no finding yet.
    after: frozenset[str] = frozenset()
    # What one would expect the action to end, and it does not.
    caveat: str = ""
    # What else the evidence rests on, to be read again before acting.
    witnesses: tuple[Any, ...] = ()

    rule: str = ""
    outcome: Outcome = Outcome.REPORTED
    detail: str = ""
    changed: bool = False
    begun_as: str = ""

    @classmethod
    def leak(cls, subject: Subject, action: Action, **facts: Any) -> Finding:
        return cls(Verdict.LEAK, subject, action, **facts)

    @classmethod
    def suspect(cls, subject: Subject, action: Action | None, **facts: Any) -> Finding:
        return cls(Verdict.SUSPECT, subject, action, **facts)

    def settle(self, outcome: Outcome, detail: str = "") -> None:
        self.outcome, self.detail = outcome, detail

    @property
    def action_name(self) -> str:
        return self.begun_as or (self.action.name if self.action else "none")

    def take_over(self, action: Action) -> None:
        self.begun_as = self.action_name if action.is_sequel else ""
        self.action = action

    def become(self, other: Finding) -> None:
        """Take the rule, evidence and action of a newer finding about the same object."""
        vars(self).update(vars(replace(other, changed=self.changed)))

    @property
    def accelerators(self) -> dict[str, int]:
        return total(self.holdings.values())


def total(amounts: Iterable[Devices]) -> dict[str, int]:
    counter: Counter[str] = Counter()
    for amount in amounts:
        counter.update(amount)
    return dict(sorted(counter.items()))


def devices_held(findings: Iterable[Finding]) -> dict[str, int]:
    return total({holder: held for finding in findings for holder, held in finding.holdings.items()}.values())
