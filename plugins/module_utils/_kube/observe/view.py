"""A snapshot, with the answers that the guards and the executor need from it."""

from __future__ import annotations

from functools import cached_property

from ..._core.finding import Holding, Place
from ..._core.notice import Notice
from ..._core.site import InNamespace, Sites
from ..._core.system import EarlierRequest, Fleet, Protection
from ..actions import Delete
from ..model.lingering import Lingering, in_turn, still_there
from ..model.places import place_of
from ..model.resources import Pod, Resource, namespace_key
from ..model.snapshot import Snapshot
from ..model.store import Gap, Store
from ..notice_places import notice_for, notice_on
from ..rule import Finding
from . import protections


def site_of(store: Store, namespace: str) -> InNamespace:
    found = store.get(namespace_key(namespace))
    return InNamespace(namespace, frozenset(found.labels.items()) if isinstance(found, Resource) else None)


class ClusterView(Snapshot):
    def fleet(self) -> Fleet:
        running = [pod for pod in self.pods if not pod.ended_as]
        devices = sum(sum(held.values()) for held in self.holdings(running).values())
        return Fleet("unfinished pods", len(running), devices)

    def all_holdings(self) -> list[Holding]:
        return self.usage.with_uses(self.allocations.within(self.includes))

    def place_of(self, finding: Finding) -> Place:
        resource = self._subject_of(finding)
        if resource is None:
            return Place()
        pods = (finding.action and finding.action.pods) or self.pods_going_with(resource)
        finished = self.finished_pods_going_with(resource) if isinstance(finding.action, Delete) else ()
        place = place_of(self, resource, pods or ([resource] if isinstance(resource, Pod) else []))
        return place._replace(finished_pods=sorted(pod.key.name for pod in finished))

    def _subject_of(self, finding: Finding) -> Resource | None:
        """Usually the action's target, which spares a large cluster the index."""
        target = self.store.get(finding.action.target.key) if finding.action else None
        if isinstance(target, Resource) and target.uid == finding.subject.id:
            return target
        return self._by_uid.get(finding.subject.id)

    @cached_property
    def _by_uid(self) -> dict[str, Resource]:
        return {each.uid: each for each in self.store.all()}

    def sites_of(self, finding: Finding) -> Sites:
        """A deletion takes nothing from another namespace with it."""
        namespace = finding.subject.namespace
        if namespace not in self._sites:
            self._sites[namespace] = Sites(frozenset([site_of(self.store, namespace)]))
        return self._sites[namespace]

    @cached_property
    def _sites(self) -> dict[str, Sites]:
        return {}

    def in_scope(self, finding: Finding) -> bool:
        """What belongs to no namespace is never in scope, because it can have dependents in any."""
        return bool(finding.subject.namespace) and self.includes(finding.subject.namespace)

    def protection(self, finding: Finding) -> Protection | None:
        return protections.protection(self, finding)

    def failed_read(self, finding: Finding) -> str | None:
        return protections.failed_read(self, finding)

    def is_under_way(self, finding: Finding) -> bool:
        change = finding.action
        if change is None:
            return False
        current = self.store.get(change.target.key)
        if isinstance(current, Resource):
            return current.uid != change.target.uid or change.is_requested(current)
        return current is Gap.ABSENT

    def earlier_request(self, finding: Finding) -> EarlierRequest | None:
        change = finding.action
        if change is None or not change.is_requested(change.target):
            return None
        left = [Lingering.of(self, each, each) for each in change.awaited if change.still_awaits(each, each)]
        overdue = [each for each in in_turn(left) if each.is_overdue(self.now)]
        return EarlierRequest(still_there([*overdue, *left]), bool(overdue)) if left else None

    def takes_notice(self, finding: Finding) -> bool:
        return bool(finding.target.stops)

    def notice_of(self, finding: Finding) -> Notice | None:
        return notice_for(finding.action, self.settings.kinds) if finding.action else None

    def promised_until(self, finding: Finding) -> float:
        change = finding.action
        if change is None:
            return 0
        taken = (change.affected, *self.lineage.descendants(change.affected)) if finding.target.stops else ()
        notices = (self.notice_of(finding), *(notice_on(each) for each in taken if not each.ended_as))
        return max((notice.due for notice in notices if notice), default=0)
