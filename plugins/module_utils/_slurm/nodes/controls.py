"""The calls that change nodes and instances."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from ..._clouds.source import InstanceSource
from ..._core.errors import ActionFailed, NotAllowed, TryAgain
from ..client.commands import Slurm, SlurmError, parse_version
from ..client.glances import nodes_without_an_address
from ..hostlist import compress
from .resume_log import ResumeLog

_MOST_UPDATES = 3
# Given a list of nodes and a list of addresses, these releases give nodes the wrong address.
_PAIRS_WRONGLY = ((22, 5, 5), (22, 5, 6), (22, 5, 7))


class Controls:
    def __init__(self, slurm: Slurm, source: InstanceSource | None, log: ResumeLog | None):
        self._log = log
        self._slurm = slurm
        self._source = source
        self._updates: Counter[tuple[str, tuple[str, ...]]] = Counter()

    @property
    def cloud(self) -> InstanceSource:
        if self._source is None:
            raise ActionFailed("no source of instances is set")
        return self._source

    @property
    def takes_lists_of_addresses(self) -> bool:
        return parse_version(self._slurm.config["SLURM_VERSION"]) not in _PAIRS_WRONGLY

    def nodes_without_an_address(self) -> set[str]:
        return nodes_without_an_address(self._slurm)

    def counting(self, names: Sequence[str]) -> AbstractContextManager[None]:
        """Around the updates that resume these nodes."""
        return self._log.counting(names) if self._log and names else nullcontext()

    def update(self, names: Sequence[str], *fields: str) -> None:
        """One call of scontrol update. In `fields`, {nodes} stands for the nodes' own names."""
        if self._updates[names[0], fields] >= _MOST_UPDATES:
            raise ActionFailed(
                f"Slurm accepted the update {_MOST_UPDATES} times and it did not stick; see slurmctld's log"
            )
        self._updates.update((name, fields) for name in names)
        ((hostlist, _unused),) = compress(names)
        try:
            done = self._slurm.run(
                "scontrol", "update", f"NodeName={hostlist}", *(field.format(nodes=hostlist) for field in fields)
            )
        except SlurmError as error:
            raise TryAgain(str(error), maybe_applied=True) from None
        if done.code and ("Invalid user" in done.complaint or "denied" in done.complaint):
            raise NotAllowed(f"Slurm refused ({done.complaint}); run as root or SlurmUser")
        # An update of several nodes may have worked in part. The read-back shows which are left.
        if done.code and len(names) == 1:
            if "Invalid node state" in done.complaint and self._updates[names[0], fields] < _MOST_UPDATES:
                # Its state has changed since the look, perhaps to the one that was wanted.
                raise TryAgain(f"Slurm refused ({done.complaint})")
            raise ActionFailed(f"Slurm refused ({done.complaint})")
