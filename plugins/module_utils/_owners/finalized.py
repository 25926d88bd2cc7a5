"""Decides which marks name the owner that is being finalized, which has declared its own end."""

from __future__ import annotations

from collections.abc import Sequence

from .._core.errors import ActionFailed
from .._core.text import printable, some
from .jenkins import Jenkins
from .reference import Owner, controller_of, controller_of_caller, same_but_for_controller
from .status import ALIVE, ENDED, UNKNOWN, OwnerStatus


class Finalized:
    def __init__(self, owner: Owner, jenkins: Jenkins | None):
        self._owner = owner
        self._jenkins = jenkins
        self.controller = controller_of_caller(owner)
        # The controllers named by marks with this job and number, in all looks so far.
        self._controllers_seen: set[str] = set()

    def statuses(self, owners: Sequence[Owner]) -> dict[Owner, OwnerStatus]:
        same_builds = [owner for owner in owners if same_but_for_controller(owner, self._owner)]
        self._controllers_seen.update(filter(None, map(controller_of, same_builds)))
        return {**dict.fromkeys(owners, OwnerStatus(ALIVE)), **{owner: self._status(owner) for owner in same_builds}}

    def _status(self, marked: Owner) -> OwnerStatus:
        controller = controller_of(marked)
        try:
            is_meant = controller is None or self._is_own(controller)
        except ActionFailed as failure:
            return OwnerStatus(UNKNOWN, str(failure))
        return OwnerStatus(ENDED, f"{printable(marked)} was finalized", age=0) if is_meant else OwnerStatus(ALIVE)

    def _is_own(self, controller: str) -> bool:
        if self.controller == controller:
            return True
        if self.controller:
            # One controller can have two addresses.
            return self._jenkins is not None and all(map(self._jenkins.has_url, (self.controller, controller)))
        if len(self._controllers_seen) > 1:
            names = some(printable(each, 100) for each in sorted(self._controllers_seen))
            raise ActionFailed(f"{names} each have a build of this name; add @ and the controller's URL to owner")
        return self._jenkins is None or self._jenkins.has_url(controller)
