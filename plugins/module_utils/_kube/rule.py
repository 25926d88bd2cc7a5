"""The types in which a Kubernetes rule is written."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from .._core import finding, policy
from .actions import Change
from .model.snapshot import Snapshot
from .model.store import Read

Target = finding.Target[Change]
Finding = finding.Finding[Change, Read]


class Need(NamedTuple):
    """Something that a rule wants read. The owners of what is found are read too."""

    read: Read
    # It only improves a report, so a missing right is no failure.
    if_allowed: bool = False
    # The option in which the operator named it. A kind or namespace that does not exist is then a mistake.
    named_in: str = ""


@dataclass(frozen=True)
class Rule(policy.Rule[Snapshot]):
    find: Callable[[Snapshot], Iterable[Finding]]
    # What the observer must read for this rule, besides the unfinished pods and their owners.
    needs: Callable[[Snapshot], Iterable[Need]] = lambda cluster: ()
    # What only those owners can name. It is read if the role allows, and its own owners are not.
    needs_after_owners: Callable[[Snapshot], Iterable[Read]] = lambda cluster: ()

    def findings_in(self, snapshot: Snapshot) -> list[Finding]:
        """Found only once, although the observer asks before the planner does."""
        return snapshot.derived(self._find_all)

    def _find_all(self, cluster: Snapshot) -> list[Finding]:
        return list(self.find(cluster))
