"""The only code that has anything changed: look again, act, and read back."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from .activity import announce
from .deadline import Deadline, backoff, poll_pauses
from .errors import ActionFailed, Interrupted, Spared, TimedOut, TryAgain
from .finding import Finding, Outcome
from .plan import Plan, ids_ended_by, judge, make_plan
from .policy import Policy, Rule
from .system import System, View
from .text import counted

T = TypeVar("T")

# No change begins on evidence that is older than this; what is left waits for another look.
_LOOK_STAYS_FRESH = 5.0
# The pause between the two looks at an absence, so that an owner that is being replaced can come back.
_ABSENCE_PAUSE = 10.0
_MOST_ATTEMPTS = 6


def converge(
    system: System, rules: Sequence[Rule], policy: Policy, deadline: Deadline, *, check_mode: bool, wait: bool = True
) -> Plan:
    """Find what `rules` find in `system` and, unless in check mode, resolve it."""
    started = time.monotonic()
    try:
        plan = make_plan(system.observe(), rules, policy)
    except Interrupted as interruption:
        return Plan(stopped=f"{interruption} The system was still being read, so nothing was changed.")
    if not check_mode:
        _Executor(system, rules, policy, deadline, plan).run(wait, first_look_took=time.monotonic() - started)
    return plan


def insist(change: Callable[[], T], deadline: Deadline) -> T:
    """Make a change that the operator asked for outright, such as creating an object, retrying what may pass."""
    attempts = _Attempts()
    while True:
        deadline.check()
        try:
            return change()
        except TryAgain as setback:
            pause = attempts.pause_after(setback)
            if attempts.are_used_up:
                raise ActionFailed(str(setback)) from None
            deadline.sleep(pause)


@dataclass
class _Attempts:
    made: int = 0
    failed: int = 0

    def pause_after(self, setback: TryAgain) -> float:
        self.made += 1
        # Being asked to slow down is no reason to give up; the deadline ends that.
        self.failed += not setback.throttled
        return max(setback.after, backoff(self.made))

    @property
    def are_used_up(self) -> bool:
        return self.failed >= _MOST_ATTEMPTS


class _Executor:
    def __init__(self, system: System, rules: Sequence[Rule], policy: Policy, deadline: Deadline, plan: Plan):
        self._system = system
        self._policy = policy
        self._deadline = deadline
        self._plan = plan
        self._waiting = plan.with_outcome(Outcome.PLANNED)
        in_use = {finding.rule for finding in self._waiting}
        self._sequels = {rule.name: rule.may_become for rule in rules}
        in_use |= {self._sequels[name] for name in in_use}
        self._all_rules = rules
        self._rules = [rule for rule in rules if rule.name in in_use]
        self._acted: dict[Finding, None] = {}
        self._remains: Mapping[Finding, str] = {}
        self._maybe_acted: set[Finding] = set()
        self._attempts: dict[Finding, _Attempts] = defaultdict(_Attempts)
        self._fresh_until = 0.0
        self._last_look_took = 0.0
        self._pause = 0.0
        self._concurrency = policy.concurrency
        self._throttled = False
        self._poll_pauses = poll_pauses()
        self._recorded: set[Finding] = set()

    def run(self, wait: bool, first_look_took: float) -> None:
        self._last_look_took = first_look_took
        try:
            if any(finding.on_absence and not finding.at_once for finding in self._waiting):
                announce("pausing before a second look at what seems absent")
                self._pause = min(self._policy.min_age, _ABSENCE_PAUSE, self._deadline.remaining / 4)
            while self._waiting or (wait and self._acted):
                unresolved = ids_ended_by([*self._waiting, *self._acted])
                ready = [finding for finding in self._waiting if not finding.after & unresolved]
                # What keeps being refused must hold up neither the others nor their read-back.
                ready.sort(key=lambda finding: self._attempts[finding].made)
                if ready:
                    self._deadline.sleep(self._pause)
                    self._act_on_a_fresh_look(ready)
                if not ready or (wait and self._acted and self._attempts[ready[0]].made > 1):
                    self._record()
                    self._read_back()
            self._record()
            for finding in self._acted:
                finding.settle(Outcome.PLANNED, "requested, and not waited for")
        except Exception as error:
            self._account_for_the_rest(error)

    def _act_on_a_fresh_look(self, ready: list[Finding]) -> None:
        announce(f"releasing {counted(len(ready), 'finding')}, {len(self._acted)} released so far")
        started, paused_before = time.monotonic(), self._deadline.paused
        view = self._system.look_again(ready)
        usual, took = self._last_look_took, time.monotonic() - started
        self._pause, self._throttled, self._last_look_took = 0.0, False, took
        # One read that was held up has let those before it grow old.
        if took > _LOOK_STAYS_FRESH and (took > 2 * usual or self._deadline.paused - paused_before > took / 2):
            announce("looking again, because the last look was held up")
            return
        confirmed = self._confirm(ready, view)
        # Where every look is slow, there must still be time to act on one.
        self._fresh_until = time.monotonic() + max(_LOOK_STAYS_FRESH, time.monotonic() - started)
        self._deadline.map(self._act, self._system.batches(confirmed), self._concurrency)
        # Coming back at the same pace would only be refused again.
        pace = self._concurrency // 2 if self._throttled else self._concurrency + 1
        self._concurrency = max(1, min(pace, self._policy.concurrency))
        self._waiting = [f for f in self._waiting if f.outcome is Outcome.PLANNED and f not in self._acted]

    def _confirm(self, ready: list[Finding], view: View) -> list[Finding]:
        """Those of the findings that the rules and guards arrive at once more."""
        again = judge(view, self._rules, self._policy)
        self._plan.unknown += [unknown for unknown in again.unknown if unknown not in self._plan.unknown]
        fresh_by_id = {finding.subject.id: finding for finding in again.findings}
        confirmed, unconfirmed = [], []
        for finding in ready:
            fresh = fresh_by_id.get(finding.subject.id)
            if fresh and fresh.rule not in (finding.rule, self._sequels[finding.rule]):
                fresh = None
            if fresh and fresh.action and fresh.outcome is Outcome.PLANNED:
                finding.take_over(fresh.action)
            if view.is_under_way(finding):
                finding.changed |= finding in self._maybe_acted
                self._acted[finding] = None
            elif doubt := view.doubt(finding):
                finding.settle(Outcome.BLOCKED, doubt)
            elif fresh is None or fresh.action is None or fresh.after:
                unconfirmed.append(finding)
            elif fresh.outcome is not Outcome.PLANNED:
                finding.settle(fresh.outcome, fresh.detail)
            else:
                finding.holdings = fresh.holdings
                confirmed.append(finding)
        if unconfirmed:
            self._ask_every_rule(unconfirmed, view)
        return confirmed

    def _ask_every_rule(self, findings: list[Finding], view: View) -> None:
        """Another rule may hold now: a finished owner that is deleted meanwhile is an owner that is gone.

        A finding that is still planned gets one more look, which reads what its new evidence rests on.
        """
        fresh_by_id = {fresh.subject.id: fresh for fresh in judge(view, self._all_rules, self._policy).findings}
        for finding in findings:
            fresh = fresh_by_id.get(finding.subject.id)
            if fresh is None or fresh.after:
                finding.settle(Outcome.KEPT, "no longer true at the second look")
            else:
                finding.become(fresh)
        in_use = {rule.name for rule in self._rules}
        in_use |= {name for finding in findings for name in (finding.rule, self._sequels[finding.rule])}
        self._rules = [rule for rule in self._all_rules if rule.name in in_use]

    def _act(self, batch: list[Finding]) -> None:
        if self._throttled or time.monotonic() > self._fresh_until:
            return
        self._deadline.check()
        try:
            changed = self._system.apply(batch)
        except TryAgain as setback:
            self._retry_later(batch, setback)
        except (ActionFailed, Spared) as refusal:
            for finding in batch:
                finding.settle(Outcome.KEPT if isinstance(refusal, Spared) else Outcome.FAILED, str(refusal))
        except Exception:
            self._maybe_acted.update(batch)
            raise
        else:
            for finding in batch:
                finding.changed |= changed or finding in self._maybe_acted
                self._acted[finding] = None

    def _retry_later(self, batch: list[Finding], setback: TryAgain) -> None:
        if setback.maybe_applied:
            self._maybe_acted.update(batch)
        if setback.throttled:
            self._throttled = True
        for finding in batch:
            attempts = self._attempts[finding]
            self._pause = max(self._pause, attempts.pause_after(setback))
            finding.settle(Outcome.FAILED if attempts.are_used_up else Outcome.PLANNED, str(setback))

    def _record(self) -> None:
        changed = [finding for finding in self._plan.findings if finding.changed and finding not in self._recorded]
        self._recorded.update(changed)
        self._plan.warnings += self._system.record(changed)

    def _read_back(self) -> None:
        announce(f"waiting for {counted(len(self._acted), 'finding')} to go")
        started = time.monotonic()
        remaining = self._system.remaining(list(self._acted))
        for finding in self._acted.keys() - remaining.keys():
            finding.settle(Outcome.DONE, "" if finding.changed else "was already going")
        self._remains = remaining
        reconsidered = [finding for finding in remaining if finding.action and finding.action.may_escalate]
        self._acted = dict.fromkeys(remaining.keys() - reconsidered)
        self._waiting += reconsidered
        if remaining:
            # Polling a large system takes at most half of the time.
            self._deadline.sleep(max(next(self._poll_pauses), time.monotonic() - started))

    def _account_for_the_rest(self, error: Exception) -> None:
        self._plan.stop(error)
        for finding in self._plan.with_outcome(Outcome.PLANNED):
            remains = self._remains.get(finding)
            if remains and isinstance(error, TimedOut):
                finding.settle(Outcome.FAILED, remains)
            elif remains or finding in self._acted or finding in self._maybe_acted:
                finding.changed |= finding in self._maybe_acted
                finding.settle(Outcome.INTERRUPTED, remains or "requested, and not read back")
            else:
                finding.settle(Outcome.INTERRUPTED, finding.detail or "not touched")
