"""A Slurm cluster's nodes and instances at one moment. Nothing here does I/O."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..._clouds.addresses import aliases_of, as_ip_address, normalized
from ..._clouds.source import Instance
from ..._core.finding import Subject, Unknown
from ..._core.system import Protection
from ..hostlist import names_in
from ..marks import kept_by
from ..model import Job, Node
from .settings import Settings


def node_subject(node: Node, aspect: str = "") -> Subject:
    """A subject has at most one finding. Faults that must not hide each other each have an `aspect`."""
    # On some clouds an instance's id is its node's name, and findings are told apart by id.
    return Subject(
        "Node", next(iter(node.partitions), ""), node.name, "/".join(filter(None, ("node", node.name, aspect)))
    )


def machine_of(node: Node) -> tuple[str, ...]:
    """A cloud node keeps its name from one machine to the next."""
    return node.address, node.hostname, node.instance_id


def names_of(node: Node) -> frozenset[str]:
    """Every address, name and id by which the node could match an instance."""
    return aliases_of(node.address, node.hostname, node.instance_id, node.name)


@dataclass
class Snapshot:
    settings: Settings
    now: float
    config: Mapping[str, str] = field(default_factory=dict)
    nodes: Mapping[str, Node] = field(default_factory=dict)
    # On the monotonic clock. The reads that follow it can be slow.
    nodes_read_at: float = 0.0
    # The nodes at the task's first look. After a reset, only these show which instance a node had.
    earlier_nodes: Mapping[str, Node] = field(default_factory=dict)
    # `jobs`, `instances` and `backed_elsewhere` are None where it was not needed or could not be read.
    jobs: Sequence[Job] | None = None
    instances: Sequence[Instance] | None = None
    # The addresses of unmatched nodes that an instance outside this cluster's list has.
    backed_elsewhere: set[str] | None = None
    listing_failed: bool = False
    # The nodes that have changed since the cloud was asked. Its answer may be out of date for them.
    changed_since_listing: frozenset[str] = frozenset()
    controllers: frozenset[str] = frozenset()
    head_nodes: frozenset[str] = frozenset()
    # The addresses behind the names of `known_by_name`.
    resolved: Mapping[str, frozenset[str]] = field(default_factory=dict)
    hides_nodes: bool = False
    unknown: list[Unknown] = field(default_factory=list)
    # The timeouts of each partition. They are read only while a node is powering up or down. None if that failed.
    power_settings: Mapping[str, Mapping[str, str]] | None = field(default_factory=dict)
    # When earlier tasks resumed each node, within the last day.
    resumes: Mapping[str, Sequence[float]] = field(default_factory=dict)
    # The names of nodes that are powering down which any instance has, of this cluster or not. None if not known.
    names_in_use: set[str] | None = None
    # The instances that the plan terminates before it comes to this snapshot's findings.
    foreseen_gone: frozenset[str] = frozenset()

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
        """It responds or runs a job, so it has a machine even if the cloud lists none."""
        return not node.is_silent or self.is_busy(node)

    def is_within_boot_time(self, since: float | None) -> bool:
        return since is None or self.now - since < self.settings.boot_time

    def boots_while_down(self, node: Node) -> bool:
        """Timed from its instance's launch if that is known: Slurm keeps the old time when a reason is set again."""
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
    def former_nodes(self) -> dict[str, list[Node]]:
        """For each unused instance that has any, the nodes that are off and point or pointed to it."""
        index = defaultdict(list)
        for node in self.nodes.values() if self.unused_instances else ():
            if node.is_off:
                tied = (*self.instances_of(node), *self.instances_of(self.earlier_nodes.get(node.name, node)))
                for each in {instance.id for instance in tied} & self.unused_instances.keys():
                    index[each].append(node)
        return dict(index)

    def instances_left_by(self, node: Node) -> list[str]:
        """The ids of the unused instances that a node which is off points or pointed to."""
        return self._instances_left.get(node.name, [])

    @cached_property
    def _instances_left(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for instance_id, nodes in self.former_nodes.items():
            for node in nodes:
                index[node.name].append(instance_id)
        return index

    def is_used_by_another(self, instance: Instance, node: Node) -> bool:
        return any(name != node.name for name in self._live_users.get(instance.id, ()))

    @cached_property
    def _live_users(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for node in self.nodes.values():
            for instance in () if node.is_off else self.instances_of(node):
                index[instance.id].append(node.name)
        return index

    def present_and_past_names(self, node: Node) -> frozenset[str]:
        return names_of(node) | names_of(self.earlier_nodes.get(node.name, node))

    def has_lost_its_instance(self, node: Node) -> bool:
        """For a node that is powering down: no instance can be its own. After a reset, any orphan could be."""
        if self.instances is None or self.names_in_use is None or node.name in self.changed_since_listing:
            return False
        names = self.present_and_past_names(node)
        own = {each.id: each for name in names for each in self._instances_by_alias.get(name, ())}
        going = {alias for each in own.values() if each.id in self.foreseen_gone for alias in each.aliases}
        has_machine = not self.foreseen_gone.issuperset(own) or (names & self.names_in_use) - going
        return node.is_off and not has_machine and self._all_orphans_go

    @cached_property
    def _all_orphans_go(self) -> bool:
        orphans = self.unused_instances.keys() - self.former_nodes.keys()
        return orphans | {each.id for each in self.unplaced_instances} <= self.foreseen_gone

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

        The address is a host name, a gateway that several nodes registered through, or the controller's own.
        """
        if self.is_listed_by_name:
            return []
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

    @cached_property
    def is_listed_by_name(self) -> bool:
        """Each instance is a head node or has the name of a node. So a node whose name is not listed has none."""
        if not self.instances or not all(each.name for each in self.instances):
            return False
        names = {normalized(name) for name in self.nodes}
        return all(each.name in names or each.id in self.head_nodes for each in self.instances)

    @cached_property
    def unplaced_instances(self) -> list[Instance]:
        """Those that have no address and match no node. Any node without an instance could be on one."""
        without_address = [each for each in self.instances or () if not each.has_address]
        placed = {each.id for node in self.nodes.values() if without_address for each in self.instances_of(node)}
        return [each for each in without_address if each.id not in placed and each.id not in self.head_nodes]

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
        """The live nodes whose machine is not known. Any instance that seems unused could be theirs."""
        # If no live node matches any instance, the list may be of another cluster, or use other addresses.
        some_match = any(self.instances_of(node) for node in self.nodes.values() if node.is_cloud and not node.is_off)
        unmatched = [] if some_match else [node for node in self.without_instance if not node.is_booting]
        return [
            *self.unidentified,
            *(node for node in self.known_by_name if not self.resolved.get(node.address)),
            *(node for node in unmatched if self.is_busy(node) or self.is_backed_elsewhere(node)),
            # If one of these runs a job, protections.py blocks the termination, which also fails the task.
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

    def names_of_possible_users(self, *, is_orphan: bool, has_address: bool) -> Sequence[str]:
        """The nodes that could be on an unused instance of this sort."""
        if (sort := (is_orphan, has_address)) not in self._possible_users_by_sort:
            users = [*self.possible_users, *(self.possible_owners_of_orphans if is_orphan else ())]
            if is_orphan and not has_address:
                users += [*self.without_instance, *self.fixed_without_instance]
            self._possible_users_by_sort[sort] = list(dict.fromkeys(node.name for node in users))
        return self._possible_users_by_sort[sort]

    @cached_property
    def _possible_users_by_sort(self) -> dict[tuple[bool, bool], list[str]]:
        return {}

    @cached_property
    def list_fits_no_node(self) -> bool:
        """Instances run and no node matches any, so the list may use other addresses than Slurm does."""
        return bool(self.unused_instances) and not self._a_live_node_matches and not self.former_nodes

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

    @cached_property
    def responding_unlisted(self) -> list[Node]:
        """They have machines, so the list does not show all of the cluster's."""
        return [node for node in self._on_unknown_machines if not node.is_silent]

    def is_backed_elsewhere(self, node: Node) -> bool:
        return not names_of(node).isdisjoint(self.backed_elsewhere or ())

    def is_asked_to_power_down(self, node: Node, mode: str) -> bool:
        """Whether Slurm already has a request that is at least as strong as `mode`."""
        if "POWER_DOWN" not in node.state:
            return False
        if mode == "force":
            has_no_work = not self.is_busy(node) or "COMPLETING" in node.state
            return has_no_work and node.state.isdisjoint(("ALLOCATED", "MIXED", "POWERING_UP"))
        return mode == "normal" or "DRAIN" in node.state

    def powers_down_after_its_work(self, node: Node, mode: str) -> bool:
        """Slurm has the request, and will act on it when the node's jobs or its boot have ended."""
        return mode != "force" and (self.is_busy(node) or node.is_booting) and self.is_asked_to_power_down(node, mode)

    @cached_property
    def _on_unknown_machines(self) -> list[Node]:
        alive = (node for node in self.without_instance if not node.is_booting and self.shows_life(node))
        return [node for node in alive if not self.is_backed_elsewhere(node)]

    @cached_property
    def instance_ids(self) -> set[str]:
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
                names = names_in(job.nodes)
                # A job whose nodes are not known may be on any node.
                for name in names if names and "nodes" not in job.unreadable else self.nodes:
                    index[name].append(job)
        return index
