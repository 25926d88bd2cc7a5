"""YuniKorn's placeholder pods, which reserve room for an application's real pods."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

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


def placeholder_left(cluster: Snapshot) -> Iterator[Finding]:
    """No real pod of the application is unfinished, no owner is alive, and the placeholder's timeout has passed."""
    placeholders = [pod for pod in cluster.active_pods if pod.is_placeholder]
    real_pods: dict[str, list[Pod]] = defaultdict(list)
    for pod in cluster.store.all(POD) if placeholders else ():
        if isinstance(pod, Pod) and not pod.is_placeholder:
            for app in _applications(pod):
                real_pods[app].append(pod)

    for pod in placeholders:
        apps = _applications(pod)
        real = [each for app in apps for each in real_pods[app]]
        owners = cluster.lineage.ending_of_owners(pod)
        may_have_live_owner = cluster.lineage.has_owners(pod) and (not owners or owners.doubt)
        if not apps or not all(each.ended_as for each in real) or may_have_live_owner:
            continue
        timed_out = None if pod.created is None else pod.created + _timeout([pod, *real])
        if timed_out is not None and timed_out <= cluster.now:
            text = f"YuniKorn application {quoted(apps[0])} has no unfinished pod, and its timeout has passed"
            since = latest(timed_out, *(each.ended_at for each in real))
            evidence = Evidence(text, since, on_absence=not real, owner=apps[0])
            yield Leak(deleting(cluster, pod), evidence, depends_on=(Search(*POD, pod.key.namespace),))


def _applications(pod: Pod) -> list[str]:
    labels = (pod.labels.get(name) for name in (YUNIKORN_APP, "applicationId", "spark-app-selector"))
    return list(dict.fromkeys(filter(None, (*labels, pod.annotations.get(YUNIKORN_APP)))))


def _timeout(pods: list[Pod]) -> int:
    matches = (_TIMEOUT.search(pod.annotations.get(YUNIKORN_PARAMETERS, "")) for pod in pods)
    return max((int(match[1]) for match in matches if match), default=0) or _DEFAULT_TIMEOUT
