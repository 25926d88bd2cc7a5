"""A Slurm cluster's nodes and instances at one moment. Nothing here does I/O."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..._core.errors import InputError
from ..._core.finding import Subject, Unknown
from ..._core.system import Fleet, Protection
from ..hostlist import expand
from ..marks import kept_by
from ..records import Job, Node
from .actions import PowerDown, ResetAddress, Terminate
from .addresses import aliases_of, as_ip_address, normalized
from .finding import Finding
from .instances import Instance
from .protections import protections
from .settings import Settings


def node_subject(node: Node) -> Subject:
    # On some clouds an instance's id is its node's name, and findings are told apart by id.
    return Subject("Node", next(iter(node.partitions), ""), node.name, f"node/{node.name}")


def names_of(node: Node) -> frozenset[str]:
    """All that could tie the node to an instance."""
    return aliases_of(node.address, node.hostname, node.instance_id, node.name)


@dataclass
class Snapshot:
    settings: Settings
    now: float
    config: Mapping[str, str] = field(default_factory=dict)
    nodes: Mapping[str, Node] = field(default_factory=dict)
    # On the monotonic clock. The reads that follow it can be slow.
    nodes_read_at: float = 0.0
    # As at the task's first look, before a reset cut the tie between a node and its instance.
    earlier_nodes: Mapping[str, Node] = field(default_factory=dict)
    # Each of the next three is None where it was not needed or could not be read.
    jobs: Sequence[Job] | None = None
    instances: Sequence[Instance] | None = None
    backed_elsewhere: set[str] | None = None
    listing_failed: bool = False
    cannot_terminate: str | None = None
    # The nodes that have changed since the cloud was asked, so that its answer is not about them as they are.
    changed_since_listing: frozenset[str] = frozenset()
    controllers: frozenset[str] = frozenset()
    head_nodes: frozenset[str] = frozenset()
    # The addresses behind the names of `known_by_name`.
    resolved: Mapping[str, frozenset[str]] = field(default_factory=dict)
    hides_nodes: bool = False
    unknown: list[Unknown] = field(default_factory=list)

    @cached_property
    def nodes_in_scope(self) -> list[Node]:
        return [node for node in self.nodes.values() if self.settings.includes(node)]

    def jobs_on(self, node: Node) -> list[Job]:
        return self._jobs_by_node.get(node.name, [])

    def is_busy(self, node: Node) -> bool:
        """A node with a suspended job shows as idle."""
        says_busy = not node.state.isdisjoint(("ALLOCATED", "MIXED", "COMPLETING"))
        return says_busy or self.jobs is None or bool(self.jobs_on(node))

    def shows_life(self, node: Node) -> bool:
        """Whether it has a machine, whatever the cloud lists."""
        return not node.is_silent or self.is_busy(node)

    def is_within_boot_time(self, since: float | None) -> bool:
        return since is None or self.now - since < self.settings.boot_time

    def boots_while_down(self, node: Node) -> bool:
        """Timed from its instance where that is listed, since Slurm keeps a reason's time when it is set again."""
        was_seen_powering_down = "POWERED_DOWN" not in self.earlier_nodes.get(node.name, node).state
        if not node.may_boot_while_down or (was_seen_powering_down and not node.is_being_replaced):
            return False
        launches = [each.launched for each in self._instances_by_alias.get(normalized(node.address), ())]
        return any(map(self.is_within_boot_time, launches or [node.reason_since]))

    @cached_property
    def booting(self) -> list[Node]:
        """The nodes that may be about to claim an instance. One that still has an old address may be given another."""
        cloud = (node for node in self.nodes.values() if node.is_cloud)
        return [node for node in cloud if node.is_booting or node.is_being_replaced or self.boots_while_down(node)]

    def instances_of(self, node: Node) -> list[Instance]:
        names = names_of(node) | self.resolved.get(node.address, frozenset())
        return list({each.id: each for name in names for each in self._instances_by_alias.get(name, ())}.values())

    @cached_property
    def nodes_that_left(self) -> dict[str, list[Node]]:
        """For each unused instance that has any, the nodes that are off and point or pointed to it."""
        index = defaultdict(list)
        for node in self.nodes.values() if self.unused_instances else ():
            if node.is_off:
                tied = (*self.instances_of(node), *self.instances_of(self.earlier_nodes.get(node.name, node)))
                for each in {instance.id for instance in tied} & self.unused_instances.keys():
                    index[each].append(node)
        return dict(index)

    @cached_property
    def unused_instances(self) -> dict[str, Instance]:
        """The running instances that no live node uses, in any partition. Head nodes are never among them."""
        live = [node for node in self.nodes.values() if not node.is_off] if self.instances else []
        spared = self.head_nodes | {each.id for node in live for each in self.instances_of(node)}
        return {each.id: each for each in self.instances or () if each.is_running and each.id not in spared}

    @cached_property
    def without_instance(self) -> list[Node]:
        """The cloud nodes that are on, or about to be, and match no instance."""
        cloud = (
            node for node in self.nodes.values() if node.is_cloud and not node.is_off and "FUTURE" not in node.state
        )
        return [node for node in cloud if not self.instances_of(node)] if self.instances is not None else []

    @cached_property
    def unidentified(self) -> list[Node]:
        """Live nodes whose address says nothing of their machine, so that any instance could be theirs.

        It is a name, or it is where the node's registration came from: a gateway that others share, or the controller.
        """
        sharing = Counter(normalized(node.address) for node in self.nodes.values() if not node.is_off)
        return [
            node
            for node in self.without_instance
            if not node.is_booting
            and not node.instance_id
            and (
                not as_ip_address(address := normalized(node.address))
                or sharing[address] > 1
                or address in self.controllers
            )
        ]

    @property
    def fixed_without_instance(self) -> list[Node]:
        """The nodes that are always on and match no instance. Most are on premises, but they may be instances too."""
        fixed = (node for node in self.nodes.values() if not node.is_cloud and "FUTURE" not in node.state)
        return [node for node in fixed if not self.instances_of(node)]

    @property
    def known_by_name(self) -> list[Node]:
        """Those of `fixed_without_instance` that have no IP address in Slurm."""
        return [node for node in self.fixed_without_instance if not as_ip_address(node.address)]

    @cached_property
    def possible_users(self) -> list[Node]:
        """The live nodes whose machine cannot be told, so that an instance that seems unused could be it."""
        # If nodes work and no live one matches any instance, the list is of another cluster, or by other addresses.
        some_match = any(self.instances_of(node) for node in self.nodes.values() if node.is_cloud and not node.is_off)
        unmatched = [] if some_match else [node for node in self.without_instance if not node.is_booting]
        return [
            *self.unidentified,
            *(node for node in self.known_by_name if not self.resolved.get(node.address)),
            *(node for node in unmatched if self.is_busy(node) or self.is_backed_elsewhere(node)),
            # Where a job runs on an unknown machine, a protection goes further and fails the task.
            *(() if self.working_on_unknown_machines else self._on_unknown_machines),
        ]

    @cached_property
    def possible_owners_of_orphans(self) -> list[Node]:
        """More nodes that could be on an instance to which no node points, not even one that is off."""
        # On-premises nodes never match, so they count only while nothing shows that the list uses Slurm's addresses.
        working = [] if self._a_live_node_matches else filter(self.is_busy, self.fixed_without_instance)
        powered_up = self.without_instance if self.list_fits_no_node else []
        with_machine = (node for node in self.nodes.values() if node.has_address or not node.is_off)
        kept = (node for node in with_machine if self.keep_mark_of(node) and not self.instances_of(node))
        return [
            *working,
            *(node for node in powered_up if not node.is_booting),
            *(node for node in kept if not self.is_backed_elsewhere(node)),
        ]

    @cached_property
    def list_fits_no_node(self) -> bool:
        """Instances run and no node matches any, so the list may use other addresses than Slurm does."""
        return bool(self.unused_instances) and not self._a_live_node_matches and not self.nodes_that_left

    def keep_mark_of(self, node: Node) -> Protection | None:
        return kept_by(f"{node.comment} {node.reason}", f"node {node.name}", self.now)

    @cached_property
    def _a_live_node_matches(self) -> bool:
        # A head node is often listed apart from the others, so its match says nothing about them.
        live = (node for node in self.nodes.values() if not node.is_off)
        return any(each.id not in self.head_nodes for node in live for each in self.instances_of(node))

    @cached_property
    def working_on_unknown_machines(self) -> list[Node]:
        return [node for node in self._on_unknown_machines if self.is_busy(node) and not node.is_silent]

    def is_backed_elsewhere(self, node: Node) -> bool:
        return not names_of(node).isdisjoint(self.backed_elsewhere or ())

    def fleet(self) -> Fleet:
        live = [node for node in self.nodes.values() if node.is_cloud and not node.is_off]
        return Fleet("instances", max(len(self.instances or ()), len(live)), sum(node.gpus for node in live))

    def in_scope(self, finding: Finding) -> bool:
        return True

    def protection(self, finding: Finding) -> Protection | None:
        return next(filter(None, protections(self, finding)), None)

    def failed_read(self, finding: Finding) -> str | None:
        if self.hides_nodes and finding.subject.kind == "Node" and finding.subject.name not in self.nodes:
            return "Slurm now hides it, so it cannot be read back"
        needs_only_nodes = isinstance(finding.action, ResetAddress) and self.settings.state == "clean"
        if self.unknown and not (needs_only_nodes and self.nodes):
            return f"could not read {self.unknown[0].what}: {self.unknown[0].error}"
        return None

    def is_under_way(self, finding: Finding) -> bool:
        if isinstance(finding.action, Terminate):
            # Whether it is really gone is for the read-back, which asks by id.
            return self.instances is not None and finding.subject.id not in self._instance_ids
        node = self.nodes.get(finding.subject.name)
        if node is None:
            return False
        if isinstance(finding.action, PowerDown):
            return node.is_off or is_requested(node, finding.action.mode, self.is_busy(node))
        return not node.has_address

    @cached_property
    def _on_unknown_machines(self) -> list[Node]:
        alive = (node for node in self.without_instance if not node.is_booting and self.shows_life(node))
        return [node for node in alive if not self.is_backed_elsewhere(node)]

    @cached_property
    def _instance_ids(self) -> set[str]:
        return {instance.id for instance in self.instances or ()}

    @cached_property
    def _instances_by_alias(self) -> dict[str, list[Instance]]:
        index = defaultdict(list)
        for instance in self.instances or ():
            for alias in instance.aliases:
                index[alias].append(instance)
        return index

    @cached_property
    def _jobs_by_node(self) -> dict[str, list[Job]]:
        index = defaultdict(list)
        for job in self.jobs or ():
            if job.nodes and not job.has_freed_its_nodes:
                try:
                    names = expand(job.nodes, "")
                except InputError:
                    names = list(self.nodes)
                for name in names:
                    index[name].append(job)
        return index


def is_requested(node: Node, mode: str, is_busy: bool) -> bool:
    """Whether Slurm already has a request to power the node down that is at least as strong as `mode`."""
    if "POWER_DOWN" not in node.state:
        return False
    if mode == "force":
        return node.state.isdisjoint(("ALLOCATED", "MIXED", "POWERING_UP")) and (
            not is_busy or "COMPLETING" in node.state
        )
    return mode == "normal" or "DRAIN" in node.state
