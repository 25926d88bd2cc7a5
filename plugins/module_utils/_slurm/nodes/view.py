"""A snapshot of nodes, with the answers that the guards and the executor need from it."""

from __future__ import annotations

from functools import cached_property
from itertools import chain

from ..._clouds.source import Instance
from ..._core.finding import Holding, Place
from ..._core.notice import Notice
from ..._core.site import InPartition, Sites
from ..._core.system import EarlierRequest, Fleet, Protection
from ..archive import Original
from .finding import Finding
from .snapshot import Snapshot

# Reads on which only the way back to service rests.
PARTITION_TIMEOUTS, RESUME_COUNTS = "the timeouts of partitions", "the count of resumes"


class NodesView(Snapshot):
    def fleet(self) -> Fleet:
        live = [node for node in self.nodes.values() if node.is_cloud and not node.is_off]
        # A list may name any number of machines that only share the cluster's project. They must not loosen the cap.
        own = [each for each in self.instances or () if not (each.name and each.is_head_node)]
        return Fleet("instances", max(len(own), len(live)), sum(node.gpus for node in live))

    def all_holdings(self) -> list[Holding]:
        """On Slurm only jobs hold GPUs, and the sweep of jobs counts those."""
        return []

    def place_of(self, finding: Finding) -> Place:
        return Place(nodes=finding.depends_on)

    def originals_of(self, finding: Finding) -> list[Original]:
        instances = [self._instances_by_id[finding.subject.id]] if finding.subject.kind == "Instance" else []
        return [
            *(Original("Instance", [each.id], each) for each in instances),
            *(Original("Node", [name], self.nodes[name]) for name in finding.depends_on if name in self.nodes),
        ]

    @cached_property
    def _instances_by_id(self) -> dict[str, Instance]:
        return {each.id: each for each in self.instances or ()}

    def sites_of(self, finding: Finding) -> Sites:
        """An instance that no node accounts for may have been started for any partition."""
        partitions = [each for name in finding.depends_on for each in self.nodes[name].partitions or ("",)]
        return Sites(frozenset(InPartition(each, "") for each in partitions or (None,)))

    def in_scope(self, finding: Finding) -> bool:
        """The rules have already applied `nodes` and `partitions`."""
        return True

    def protection(self, finding: Finding) -> Protection | None:
        keep_marks = (self.keep_mark_of(self.nodes[name]) for name in finding.depends_on)
        others = finding.action.protections(self, finding) if finding.action else ()
        return next(filter(None, chain(keep_marks, others)), None)

    def failed_read(self, finding: Finding) -> str | None:
        if self.hides_nodes and finding.subject.kind == "Node" and finding.subject.name not in self.nodes:
            return "Slurm now hides it, so it cannot be read back"
        needs_only_nodes = finding.action and not finding.action.needs_instances and self.settings.state == "clean"
        # Without one of these, a rule that needs it finds nothing or is blocked by its action's protections.
        failed = [each for each in self.unknown if each.what not in (PARTITION_TIMEOUTS, RESUME_COUNTS)]
        if failed and not (needs_only_nodes and self.nodes):
            return f"could not read {failed[0].what}: {failed[0].error}"
        return None

    def is_under_way(self, finding: Finding) -> bool:
        return finding.action is not None and finding.action.is_under_way(finding.subject.name, self)

    def earlier_request(self, finding: Finding) -> EarlierRequest | None:
        return finding.action.earlier_request(finding.subject.name, self) if finding.action else None

    def takes_notice(self, finding: Finding) -> bool:
        """No rule stops a job by way of its node."""
        return False

    def notice_of(self, finding: Finding) -> Notice | None:
        return None

    def promised_until(self, finding: Finding) -> float:
        return 0
