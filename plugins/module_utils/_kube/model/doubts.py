"""Signs that a restore or a rollback has made an owner or a mark look older than it is."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence

from .marks import RESTORED, ROLLED_BACK
from .resources import Resource


def sign_of_restore(dependent: Resource, live_line: Sequence[Resource] = ()) -> str:
    """A restore from backup gives an owner a new UID, and its dependents still name the old one.

    `live_line` is the live object that now has the owner's name, and then its ancestors.
    """
    if RESTORED in dependent.labels:
        return "it was restored from a backup, so its owner may be alive under a new UID"
    if not live_line:
        return ""
    namesake = live_line[0]
    if any(RESTORED in each.labels and (each.created or math.inf) >= (dependent.created or 0) for each in live_line):
        return f"{namesake} was restored from a backup, so it may be the same owner"
    if dependent.created is None or namesake.created is None or dependent.created >= namesake.created:
        return f"it is not older than the new {namesake}, so both may have been restored from a backup"
    return ""


def sign_of_rollback(resource: Resource, mark: str, children: Callable[[Resource], Iterable[Resource]]) -> str:
    """`kubectl rollout undo` gives a workload the marks of an old revision, also one that its owner removed."""
    if mark in resource.facts.get("marks_in_doubt", ()):
        return (
            f"a rollback may have brought back the {mark} mark on its template; "
            f"remove that, or put it on the {resource.key.kind} itself"
        )
    if resource.key[:2] != ("apps", "Deployment") or mark not in resource.annotations:
        return ""
    for revision in children(resource):
        if ROLLED_BACK in revision.annotations and revision.annotations.get(mark) == resource.annotations[mark]:
            return f"it was rolled back, which may have brought back an old {mark} mark; remove that, or delete it"
    return ""
