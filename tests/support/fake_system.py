"""The smallest `System`, for tests of the core. The test says what each rule finds, and what goes wrong when."""

import time
from collections import defaultdict
from dataclasses import dataclass, field, replace

from ansible_collections.noleak.cluster.plugins.module_utils._core.deadline import Deadline
from ansible_collections.noleak.cluster.plugins.module_utils._core.executor import converge
from ansible_collections.noleak.cluster.plugins.module_utils._core.finding import (
    Action,
    Evidence,
    Leak,
    Place,
    Subject,
    Target,
    Unknown,
)
from ansible_collections.noleak.cluster.plugins.module_utils._core.policy import Policy, Rule
from ansible_collections.noleak.cluster.plugins.module_utils._core.system import Fleet, Protection, Remains, System

_LARGE_FLEET = Fleet("things", 1000, 1000)


class Stop(Action):
    name = "stop"


def finding(
    name, *, verdict=Leak, action=Stop, gpus=0, stops=None, age=3600, on_absence=False, owner=None, tenant="", **fields
):
    target = Target(
        Subject("Thing", "", name, name),
        action and action(),
        stops=frozenset([name] if stops is None else stops),
        holdings={name: {"gpu": gpus}} if gpus else {},
        tenant=tenant,
    )
    since = None if age is None else time.time() - age
    return verdict(target, Evidence("it has ended", since, on_absence=on_absence, owner=owner), **fields)


@dataclass
class FakeView:
    # By the name of the rule that makes them.
    findings: dict = field(default_factory=dict)
    # These go by the name of the thing.
    protections: dict[str, Protection] = field(default_factory=dict)
    unreadable: frozenset = frozenset()
    requests: dict = field(default_factory=dict)
    notices: dict = field(default_factory=dict)
    stopped: frozenset = frozenset()
    out_of_scope: frozenset = frozenset()
    size: Fleet = _LARGE_FLEET
    now: float = field(default_factory=lambda: time.time())

    @property
    def unknown(self):
        return [Unknown(name, "refused", "all about it") for name in sorted(self.unreadable)]

    def fleet(self):
        return self.size

    def all_holdings(self):
        return []

    def place_of(self, finding):
        return Place()

    def in_scope(self, finding):
        return finding.subject.name not in self.out_of_scope

    def protection(self, finding):
        return self.protections.get(finding.subject.name)

    def failed_read(self, finding):
        return "could not read it" if finding.subject.name in self.unreadable else None

    def is_under_way(self, finding):
        return finding.subject.name in self.stopped

    def earlier_request(self, finding):
        return self.requests.get(finding.subject.name)

    def takes_notice(self, finding):
        return bool(finding.target.stops)

    def promised_until(self, finding):
        notice = self.notice_of(finding)
        return notice.due if notice else 0

    def notice_of(self, finding):
        return self.notices.get(finding.subject.name)


def rule(name, **fields):
    def find(view):
        return view.findings.get(name, ())

    find.__name__ = name
    return Rule(find, **fields)


RULES = (rule("ended", may_become="stuck"), rule("stuck"), rule("gone"))
NAMED_RULES = (rule("ended", on_request=True),)


class FakeSystem(System):
    """The rule `ended` finds `findings`. A thing that is stopped goes at once, unless it `lingers`."""

    def __init__(self, *findings, batch_size=1):
        self.state = FakeView({"ended": findings})
        self.batch_size = batch_size
        # By name: how many read-backs still show it.
        self.lingers = defaultdict(int)
        # By name: the findings that are proven once it has gone.
        self.followers = {}
        # The names of those that will not go within the task.
        self.slow = set()
        # Each call, such as ("apply", "a", "b").
        self.calls = []
        self.logged = []
        self._hooks = defaultdict(list)

    def on(self, call, *steps):
        """The next calls of this name each begin with one of `steps`: an error to raise, a function, or None."""
        self._hooks[call] += steps

    def change(self, **fields):
        self.state = replace(self.state, **fields)

    def converge(self, deadline=None, *, check_mode=False, wait=True, rules=RULES, **policy):
        return converge(self, rules, Policy(**policy), deadline or Deadline(60), check_mode=check_mode, wait=wait)

    def calls_of(self, name):
        return ["".join(things) for call, *things in self.calls if call == name]

    def observe(self):
        self._begin("observe")
        return self._view()

    def look_again(self, findings):
        self._begin("look", findings)
        return self._view()

    def foresee(self, view, going):
        proven = [each for cause in going for each in self.followers.get(cause.subject.name, ())]
        return replace(view, findings={"ended": proven}) if proven else None

    def batches(self, findings):
        return [findings[start : start + self.batch_size] for start in range(0, len(findings), self.batch_size)]

    def apply(self, batch, note_change):
        self._begin("apply", batch)
        self.change(stopped=self.state.stopped | {finding.subject.name for finding in batch})
        note_change()

    def log_changes(self, changes):
        self.logged += [row.subject.name for row in changes]
        return []

    def remaining(self, findings):
        self._begin("read back", findings)
        for each in findings:
            self.lingers[each.subject.name] -= 1
        return {
            each: Remains("it is still there", each.subject.name not in self.slow)
            for each in findings
            if self.lingers[each.subject.name] >= 0
        }

    def _view(self):
        gone = (name for name in self.state.stopped if self.lingers[name] < 0)
        proven = [each for name in gone for each in self.followers.get(name, ())]
        findings = {**self.state.findings, "ended": [*self.state.findings.get("ended", ()), *proven]}
        return replace(self.state, findings=findings, now=time.time())

    def _begin(self, call, findings=()):
        self.calls.append((call, *(finding.subject.name for finding in findings)))
        step = self._hooks[call].pop(0) if self._hooks[call] else None
        if isinstance(step, Exception):
            raise step
        if step:
            step()


def outcomes(plan):
    return {row.subject.name: row.outcome.value for row in plan.rows}
