"""What a run removes, as far as later findings of the same run rest on it."""

from __future__ import annotations

from typing import NamedTuple

from .ending import Ending
from .member import Member
from .resources import Key


class ReleasedLeader(NamedTuple):
    """Once a leader is deleted, nothing in the cluster shows that its gang had one."""

    gang_id: str
    member: Member
    by_name: bool
    ending: Ending
    # The UID of the object whose deletion takes it.
    goes_with: str


class Released(NamedTuple):
    # Only in a foreseen snapshot: the objects that it takes for gone.
    keys: frozenset[Key] = frozenset()
    leaders: tuple[ReleasedLeader, ...] = ()
