"""Pods that outlive the pod that made them. Only labels tie the two, so these are suspects."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.finding import Evidence, Suspect
from ..model.doubts import sign_of_restore
from ..model.ending import Ending
from ..model.kinds import POD
from ..model.labelled import may_have_live_labelled_owner
from ..model.makers import SPARK_DRIVER_CONTAINER, Makers, runner_of, spark_drivers_in
from ..model.marks import OWNER
from ..model.resources import Key, Pod
from ..model.snapshot import Snapshot
from ..model.store import Gap, Search
from ..rule import Finding, Need
from ..targets import deleting, reporting

# A runner can be set to make its job pods in another namespace, and they do not say where the runner is.
_ALL_PODS = Search(*POD)


def spark_driver_finished(cluster: Snapshot) -> Iterator[Finding]:
    """An executor still runs although its driver has finished. An absent driver may run outside the cluster."""
    makers = cluster.derived(Makers)
    for pod in cluster.active_pods:
        if not (drivers := makers.drivers_of(pod)):
            continue
        # The rules for owners see neither a driver that only a sidecar keeps, nor its executors.
        unnoticed = {each.uid for each in drivers if not each.ended_as and not each.references}
        endings = [ending for each in drivers if (ending := _end_of(each, "its driver", SPARK_DRIVER_CONTAINER))]
        if len(endings) < len(drivers) or any(reference.uid not in unnoticed for reference in pod.references):
            continue
        if (ending := Ending.of_all(endings)).covers(pod) and not _is_claimed(cluster, pod):
            reads: tuple[Key | Search, ...] = (*(each.key for each in drivers), spark_drivers_in(pod.key.namespace))
            yield Suspect(deleting(cluster, pod), ending.as_evidence(), depends_on=reads)


def actions_runner_gone(cluster: Snapshot) -> Iterator[Finding]:
    """A job pod of GitHub Actions still runs although the runner pod that would delete it is gone or has finished."""
    for pod, key in _job_pods_without_a_live_runner(cluster):
        runner = cluster.store.get(key)
        if _may_be_elsewhere(cluster, key) and cluster.store.failure(_ALL_PODS):
            text = f"its runner {key.name} is not in its namespace, and the pods of other namespaces could not be read"
            advice = "if the runner is in none of them, delete it; for reap, grant the right to list all pods"
            yield Suspect(reporting(cluster, pod), Evidence(text, pod.created, on_absence=True), advice=advice)
        elif runner is Gap.ABSENT:
            doubt = sign_of_restore(pod)
            evidence = Evidence(f"its runner {key} does not exist", pod.created, on_absence=True, owner=str(key))
            target = reporting(cluster, pod) if doubt else deleting(cluster, pod)
            yield Suspect(target, evidence, depends_on=(pod.key, key), advice=doubt)
        elif isinstance(runner, Pod) and (ending := _end_of(runner, "its runner")) and ending.covers(pod):
            yield Suspect(deleting(cluster, pod), ending.as_evidence(), depends_on=(key,))


def needs_runners(cluster: Snapshot) -> Iterator[Need]:
    if any(_may_be_elsewhere(cluster, key) for _unused, key in _job_pods_without_a_live_runner(cluster)):
        yield Need(_ALL_PODS, if_allowed=True)


def _job_pods_without_a_live_runner(cluster: Snapshot) -> Iterator[tuple[Pod, Key]]:
    makers = cluster.derived(Makers)
    for pod in cluster.active_pods:
        key = runner_of(pod)
        if key and not (pod.references or _is_claimed(cluster, pod) or makers.live_namesake(key)):
            yield pod, key


def _may_be_elsewhere(cluster: Snapshot, runner: Key) -> bool:
    return cluster.store.get(runner) is Gap.ABSENT and runner not in cluster.released.keys


def _end_of(maker: Pod, role: str, container: str = "") -> Ending | None:
    if maker.ended_as:
        return Ending(maker.uid, f"{role} {maker} is {maker.ended_as}", maker.ended_at)
    exited = maker.finished_containers.get(container)
    return Ending(maker.uid, f"the container {container} of {role} {maker} has exited", exited) if exited else None


def _is_claimed(cluster: Snapshot, pod: Pod) -> bool:
    """Whether a mark, a link or another system says whose it is, or it is already being deleted."""
    return (
        pod.terminating
        or OWNER in pod.annotations
        or bool(cluster.settings.links.ties_of(pod))
        or may_have_live_labelled_owner(cluster.settings, cluster.store, pod)
    )
