"""Pods that hold accelerators and cannot use them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ..._core.finding import Evidence, Suspect
from ..._core.text import counted, printable
from ..actions import DeleteOnce
from ..model.gpu_fractions import is_reservation
from ..model.replacements import lease_for, lease_key, predates
from ..model.resources import Pod, Reference, Resource
from ..model.snapshot import Snapshot
from ..model.stalls import CRASH_LOOP, Stall, Trouble
from ..model.store import Gap, Unreadable
from ..rule import Finding, Need
from ..switching import switching_off, workload_above
from ..targets import deleting, reported, stopping

_NO_IMAGE = ("ImagePullBackOff", "ErrImagePull", "ErrImageNeverPull", "InvalidImageName")
# They replace a pod at no cost. A Job or a training kind counts a deleted pod as failed, and may give up.
_REPLACERS = (("apps", "ReplicaSet"), ("apps", "StatefulSet"), ("apps", "DaemonSet"), ("", "ReplicationController"))
# A controller makes its first pods within this many seconds.
_FIRST_PODS = 5
# A pod that has run steadily for this long has new trouble, whatever pod it once replaced.
_A_DAY = 24 * 3600
# The seconds that a kubelet gets to report on a new pod.
_FIRST_STATUS = 60
_WOULD_REPLACE = "its controller would replace it, so mend or stop that"
_INIT_KEEPS_DEVICES = (
    "the pod keeps the devices of an init container until it ends, so run that step as a pod of its own"
)
_STEPS_KEEP_DEVICES = "the later steps keep its devices, so give that step a Task of its own"
_USE_SIDECARS = "if they have no work left, delete it; to prevent this, make them native sidecars"


def not_starting(cluster: Snapshot) -> Iterator[Finding]:
    """A scheduled pod's containers do not start, or keep crashing."""
    for pod, stall in cluster.derived(_stalled):
        if stall.trouble is Trouble.CRASH_LOOP:
            yield from _crash_loop(cluster, pod, stall)
        elif stall.trouble is Trouble.NOT_STARTED:
            if stall.container or cluster.now - (stall.since or 0) >= _FIRST_STATUS:
                yield _not_started(cluster, pod, stall)


def needs(cluster: Snapshot) -> Iterator[Need]:
    for pod, stall in cluster.derived(_stalled):
        if stall.trouble is Trouble.CRASH_LOOP and (controller := _replacer(pod)):
            yield Need(lease_key(controller), if_allowed=True)


def containers_ended(cluster: Snapshot) -> Iterator[Finding]:
    """The containers that hold the devices have ended for good, and another container keeps the pod."""
    by_workload: dict[Resource, list[tuple[Pod, Evidence]]] = defaultdict(list)
    for pod, stall in cluster.derived(_stalled):
        # With nothing left running, the kubelet is about to end the pod.
        if stall.trouble is Trouble.ENDED and pod.has_live_containers:
            text = f"{_named(stall)} held its devices and has exited with {stall.exit_code}; others keep the pod"
            if stall.is_init:
                yield reported(cluster, pod, Evidence(text, stall.since), _INIT_KEEPS_DEVICES)
            elif any(each.key[:2] == ("tekton.dev", "TaskRun") for each in pod.references):
                yield reported(cluster, pod, Evidence(text, stall.since), _STEPS_KEEP_DEVICES)
            else:
                by_workload[workload_above(cluster, pod)].append((pod, Evidence(text, stall.since)))
    for ended in by_workload.values():
        # A stop takes them all, so it waits for the one that ended last.
        last, evidence = max(ended, key=lambda each: each[1].since or math.inf)
        stop = switching_off(cluster, last, evidence, wasted=[pod for pod, _unused in ended], advice=_USE_SIDECARS)
        if stop.action:
            yield stop
        else:
            yield from (reported(cluster, pod, own, stop.advice) for pod, own in ended)


def _stalled(cluster: Snapshot) -> list[tuple[Pod, Stall]]:
    return [
        (pod, pod.stall)
        for pod in cluster.pods
        if pod.stall
        and cluster.now < pod.stall.until
        and not pod.terminating
        and cluster.holds_devices(pod)
        and not is_reservation(pod)
    ]


def _named(stall: Stall) -> str:
    return f"{'init container' if stall.is_init else 'container'} {stall.container}"


def _not_started(cluster: Snapshot, pod: Pod, stall: Stall) -> Finding:
    events = "`kubectl describe pod` shows its events"
    if not stall.container:
        text, advice = f"the kubelet of {pod.node} has not reported on it", f"check the node {pod.node}"
    elif stall.state in ("running", "terminated"):
        text = f"it has not started, because it waits for {_named(stall)}"
        text += f" after {counted(stall.restarts, 'restart')}" if stall.restarts else ""
        advice = "read that container's log; if it needs this long, raise min_age or do its work before the pod starts"
    elif stall.state in _NO_IMAGE:
        evidence = Evidence(f"{_named(stall)} is in {stall.state}", stall.since)
        if cluster.lineage.controller(pod) is Gap.ABSENT:
            return Suspect(deleting(cluster, pod), evidence, advice="check the image's name and the pull secret")
        return reported(cluster, pod, evidence, _WOULD_REPLACE)
    elif stall.message:
        text, advice = f"{_named(stall)} is in {stall.state}: {printable(stall.message)}", f"mend that; {events}"
    else:
        text = f"{_named(stall)} is in {stall.state or 'a wait with no reason'}"
        advice = f"look for a volume that does not mount, a sandbox that fails or a slow image pull; {events}"
    return reported(cluster, pod, Evidence(text, stall.since), advice)


def _crash_loop(cluster: Snapshot, pod: Pod, stall: Stall) -> Iterator[Finding]:
    """It is reported with its likely age. It is deleted only when it has surely lasted for `min_age`."""
    state = f"is in {CRASH_LOOP}" if stall.state == CRASH_LOOP else "keeps crashing"
    text = f"{_named(stall)} {state} after {counted(stall.restarts, 'restart')}"
    if stall.exit_code is not None:
        text += f"; its last exit was {stall.exit_code} {printable(stall.exit_reason, 40)}".rstrip()
    evidence = Evidence(text, stall.since)
    finding = _deletion(cluster, pod, stall, evidence)
    still_looping = replace(reported(cluster, pod, evidence), keeps_notice_of=("not_starting",))
    if isinstance(finding, str):
        yield replace(still_looping, advice=f"read its log with `kubectl logs --previous`; {finding}")
        return
    if stall.surely_since != stall.since:
        yield replace(still_looping, advice=f"{finding.advice}, once the loop has surely lasted for min_age")
    yield replace(finding, evidence=Evidence(text, stall.surely_since, likely_since=stall.since))


def _deletion(cluster: Snapshot, pod: Pod, stall: Stall, evidence: Evidence) -> Finding | str:
    """The finding that would delete a crashing pod, or why it is not deleted."""
    advice = "read its log with `kubectl logs --previous`; reap deletes it"
    owner, controller = cluster.lineage.controller(pod), _replacer(pod)
    if stall.state == "running" or (owner is Gap.ABSENT and stall.state != CRASH_LOOP):
        return "it is not deleted while the kubelet tries it again"
    if owner is Gap.ABSENT and stall.exit_code == 0:
        return "each run may do a piece of work, so it is not deleted; if it is done, delete it"
    if owner is Gap.ABSENT:
        return Suspect(deleting(cluster, pod), evidence, advice=advice)
    if controller is None or not isinstance(owner, Resource) or owner.terminating or stall.exit_code == 0:
        return _WOULD_REPLACE
    key = lease_key(controller)
    lease, has_worked = cluster.store.get(key), stall.steady_for >= _A_DAY
    if lease is Gap.ABSENT or (isinstance(lease, Resource) and (has_worked or predates(pod, lease))):
        change = DeleteOnce(pod, cluster.pods_going_with(pod), lease=lease_for(pod, controller))
        return Suspect(stopping(cluster, change), evidence, depends_on=(key,), advice=advice)
    if isinstance(lease, Resource):
        return f"a pod of {owner} was replaced once already, so mend that, or delete {lease} to try again"
    if isinstance(lease, Unreadable) and lease.forbidden and (has_worked or _is_a_first_pod(pod, owner, cluster.now)):
        return Suspect(deleting(cluster, pod), evidence, advice=advice)
    return f"it may have been replaced once already, and {key}, which would say so, could not be read"


def _replacer(pod: Pod) -> Reference | None:
    return next((each for each in pod.references if each.controller and each.key[:2] in _REPLACERS), None)


def _is_a_first_pod(pod: Pod, controller: Resource, now: float) -> bool:
    """Whether it was made together with its controller, and a replacement would be made too late to look so."""
    if pod.created is None or controller.created is None:
        return False
    return controller.created <= pod.created <= controller.created + _FIRST_PODS < now - 1
