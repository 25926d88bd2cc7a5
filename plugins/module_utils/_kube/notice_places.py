"""Which object bears the notice for a change."""

from __future__ import annotations

from .._core.notice import Notice, decode
from .actions import Change
from .model.kinds import Kinds
from .model.marks import NOTICE
from .model.resources import Resource

# Work whose pods were all made this long after its notice ran out has been started again.
_NEW_START = 86400


def bearer_of(change: Change, kinds: Kinds) -> Resource:
    """A notice must not restart the work that it is about. Where it would, the oldest pod bears it."""
    pods = [pod for pod in change.pods if not pod.terminating] or change.pods
    if pods and kinds.annotations_restart_pods(change.affected.key):
        return min(pods, key=lambda pod: (pod.created or 0, pod.uid))
    return change.affected


def identity_of(change: Change, kinds: Kinds) -> str:
    """The UID of the work, and that of the bearer if it is another object."""
    return "/".join(dict.fromkeys((change.affected.uid, bearer_of(change, kinds).uid)))


def notice_on(resource: Resource) -> Notice | None:
    """Controllers and backups copy annotations, so a notice counts only on the object whose UID it has."""
    notice = decode(resource.annotations[NOTICE]) if NOTICE in resource.annotations else None
    return notice if notice and notice.identity.rpartition("/")[2] == resource.uid else None


def notice_for(change: Change, kinds: Kinds) -> Notice | None:
    """A sweep does not see a workload that has no pods, and so cannot withdraw its notice."""
    notice = notice_on(bearer_of(change, kinds))
    if notice is None or notice.identity != identity_of(change, kinds):
        return None
    started = min((pod.created or 0 for pod in change.pods), default=0)
    return notice if started < notice.due + _NEW_START else None
