"""Which marks name the owner that has declared its own end."""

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
        # Of the marks that have this job and number, over all looks.
        self._controllers_seen: set[str] = set()

    def statuses(self, owners: Sequence[Owner]) -> dict[Owner, OwnerStatus]:
        namesakes = [owner for owner in owners if same_but_for_controller(owner, self._owner)]
        self._controllers_seen.update(filter(None, map(controller_of, namesakes)))
        return {**dict.fromkeys(owners, OwnerStatus(ALIVE)), **{owner: self._status(owner) for owner in namesakes}}

    def _status(self, namesake: Owner) -> OwnerStatus:
        controller = controller_of(namesake)
        try:
            is_meant = controller is None or self._is_own(controller)
        except ActionFailed as failure:
            return OwnerStatus(UNKNOWN, str(failure))
        return OwnerStatus(ENDED, f"{printable(namesake)} was finalized", age=0) if is_meant else OwnerStatus(ALIVE)

    def _is_own(self, controller: str) -> bool:
        if self.controller == controller:
            return True
        if self.controller:
            # One controller can have two addresses.
            return self._jenkins is not None and all(map(self._jenkins.is_called, (self.controller, controller)))
        if len(self._controllers_seen) > 1:
            names = some(printable(each, 100) for each in sorted(self._controllers_seen))
            raise ActionFailed(f"{names} each have a build of this name; add @ and the controller's URL to owner")
        return self._jenkins is None or self._jenkins.is_called(controller)
