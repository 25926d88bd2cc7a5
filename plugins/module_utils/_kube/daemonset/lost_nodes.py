"""The lost nodes that a redeploy has met, and whether max_unready allows that many."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from ..._core.text import counted, some
from ..model.resources import Pod, WholeResource
from ..model.settings import about_unknown_fenced_nodes
from .node_health import NodeHealth
from .order import Order


class LostNodes:
    def __init__(self, health: NodeHealth, order: Order, fenced: Collection[str]):
        self.health = health
        self._order = order
        self._fenced = fenced
        self._nodes_of_pods: set[str] = set()
        # Those that count against max_unready.
        self.counted: set[str] = set()
        # Nodes that have left the cluster get no new pod, so they are only named.
        self._removed: set[str] = set()
        # How many nodes the DaemonSet has, lost ones included; 0 while nothing shows it.
        self._fleet = 0

    @property
    def names(self) -> list[str]:
        return sorted(self.counted | self._removed)

    def strands(self, pod: Pod) -> bool:
        """Whether the deletion of `pod` cannot finish. If so, its node is noted."""
        self._nodes_of_pods.add(pod.node)
        # The server removes a finished pod by itself, and a pod on a fenced node is forced.
        if pod.node in self._fenced or (pod.ended_as and not pod.terminating):
            return False
        if self.health.is_lost(pod.node):
            self.counted.add(pod.node)
        elif self.health.was_removed(pod.node):
            self._removed.add(pod.node)
        else:
            return False
        return True

    def note_old(self, daemonset: WholeResource | None, old_pods: Collection[Pod]) -> None:
        """Take the size of the fleet from what is about to be removed."""
        nodes = {pod.node for pod in old_pods if pod.node}
        if daemonset:
            status, uid = daemonset.body.get("status") or {}, daemonset.uid
            own = {pod.node for pod in old_pods if any(reference.uid == uid for reference in pod.references)}
            # A pod on a node whose taints it no longer tolerates counts as misscheduled.
            known = status.get("desiredNumberScheduled", 0) + status.get("numberMisscheduled", 0)
            self.note_fleet(max(known + len(self.counted - own), len(nodes | self.counted)))
        elif not all(pod.terminating for pod in old_pods):
            self.note_fleet(len(nodes | self.counted))

    def note_new(self, nodes: Iterable[str]) -> None:
        """Note the lost ones among the nodes of the new DaemonSet."""
        wanted = set(nodes)
        # A validator's pod on a fenced node is force-deleted, so that node matters only if silence fails the task.
        is_silence_allowed = self._order.state == "validated" and "silent" not in self._order.fail_on
        self.counted.update(filter(self.health.is_lost, wanted.difference(self._fenced if is_silence_allowed else ())))
        if wanted:
            self.note_fleet(len(wanted | self.counted))

    def note_fleet(self, size: int) -> None:
        self._fleet = max(self._fleet, size)

    def excess(self) -> str | None:
        """What is wrong, if there are more than max_unready allows."""
        # If the number of nodes is unknown, no pod is running, so any percentage above 0 allows the lost ones.
        if len(self.counted) <= self._order.tolerated(self._fleet or 100 * len(self.counted)):
            return None
        # A DaemonSet that tolerates every taint gets a pod even on a fenced node.
        are_fenced = self.counted.issubset(self._fenced)
        last_way = "delete their Node objects" if are_fenced else "add those that are powered off to fenced_nodes"
        return (
            f"{self._order.key} has {counted(len(self.counted), 'lost node')}, NotReady or not answering "
            f"({some(sorted(self.counted), 10)}), and max_unready is {self._order.max_unready}. Raise max_unready, "
            f"bring the nodes back, or {last_way}."
        )

    def warnings(self) -> list[str]:
        unheard_of = sorted(filter(self.health.was_removed, set(self._fenced) - self._nodes_of_pods))
        warnings = [about_unknown_fenced_nodes(unheard_of)] if unheard_of else []
        if self.names:
            warnings.append(
                f"{self._order.key} does not wait for {counted(len(self.names), 'lost node')}: {some(self.names, 10)}. "
                "Its old pods may run there until the node is back or fenced."
            )
        return warnings
