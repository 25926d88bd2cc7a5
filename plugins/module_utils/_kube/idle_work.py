"""The pods that have or want devices, grouped into the workloads that one stop would take."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from .._core.site import Sites
from .._idle.work import NOT_RUNNING, SHARED, Change, Part, Work, latest_change
from .._usage.reading import Holder
from .model.gpu_fractions import may_share_a_gpu
from .model.makers import SPARK_APP, runner_of
from .model.marks import GROUP_NAMES
from .model.resources import Key, Pod, Resource
from .model.snapshot import Snapshot
from .notice_places import notice_on
from .observe.view import site_of
from .switching import workload_above


class Workload(NamedTuple):
    top: Resource
    # Also those without devices, such as a Ray head or a launcher.
    pods: Sequence[Pod]
    work: Work


def workloads(cluster: Snapshot) -> dict[str, Workload]:
    """By the UID of the top."""
    groups: dict[Resource, list[Pod]] = defaultdict(list)
    for pod in cluster.active_pods:
        groups[workload_above(cluster, pod, namespaced=True)].append(pod)
    return {
        top.uid: Workload(top, pods, _as_work(cluster, top, sorted(pods, key=lambda pod: pod.key)))
        for top, pods in groups.items()
        if any(pod.accelerators or pod.claims or may_share_a_gpu(pod) for pod in pods)
    }


def _as_work(cluster: Snapshot, top: Resource, pods: Sequence[Pod]) -> Work:
    below = [pod for pod in dict.fromkeys((*pods, *cluster.pods_going_with(top))) if cluster.is_active(pod)]
    obstacles = {pod: obstacle for pod in below if (obstacle := _obstacle(cluster, pod))}
    changes = [Change(pod.running_since, f"{pod} started") for pod in below if pod.running_since]
    changes += [Change(pod.ended_at, f"{pod} ended") for pod in cluster.finished_pods_going_with(top) if pod.ended_at]
    notices = filter(None, map(notice_on, (top, *pods)))
    line = [top, *pods, *_owners(cluster, pods)]
    own = [top, *pods, *cluster.lineage.descendants(top)]
    groups = frozenset(name for each in line for name in _groups(cluster, each))
    return Work(
        top.uid,
        str(top),
        Sites(frozenset([site_of(cluster.store, top.key.namespace)])),
        tuple(part for pod in pods if pod not in obstacles and (part := _part(cluster, pod))),
        latest_change(changes),
        min((text for _reason, text in obstacles.values()), default=""),
        tuple((held, obstacles[pod][0]) for pod in pods if pod in obstacles for held in cluster.holdings([pod])),
        is_daemonset=any(reference.key.kind == "DaemonSet" for pod in pods for reference in pod.references),
        notice_given=min((notice.given for notice in notices), default=None),
        needs=groups.union(cluster.lineage.ancestor_keys(pods), *(_parents(cluster, pod) for pod in pods)),
        offers=groups.union((each.key for each in own), *(_as_a_parent(cluster, each) for each in own)),
    )


def _obstacle(cluster: Snapshot, pod: Pod) -> tuple[str, str] | None:
    """Why the pod cannot be measured: the name of the reason, and a clause."""
    if pod.terminating:
        return NOT_RUNNING, f"{pod} is being deleted"
    if pod.running_since is None:
        return NOT_RUNNING, f"{pod} is not running"
    # KAI's reservation pod is one of these. If it goes, KAI deletes the pods that share its GPU.
    if may_share_a_gpu(pod) or cluster.allocations.shares_a_claim(pod):
        return SHARED, f"{pod} shares a device with other pods"
    if not all(isinstance(cluster.store.get(claim), Resource) for claim in cluster.claims_of(pod)):
        return NOT_RUNNING, f"a claim of {pod} could not be read"
    return None


def _part(cluster: Snapshot, pod: Pod) -> Part | None:
    holdings = cluster.holdings([pod])
    holder = Holder(
        pod.uid,
        round(sum(sum(devices.values()) for devices in holdings.values())),
        pod.running_since,
        window=0,
        namespace=pod.key.namespace,
        pod=pod.key.name,
        uid=pod.uid,
        claims=pod.claims,
        nodes=(pod.node,),
        is_sharing=any(resource.endswith(".shared") for resource in pod.held),
    )
    return Part(holder, holdings) if holder.devices else None


def _owners(cluster: Snapshot, pods: Sequence[Pod]) -> Iterator[Resource]:
    owners = map(cluster.store.get, cluster.lineage.ancestor_keys(pods))
    return (owner for owner in owners if isinstance(owner, Resource))


def _groups(cluster: Snapshot, resource: Resource) -> Iterator[Hashable]:
    """The gangs, scheduling groups and Spark applications that it is in. Their members work together."""
    for mark in (cluster.settings.gang.label, *GROUP_NAMES, SPARK_APP):
        yield from ((resource.key.namespace, mark, value) for value in resource.named_in(mark))


def _parents(cluster: Snapshot, pod: Pod) -> Iterator[Hashable]:
    """What it would be released after, besides its owners."""
    yield from filter(None, [runner_of(pod)])
    for _link, where in cluster.settings.links.ties_of(pod):
        yield where if isinstance(where, Key) else (*where[:3], where.labels.text, pod.labels[where.labels.text])


def _as_a_parent(cluster: Snapshot, resource: Resource) -> Iterator[Hashable]:
    for kind, label in cluster.settings.links.shared_labels:
        if kind == resource.key[:2]:
            yield from ((*resource.key[:3], label, value) for value in resource.named_in(label))
