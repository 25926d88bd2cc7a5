"""Takes a DaemonSet to its wanted state. Each step starts from what it sees, so any run can finish another's job."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ..._core.deadline import Deadline
from ..._core.errors import InputError, Interrupted, NoleakError, TimedOut
from ..._core.executor import converge
from ..._core.finding import Outcome
from ..._core.marks import KEEP, keep_protection
from ..._core.plan import Plan
from ..._core.policy import Policy, Rule
from ..._core.progress import announce
from ..._core.text import some
from ..cluster import Cluster
from ..discovery import NAMESPACES
from ..objects import finalizers, is_terminating
from ..settings import Scope, Settings
from ..transport import Json, Transport
from .manifest import creatable
from .order import Order
from .pod_rules import PodRules
from .readiness import desired_nodes, explain, pod_states, ready_nodes
from .saved import SavedDefinition
from .server import HOLD, Server, differences
from .validation import Validation

# Beyond the pods' grace period, what the final removal of a validator may need.
_REMOVAL_MARGIN = 30


class _Halted(Exception):
    """The plan already says why."""


class Redeploy:
    def __init__(self, transport: Transport, deadline: Deadline, order: Order, settings: Settings, policy: Policy):
        self._server = Server(transport, deadline, order.key)
        self._saved = SavedDefinition(self._server)
        self._validation = Validation(self._server, order)
        self._deadline = deadline
        self._order = order
        self._settings = replace(settings, scope=Scope(order.namespaces, ()))
        self._policy = policy
        self._plan = Plan(warnings=list(order.warnings))
        self._about: dict[str, Any] = {"namespace": order.key.namespace, "name": order.key.name, "action": "none"}
        self._waiting_for = ""

    def run(self, *, check_mode: bool) -> Plan:
        try:
            self._run(check_mode)
        except _Halted:
            pass
        except Interrupted as interruption:
            self._plan.stopped = f"{interruption} {self._waiting_for}".strip()
        except NoleakError as error:
            self._plan.stopped = str(error)
        is_due = self._about["action"] != "none" and not self._plan.stopped
        self._plan.other_changes = [self._headline()] if self._server.changed or (check_mode and is_due) else []
        return self._plan

    def details(self) -> dict[str, Any]:
        verdicts = {"nodes": self._validation.verdicts} if self._order.state == "validated" else {}
        return {"daemonset": self._about, **verdicts}

    def _run(self, check_mode: bool) -> None:
        order, live = self._order, self._server.daemonset()
        old_uid = live["metadata"]["uid"] if live else None
        if order.state == "absent":
            self._refuse_if_kept(live)
            self._about["action"] = "remove" if live else "none"
            if live or self._namespace():
                self._remove(old_uid, check_mode)
                if not live and self._plan.findings:
                    self._plan.warnings.append(f"{order.key} does not exist, and only pods were left; check its name.")
                if not check_mode:
                    self._saved.discard()
            return

        saved = None if order.definition else self._saved.load()
        definition = order.definition or self._own_definition(live, saved)
        expected = self._server.as_it_would_be(definition, live)
        reason = self._reason_to_deploy(live, expected)
        if reason:
            self._refuse_if_kept(live)
            if live:
                self._server.try_out_a_pod(expected["spec"]["template"])
            action = "validate" if order.state == "validated" else "redeploy" if live else "create"
            self._about.update(action=action, reason=reason)
            if order.state == "validated":
                # Or it would be created, and then be kept from its own removal.
                for marked in (self._namespace(), expected, expected["spec"]["template"]):
                    self._refuse_if_kept(marked)
                self._validation.note_earlier_reports()
            self._remove(old_uid, check_mode, first=lambda: None if order.definition else self._saved.store(definition))
        if check_mode:
            return
        if order.state == "validated":
            self._validate(definition, expected)
            return
        current = self._create(definition, expected) if reason or live is None else live
        self._saved.discard()
        self._about["uid"] = current["metadata"]["uid"]
        if order.wait:
            self._deadline.poll(lambda: self._is_ready(current["metadata"]["uid"]))

    def _namespace(self) -> Json | None:
        return self._server.fetch(NAMESPACES.path(name=self._order.key.namespace))

    def _refuse_if_kept(self, marked: Json | None) -> None:
        for section in ("annotations", "labels") if marked else ():
            mark = ((marked or {})["metadata"].get(section) or {}).get(KEEP)
            if mark is not None and keep_protection(mark, "", self._server.transport.now() or 0):
                raise InputError(
                    f"{self._order.key} is kept by a {KEEP} mark, so nothing was changed; remove the mark."
                )

    def _own_definition(self, live: Json | None, saved: Json | None) -> Json:
        if live and (not is_terminating(live) or HOLD in finalizers(live) or saved):
            return creatable(live, with_owners=True)
        if saved is None:
            state = "is being deleted" if live else "does not exist"
            raise InputError(f"{self._order.key} {state}, and no definition of it was saved; give definition or src.")
        return saved

    def _reason_to_deploy(self, live: Json | None, expected: Json) -> str | None:
        if live is None:
            return "it does not exist"
        if is_terminating(live) or HOLD in finalizers(live):
            return "an earlier removal was cut short"
        if self._order.state != "present":
            return f"state is {self._order.state}"
        changed = differences(expected, live) if self._order.definition else []
        return f"it differs in {some(changed)}" if changed else None

    def _remove(self, uid: str | None, check_mode: bool, first: Callable[[], None] = lambda: None) -> None:
        rules = PodRules(self._order, uid)
        # A keep mark or a failed read has to show before the DaemonSet is touched.
        trial = self._sweep([rules.old, rules.auxiliary], check_mode=True)
        kept = [finding for finding in trial.with_outcome(Outcome.KEPT) if finding.rule == rules.old.name]
        if kept:
            trial.stopped = f"{kept[0].subject} is kept by {kept[0].detail}, so {self._order.key} was left as it is."
        if check_mode or trial.has_failed:
            for finding in trial.with_outcome(Outcome.PLANNED) if trial.has_failed else ():
                finding.settle(Outcome.BLOCKED, "nothing was begun")
            self._absorb(trial)
            return
        first()
        if uid:
            self._server.begin_deletion(uid)
            # The controller may make one more pod before it sees the deletion.
            while self._clear(rules.old):
                pass
            self._server.finish_deletion(uid)
            self._deadline.poll(lambda: self._is_gone(uid))
        else:
            self._clear(rules.old)
        if self._order.auxiliary:
            self._clear(rules.auxiliary)

    def _clear(self, rule: Rule) -> bool:
        """Remove what `rule` finds, and say whether there was anything."""
        swept = self._sweep([rule], check_mode=False)
        kept = swept.with_outcome(Outcome.KEPT)
        if kept and rule.name == "old_generation":
            swept.stopped = f"{kept[0].subject} was not stopped: {kept[0].detail}."
        if swept.has_failed:
            unfinished = "is being removed" if self._order.state == "absent" else "was not created anew"
            swept.stopped = (
                f"{swept.stopped or ''} {self._order.key} {unfinished}; the next run goes on from here.".strip()
            )
        self._absorb(swept)
        return bool(swept.findings)

    def _sweep(self, rules: Sequence[Rule], *, check_mode: bool) -> Plan:
        cluster = Cluster(
            self._server.transport, self._settings, rules, self._deadline, self._policy.concurrency, all_owners=False
        )
        return converge(cluster, rules, self._policy, self._deadline, check_mode=check_mode)

    def _absorb(self, part: Plan) -> None:
        self._plan.include(part)
        if part.has_failed:
            raise _Halted

    def _is_gone(self, uid: str) -> bool:
        old = self._server.daemonset(uid)
        held = f", held by the finalizer {some(finalizers(old))}" if old and finalizers(old) else ""
        self._await(f"The old {self._order.key} is still there{held}. Nothing was created.")
        return old is None

    def _create(self, definition: Json, expected: Json) -> Json:
        self._await(f"{self._order.key} may not have been created; the next run does that.")
        return self._server.create(definition, expected)

    def _is_ready(self, uid: str) -> bool:
        current = self._current(uid)
        desired = desired_nodes(current)
        ready = 0 if desired is None else ready_nodes(current)
        self._about.update(desired=desired or 0, ready=ready)
        if desired is not None and desired - ready <= self._order.tolerated(desired):
            return self._accept(desired)
        why = explain(self._server, current, pod_states(self._server, current))
        self._await(f"{self._order.key} is ready on {ready} of {desired or 0} nodes: {why}.")
        return False

    def _validate(self, definition: Json, expected: Json) -> None:
        # Heartbeats have whole seconds, so the old pods' last one must not share a second with the new DaemonSet.
        self._deadline.sleep(1)
        self._validation.note_earlier_reports()
        uid = self._about["uid"] = self._create(definition, expected)["metadata"]["uid"]
        grace = max(self._order.grace_period, expected["spec"]["template"]["spec"]["terminationGracePeriodSeconds"])
        left = self._deadline.remaining
        window = min(self._order.results_timeout or math.inf, left - min(grace + _REMOVAL_MARGIN, left / 2))
        try:
            with self._deadline.shortened_to(window):
                self._deadline.poll(lambda: self._has_all_results(uid))
            problem = self._validation.problem("")
        except TimedOut:
            uncovered = self._about.get("desired", 1) > len(self._validation.verdicts)
            problem = self._validation.problem(self._waiting_for) or (self._waiting_for if uncovered else None)
        except Interrupted:
            raise
        except NoleakError as error:
            problem = str(error)
        if self._about.get("desired") == 0 and "silent" in self._order.fail_on:
            problem = problem or f"{self._order.key} matches no node, so nothing was validated; check its nodeSelector."
        self._plan.warnings += self._validation.about_lost_nodes()
        self._plan.stopped = problem
        self._remove(uid, check_mode=False)
        if self._order.mark_silent_unknown:
            self._validation.mark_silent_unknown()

    def _has_all_results(self, uid: str) -> bool:
        current = self._current(uid)
        desired, states = desired_nodes(current), pod_states(self._server, current)
        have_reported = self._validation.collect(current, states)
        if desired is not None:
            self._about["desired"] = desired
            if have_reported and len(self._validation.verdicts) >= desired:
                return self._accept(desired)
        all_started = desired is not None and len(states) >= desired and not any(states.values())
        why = "its pods run, so see their logs" if all_started else explain(self._server, current, states)
        self._await(f"{self._order.key} has results outstanding: {why}.")
        return False

    def _accept(self, desired: int) -> bool:
        if not desired:
            self._plan.warnings.append(f"{self._order.key} matches no node; check its nodeSelector and tolerations.")
        return True

    def _current(self, uid: str) -> Json:
        current = self._server.daemonset(uid)
        if current is None or is_terminating(current):
            raise NoleakError(f"Something else deleted {self._order.key} meanwhile; see whether two runs overlap.")
        return current

    def _await(self, situation: str) -> None:
        self._waiting_for = situation
        announce(situation)

    def _headline(self) -> str:
        action, reason = self._about["action"], self._about.get("reason")
        if action == "none":
            return f"drop the saved definition of {self._order.key}"
        return f"{action} {self._order.key}" + (f", as {reason}" if reason else "")
