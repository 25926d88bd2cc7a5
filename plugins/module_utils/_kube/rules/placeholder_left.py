"""YuniKorn's placeholder pods, which reserve room for an application's real pods."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..._core.finding import Evidence, Leak
from ..._core.text import quoted
from ..._core.times import latest
from ..model.kinds import POD
from ..model.marks import YUNIKORN_APP, YUNIKORN_PARAMETERS
from ..model.resources import Pod
from ..model.snapshot import Snapshot
from ..model.store import Search
from ..rule import Finding
from ..targets import deleting

_DEFAULT_TIMEOUT = 15 * 60
_TIMEOUT = re.compile(r"\bplaceholderTimeoutInSeconds=([0-9]{1,9})\b")


class _Application(NamedTuple):
    """What the real pods of an application say, taken together."""

    has_ended: bool
    ended_at: float | None
    timeout: int

    @classmethod
    def of(cls, pods: list[Pod]) -> _Application:
        return cls(all(pod.ended_as for pod in pods), latest(*(pod.ended_at for pod in pods)), max(map(_timeout, pods)))


def placeholder_left(cluster: Snapshot) -> Iterator[Finding]:
    """No real pod of the application is unfinished, no owner is alive, and the placeholder's timeout has passed."""
    placeholders = [pod for pod in cluster.active_pods if pod.is_placeholder]
    real_pods: dict[str, list[Pod]] = defaultdict(list)
    for pod in cluster.store.all(POD) if placeholders else ():
        if isinstance(pod, Pod) and not pod.is_placeholder:
            for app in _applications(pod):
                real_pods[app].append(pod)
    applications = {app: _Application.of(pods) for app, pods in real_pods.items()}

    for pod in placeholders:
        apps = _applications(pod)
        real = [applications[app] for app in apps if app in applications]
        owners = cluster.lineage.ending_of_owners(pod)
        may_have_live_owner = cluster.lineage.has_owners(pod) and (not owners or owners.doubt)
        if not apps or not all(each.has_ended for each in real) or may_have_live_owner:
            continue
        timeout = max([_timeout(pod), *(each.timeout for each in real)]) or _DEFAULT_TIMEOUT
        timed_out = None if pod.created is None else pod.created + timeout
        if timed_out is not None and timed_out <= cluster.now:
            text = f"YuniKorn application {quoted(apps[0])} has no unfinished pod, and its timeout has passed"
            since = latest(timed_out, *(each.ended_at for each in real))
            evidence = Evidence(text, since, on_absence=not real, owner=apps[0])
            yield Leak(deleting(cluster, pod), evidence, depends_on=(Search(*POD, pod.key.namespace),))


def _applications(pod: Pod) -> list[str]:
    labels = (pod.labels.get(name) for name in (YUNIKORN_APP, "applicationId", "spark-app-selector"))
    return list(dict.fromkeys(filter(None, (*labels, pod.annotations.get(YUNIKORN_APP)))))


def _timeout(pod: Pod) -> int:
    match = _TIMEOUT.search(pod.annotations.get(YUNIKORN_PARAMETERS, ""))
    return int(match[1]) if match else 0
