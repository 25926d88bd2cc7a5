"""Owner references: how a mark names the thing that some work belongs to."""

from __future__ import annotations

import re
from typing import NamedTuple

from .text import quoted

_POD = re.compile(
    r"pod:(?P<cluster>\S+)/(?P<namespace>[a-z0-9][a-z0-9-]{0,62})/(?P<name>[a-z0-9][a-z0-9.-]{0,252})/"
    r"(?P<uid>[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})"
)
_OTHER_SYSTEMS = ("heartbeat:", "jenkins:", "run:")
_LONGEST = 1024


class PodOwner(NamedTuple):
    cluster: str
    namespace: str
    name: str
    uid: str


class Unresolvable(NamedTuple):
    reason: str


def parse_owner(text: str) -> PodOwner | Unresolvable:
    """Strict on purpose: a mistyped reference names something absent, and absence is evidence."""
    reference = text.strip()
    if not reference:
        return Unresolvable("is blank")
    if len(reference) <= _LONGEST and (match := _POD.fullmatch(reference)):
        return PodOwner(match["cluster"], match["namespace"], match["name"], match["uid"].lower())
    if reference.startswith(_OTHER_SYSTEMS):
        return Unresolvable(f"{quoted(reference)} names a system that this run does not know")
    return Unresolvable(f"{quoted(reference)} is not of the form pod:CLUSTER/NAMESPACE/NAME/UID")
