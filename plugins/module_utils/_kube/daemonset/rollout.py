"""Waits for a new DaemonSet: until it is ready or, for a validator, until its nodes have reported."""

from __future__ import annotations

import math

from ..._core.errors import Interrupted, NoleakError, TimedOut
from ..model.resources import WholeResource
from .lost_nodes import LostNodes
from .order import Order
from .readiness import desired_nodes, explain, pod_states, ready_nodes
from .report import Report
from .server import Server
from .validation import Validation

# Beyond the pods' grace period, what the final removal of a validator may need.
_REMOVAL_MARGIN = 30


class Rollout:
    def __init__(self, daemonset: WholeResource, server: Server, order: Order, lost: LostNodes, report: Report):
        self._daemonset = daemonset
        self._server = server
        self._order = order
        self._lost = lost
        self._report = report

    def await_readiness(self) -> None:
        self._server.deadline.poll(self._is_ready)

    def await_results(self, validation: Validation) -> str | None:
        """Why the validation has failed, if it has. Time is left for the removal."""
        deadline, about = self._server.deadline, self._report.about
        left = deadline.remaining
        kept_back = min(self._order.grace_period_of(self._daemonset.body) + _REMOVAL_MARGIN, left / 2)
        try:
            with deadline.shortened_to(min(self._order.results_timeout or math.inf, left - kept_back)):
                deadline.poll(lambda: self._has_all_results(validation))
            problem = validation.problem("", self._lost.counted)
        except TimedOut:
            situation, uncovered = self._report.waiting_for, about.get("desired", 1) > len(validation.verdicts)
            problem = validation.problem(situation, self._lost.counted) or (situation if uncovered else None)
        except Interrupted:
            raise
        except NoleakError as error:
            problem = str(error)
        if about.get("desired") == 0 and "silent" in self._order.fail_on:
            return problem or f"{self._order.key} matches no node, so nothing was validated; check its nodeSelector."
        return problem

    def _is_ready(self) -> bool:
        current, lost = self._current(), self._lost.counted
        desired = desired_nodes(current)
        ready = 0 if desired is None else ready_nodes(current)
        self._report.about.update(desired=desired or 0, ready=ready)
        if desired is not None and not lost and desired - ready <= self._order.tolerated(desired):
            return self._accept(desired)
        states = pod_states(self._server, current)
        if desired is not None and lost:
            # The controller counts a lost node only if the pods tolerate its taints, and then gives it a pod.
            nodes = desired + len(lost - states.keys())
            self._lost.note_fleet(nodes)
            still_lost = sum(states.get(name, "no pod") is not None for name in lost)
            # Too many lost nodes fail the task, but only when the others are served.
            if nodes - ready <= max(self._order.tolerated(nodes), still_lost):
                return self._accept(nodes)
        why = explain(self._server, current, states)
        self._report.wait_for(f"{self._order.key} is ready on {ready} of {desired or 0} nodes: {why}.")
        return False

    def _has_all_results(self, validation: Validation) -> bool:
        current = self._current()
        desired, states = desired_nodes(current), pod_states(self._server, current)
        silent = validation.collect(current, states)
        self._lost.health.refresh()
        if desired is not None:
            self._report.about["desired"] = desired
            # A node that is lost may be rebooting, so it is awaited unless the task can succeed without it.
            can_spare = len(silent) <= self._order.tolerated(len(validation.verdicts))
            has_all = not silent or (can_spare and all(map(self._lost.health.is_lost, silent)))
            if has_all and len(validation.verdicts) >= desired:
                self._lost.note_new(validation.verdicts)
                return self._accept(desired)
        all_started = desired is not None and len(states) >= desired and not any(states.values())
        why = "its pods run, so see their logs" if all_started else explain(self._server, current, states)
        self._report.wait_for(f"{self._order.key} has results outstanding: {why}.")
        return False

    def _accept(self, nodes: int) -> bool:
        if not nodes:
            self._report.plan.warnings.append(
                f"{self._order.key} matches no node; check its nodeSelector and tolerations."
            )
        return True

    def _current(self) -> WholeResource:
        current = self._server.daemonset(self._daemonset.uid)
        if current is None or current.terminating:
            raise NoleakError(f"Something else deleted {self._order.key} meanwhile; see whether two runs overlap.")
        return current
