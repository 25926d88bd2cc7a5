"""What a redeploy has done so far, and what it is waiting for."""

from __future__ import annotations

from typing import Any

from ..._core.activity import announce
from ..._core.plan import Plan
from .order import Order


class Halted(Exception):
    """Ends a redeploy early. The reason is already in the plan."""


class Report:
    def __init__(self, order: Order):
        self.plan = Plan(warnings=list(order.warnings))
        # The `daemonset` of the result.
        self.about: dict[str, Any] = {"namespace": order.key.namespace, "name": order.key.name, "action": "none"}
        # What a timeout or a cancel would have cut short.
        self.waiting_for = ""

    def wait_for(self, situation: str) -> None:
        self.waiting_for = situation
        announce(situation)

    def add(self, stage: Plan) -> None:
        """Add a stage's findings, and halt if it has failed."""
        self.plan.include(stage)
        if stage.has_failed:
            raise Halted
