"""What a rule finds. A finding never changes; progress.py has what became of it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import ClassVar, Generic, NamedTuple, TypeVar


class Verdict(str, Enum):
    LEAK = "leak"
    SUSPECT = "suspect"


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
    """A description of a change. Only the executor makes changes."""

    name: ClassVar[str]
    frees_devices: ClassVar[bool] = True
    # It completes an earlier action on the same subject, and the result keeps the name of that one.
    is_sequel: ClassVar[bool] = False
    # It tidies up after all work that ends well too, so `notify` does not tell of it.
    is_routine: ClassVar[bool] = False
    # What a plan of such actions would do, in the message of a cap.
    capped_as: ClassVar[str] = "stop the work of {} owners"

    @property
    def may_escalate(self) -> bool:
        """Whether the rules are asked again while it takes effect, because they may call for another action."""
        return False


# By resource. A part of a device counts as a fraction.
Devices = Mapping[str, float]
ActionT_co = TypeVar("ActionT_co", bound=Action, covariant=True)
ReadT_co = TypeVar("ReadT_co", bound=Hashable, covariant=True)


class Use(NamedTuple):
    """What usage metrics say about a holding."""

    busy: Devices
    # The name of the reason for which its other devices are unmeasured, unless a finding covers them.
    reason: str
    # The same in words, for explain.
    text: str


class Holding(NamedTuple):
    """Devices that are held together. No device is in two holdings."""

    id: str
    namespace: str
    devices: Devices
    # Where several pieces of work can share the devices, their ids.
    users: frozenset[str] = frozenset()
    # None unless the task reads usage metrics.
    use: Use | None = None


class Place(NamedTuple):
    """Where a finding's work runs, what it is a part of, and whose it is."""

    pods: Sequence[str] = ()
    nodes: Sequence[str] = ()
    # Such as "Job bert". Empty if the subject stands alone.
    workload: str = ""
    # Whom to tell about it.
    contact: str = ""
    # The pods that have ended, and that the action would delete with their logs.
    finished_pods: Sequence[str] = ()


@dataclass(frozen=True)
class Target(Generic[ActionT_co]):
    """What a finding is about, what it holds, and the action that would release that."""

    subject: Subject
    # None if it can only be reported.
    action: ActionT_co | None = None
    # The ids of the running work that the action stops.
    stops: frozenset[str] = frozenset()
    # Devices by the id of what holds them, so that each is counted once.
    holdings: Mapping[str, Devices] = field(default_factory=dict)
    quota: Devices = field(default_factory=dict)
    # What one would expect the action to stop, and it does not.
    caveat: str = ""
    # Whose work it is, such as "account physics", where the subject has no namespace that says so.
    tenant: str = ""
    # The ids of the work under the subject. It may share devices with other work.
    parts: frozenset[str] = frozenset()
    # What tells it from an earlier or later one with its id, where the system uses ids again.
    incarnation: tuple[object, ...] = ()
    # It is about no more than `holdings`, which may be only some of the devices of each holder.
    is_partial: bool = False
    # The ids of what is removed with it and does no work, such as finished pods.
    takes_along: frozenset[str] = frozenset()
    # The ids of other work without which it could never start.
    awaits: frozenset[str] = frozenset()
    # Devices that nothing holds and no work can get, by the name of their node.
    out_of_service: Mapping[str, Devices] = field(default_factory=dict)
    # The id that results show, where the subject's own only keeps it apart from other findings about the same thing.
    shown_id: str = ""

    @property
    def user_ids(self) -> frozenset[str]:
        return self.parts | {self.subject.id}


@dataclass(frozen=True)
class Evidence:
    """Why the target is thought to be wasted, and since when."""

    text: str
    since: float | None
    # It rests on something that was not found. An absence has no time, so `since` is the earliest possible one.
    on_absence: bool = False
    # The system keeps no time for the event, so here too `since` is the earliest possible one.
    since_is_bound: bool = False
    # Who ended. Findings with the same owner count once against the caps.
    owner: Hashable = None
    # Where `since` is a cautious estimate that moves on from run to run: when it likely began.
    likely_since: float | None = None

    @property
    def is_exact(self) -> bool:
        return self.since is not None and not (self.on_absence or self.since_is_bound)

    def age(self, now: float | None) -> int | None:
        return None if self.since is None or now is None or self.since > now else int(now - self.since)


@dataclass(frozen=True, eq=False)
class SharedReads(Generic[ReadT_co]):
    """What many findings rest on alike, such as a gang's leaders. They all get one object, so it is checked once."""

    reads: tuple[ReadT_co, ...]


@dataclass(frozen=True, eq=False)
class Finding(Generic[ActionT_co, ReadT_co]):
    """Rules make a Leak or a Suspect. Each system fills in its own types of action and of read."""

    verdict: ClassVar[Verdict]

    target: Target[ActionT_co]
    evidence: Evidence
    # What the evidence rests on, besides the target and its owners. The second look reads it again.
    depends_on: tuple[ReadT_co, ...] = ()
    # What the operator can do, if the finding is only reported.
    advice: str = ""
    # The ids of what must be gone first. Unless the plan removes all of them, the finding is dropped.
    after: frozenset[str] = frozenset()
    # The operator named it, so it needs no `reap`.
    requested: bool = False
    # It does not wait for `min_age`.
    at_once: bool = False
    # The rules that this run cannot ask at this moment, so that a notice of theirs stays.
    keeps_notice_of: tuple[str, ...] = ()
    # More of `depends_on`. Only Kubernetes has any.
    shares: tuple[SharedReads[ReadT_co], ...] = ()

    @property
    def subject(self) -> Subject:
        return self.target.subject

    @property
    def action(self) -> ActionT_co | None:
        return self.target.action

    @property
    def tenant(self) -> str:
        return self.target.tenant or (self.subject.namespace and f"namespace {self.subject.namespace}")

    @property
    def accelerators(self) -> dict[str, float]:
        return total({**self.target.out_of_service, **self.target.holdings}.values())


class Leak(Finding[ActionT_co, ReadT_co]):
    """There is proof that the work has ended."""

    verdict = Verdict.LEAK


class Suspect(Finding[ActionT_co, ReadT_co]):
    """There is a good reason to think that it is wasted, and no proof."""

    verdict = Verdict.SUSPECT


# A finding of any system.
AnyFinding = Finding[Action, Hashable]


def rounded(count: float) -> float:
    """To a thousandth of a device. A whole number stays an int."""
    count = round(count, 3)
    return int(count) if count == int(count) else count


def total(amounts: Iterable[Devices]) -> dict[str, float]:
    sums: dict[str, float] = {}
    for amount in amounts:
        for resource, count in amount.items():
            sums[resource] = sums.get(resource, 0) + count
    return {resource: rounded(sums[resource]) for resource in sorted(sums)}


def devices_held(findings: Iterable[AnyFinding]) -> dict[str, float]:
    return total({holder: held for each in findings for holder, held in each.target.holdings.items()}.values())
