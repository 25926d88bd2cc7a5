"""The changes that can be made to nodes and instances."""

from __future__ import annotations

from dataclasses import dataclass

from ..._core.finding import Action


@dataclass(frozen=True)
class ResetAddress(Action):
    name = "reset_address"
    is_sequel = True
    # An update that did not stick is made again.
    may_escalate = True


@dataclass(frozen=True)
class PowerDown(Action):
    """Once the node is powering down, the rules go on to reset its address."""

    name = "power_down"
    may_escalate = True
    mode: str

    @property
    def state(self) -> str:
        return "POWER_DOWN" if self.mode == "normal" else f"POWER_DOWN_{self.mode.upper()}"


@dataclass(frozen=True)
class Terminate(Action):
    name = "terminate"
