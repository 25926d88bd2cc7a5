"""The changes that can be made to nodes and instances. Each says how it is made, guarded and read back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from ..._core.finding import Action, Finding, Unknown
from ..._core.reading import read_or_note
from ..._core.system import EarlierRequest, Protection
from ..hostlist import compress
from ..model import Node
from ..patience import time_to_begin_a_power_down
from . import protections
from .controls import Controls
from .snapshot import Snapshot


@dataclass(frozen=True)
class Change(Action, ABC):
    """Findings with equal changes share a call. `names` are those of their nodes, or the ids of their instances."""

    # The second look must list the instances again.
    needs_instances: ClassVar[bool] = True
    # Changes with a lower number are made first.
    turn: ClassVar[int] = 1

    @abstractmethod
    def batches(self, names: Sequence[str], controls: Controls) -> list[Sequence[str]]:
        """`names`, split into those that fit into one call."""

    @abstractmethod
    def make(self, names: Sequence[str], controls: Controls) -> None: ...

    @abstractmethod
    def is_under_way(self, name: str, cluster: Snapshot) -> bool:
        """Whether the change has been asked for, by this run or another."""

    @abstractmethod
    def remaining(self, names: Sequence[str], controls: Controls, look: Callable[[], Snapshot]) -> Mapping[str, str]:
        """Read back, and say what is left of each that is not done. `look` gives the nodes as they are now."""

    def earlier_request(self, name: str, cluster: Snapshot) -> EarlierRequest | None:
        return None

    def time_allowed(self, name: str, look: Callable[[], Snapshot]) -> float | None:
        """How long Slurm may take, if it has accepted the change and now carries it out by itself."""
        return None

    def has_come_back(self, finding: Finding[Action, str], look: Callable[[], Snapshot]) -> str | None:
        """Set if the change was made, and somebody has taken it back."""
        return None

    def protections(self, cluster: Snapshot, finding: Finding[Action, str]) -> Iterator[Protection | None]:
        """Besides keep marks on the finding's nodes. The first that is not None applies."""
        return protections.of_boot(cluster, finding)


@dataclass(frozen=True)
class NodeUpdate(Change):
    """A change that scontrol update makes."""

    def batches(self, names: Sequence[str], controls: Controls) -> list[Sequence[str]]:
        return [members for _unused, members in compress(names)]

    def remaining(self, names: Sequence[str], controls: Controls, look: Callable[[], Snapshot]) -> Mapping[str, str]:
        cluster = look()
        return {
            name: why
            for name in names
            if (why := self.left_of(cluster.nodes[name], cluster) if name in cluster.nodes else _why_unseen(cluster))
        }

    def left_of(self, node: Node, cluster: Snapshot) -> str | None:
        return f"it still has {node.address} ({node.hostname})" if node.has_address else None


@dataclass(frozen=True)
class ResetAddress(NodeUpdate):
    name = "reset_address"
    is_sequel = True
    # An update that did not stick is made again.
    may_escalate = True
    needs_instances = False

    def batches(self, names: Sequence[str], controls: Controls) -> list[Sequence[str]]:
        return super().batches(names, controls) if controls.takes_lists_of_addresses else [[name] for name in names]

    def make(self, names: Sequence[str], controls: Controls) -> None:
        controls.update(names, "NodeAddr={nodes}", "NodeHostName={nodes}")

    def is_under_way(self, name: str, cluster: Snapshot) -> bool:
        return name in cluster.nodes and not cluster.nodes[name].has_address

    def remaining(self, names: Sequence[str], controls: Controls, look: Callable[[], Snapshot]) -> Mapping[str, str]:
        reset = controls.nodes_without_an_address()
        in_doubt = [name for name in names if name not in reset]
        return super().remaining(in_doubt, controls, look) if in_doubt else {}


@dataclass(frozen=True)
class PowerDown(NodeUpdate):
    """Once the node is powering down, the rules go on to reset its address."""

    name = "power_down"
    may_escalate = True
    mode: str
    # It is done as soon as Slurm has the request, if the node must first finish its jobs or its boot.
    may_wait_for_work: bool = False

    def make(self, names: Sequence[str], controls: Controls) -> None:
        controls.update(names, "State=POWER_DOWN" if self.mode == "normal" else f"State=POWER_DOWN_{self.mode.upper()}")

    def is_under_way(self, name: str, cluster: Snapshot) -> bool:
        node = cluster.nodes.get(name)
        return node is not None and (is_down_enough(node, self.mode) or cluster.is_asked_to_power_down(node, self.mode))

    def earlier_request(self, name: str, cluster: Snapshot) -> EarlierRequest | None:
        node, allowed = cluster.nodes[name], self.time_allowed(name, lambda: cluster)
        # Slurm keeps no time for the request. A recent one is waited for, so that the address is reset in this run.
        if allowed is None or cluster.now - max(node.reason_since or 0, node.last_activity or 0) <= allowed:
            return None
        return EarlierRequest(self.left_of(node, cluster) or "", overdue=True)

    def time_allowed(self, name: str, look: Callable[[], Snapshot]) -> float | None:
        cluster = look()
        node = cluster.nodes.get(name)
        is_pending = node is not None and not node.is_off and cluster.is_asked_to_power_down(node, self.mode)
        return time_to_begin_a_power_down(cluster.config) if is_pending else None

    def left_of(self, node: Node, cluster: Snapshot) -> str | None:
        if is_down_enough(node, self.mode):
            return super().left_of(node, cluster)
        if self.may_wait_for_work and cluster.jobs is not None and cluster.powers_down_after_its_work(node, self.mode):
            return None
        return f"it is still {'+'.join(sorted(node.state))}; check that power saving is configured, and SuspendRate"

    def protections(self, cluster: Snapshot, finding: Finding[Action, str]) -> Iterator[Protection | None]:
        yield from protections.of_power_down(cluster, finding, self.mode)
        yield from super().protections(cluster, finding)


@dataclass(frozen=True)
class Terminate(Change):
    name = "terminate"
    # Only a node's address shows which partition its instance belongs to, so that is reset afterwards.
    turn = 0

    def batches(self, names: Sequence[str], controls: Controls) -> list[Sequence[str]]:
        size = controls.cloud.batch_size
        return [names[start : start + size] for start in range(0, len(names), size)]

    def make(self, names: Sequence[str], controls: Controls) -> None:
        controls.cloud.terminate(names)

    def is_under_way(self, name: str, cluster: Snapshot) -> bool:
        # The read-back then asks by id whether it is really gone.
        return cluster.instances is not None and name not in cluster.instance_ids

    def remaining(self, names: Sequence[str], controls: Controls, look: Callable[[], Snapshot]) -> Mapping[str, str]:
        failures: list[Unknown] = []
        left = read_or_note(failures, "the instances", "", lambda: controls.cloud.remaining(names))
        return dict.fromkeys(names, f"it could not be read back: {failures[0].error}") if left is None else left

    def protections(self, cluster: Snapshot, finding: Finding[Action, str]) -> Iterator[Protection | None]:
        yield from protections.of_termination(cluster, finding)
        yield from super().protections(cluster, finding)


def is_down_enough(node: Node, mode: str) -> bool:
    """A node that is off is powered down again only by force, and only to clear NOT_RESPONDING."""
    return node.is_off and not (mode == "force" and node.is_silent_while_off)


def _why_unseen(cluster: Snapshot) -> str | None:
    """None if the node no longer exists."""
    if cluster.hides_nodes:
        return "Slurm now hides it, so it cannot be read back"
    return f"it could not be read back: {cluster.unknown[0].error}" if cluster.unknown else None
