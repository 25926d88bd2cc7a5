"""A Slurm cluster's nodes and instances, as the executor sees them."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import cast

from ..._core.errors import ActionFailed, NotAllowed, TryAgain
from ..._core.executor import TARGETS_STAY_FRESH
from ..._core.finding import Action, Unknown
from ..._core.reading import read_or_note
from ..._core.system import System
from ..commands import Slurm, SlurmError, parse_version
from ..hostlist import compress, natural_order
from .actions import PowerDown, ResetAddress, Terminate
from .finding import Finding
from .instances import InstanceSource
from .named_rules import waits_for_its_work
from .observer import Observer
from .settings import Settings
from .snapshot import Snapshot

_MOST_UPDATES = 3
_PAIRS_WRONGLY = ((22, 5, 5), (22, 5, 6), (22, 5, 7))


class Nodes(System[Snapshot, Finding]):
    def __init__(self, slurm: Slurm, source: InstanceSource | None, settings: Settings):
        self._slurm = slurm
        self._source = source
        self._observer = Observer(slurm, source, settings)
        self._unused_look: Snapshot | None = None
        self._tries: Counter[tuple[str, Action | None]] = Counter()

    def observe(self) -> Snapshot:
        self._unused_look = self._observer.first_look()
        return self._unused_look

    def look_again(self, findings: Sequence[Finding]) -> Snapshot:
        look, self._unused_look = self._unused_look, None
        only_resets = all(isinstance(finding.action, ResetAddress) for finding in findings)
        if look and only_resets and time.monotonic() - look.nodes_read_at < TARGETS_STAY_FRESH:
            return look
        return self._observer.look(with_instances=not only_resets)

    def targets_read_at(self, view: Snapshot) -> float | None:
        return view.nodes_read_at if view.nodes else None

    def reread_targets(self, view: Snapshot) -> Snapshot:
        return self._observer.with_current_nodes(view)

    def batches(self, findings: Sequence[Finding]) -> list[list[Finding]]:
        pairs_wrongly = parse_version(self._slurm.config["SLURM_VERSION"]) in _PAIRS_WRONGLY
        together: dict[Action | None, dict[str, Finding]] = defaultdict(dict)
        batches = []
        for finding in findings:
            name, action = finding.subject.name, finding.action
            if pairs_wrongly and isinstance(action, ResetAddress):
                batches.append([finding])
            else:
                together[action][name] = finding
        for action, by_id in together.items():
            names, size = sorted(by_id, key=natural_order), self._source.batch_size if self._source else 1
            if isinstance(action, Terminate):
                groups = [names[start : start + size] for start in range(0, len(names), size)]
            else:
                groups = [members for _unused, members in compress(names)]
            batches += [[by_id[name] for name in group] for group in groups]
        # Instances go first: their nodes' addresses are what ties them to a partition.
        return sorted(batches, key=lambda batch: not isinstance(batch[0].action, Terminate))

    def apply(self, batch: Sequence[Finding], note_change: Callable[[], None]) -> None:
        action, names = batch[0].action, [finding.subject.name for finding in batch]
        if isinstance(action, Terminate):
            cast("InstanceSource", self._source).terminate(names)
        else:
            self._update(names, action)
        note_change()

    def remaining(self, findings: Sequence[Finding]) -> dict[Finding, str]:
        instances = {finding.subject.id: finding for finding in findings if isinstance(finding.action, Terminate)}
        left = {}
        if instances:
            source, failures = cast("InstanceSource", self._source), list[Unknown]()
            surviving = read_or_note(failures, "the instances", "", lambda: source.surviving(list(instances)))
            if surviving is None:
                surviving = dict.fromkeys(instances, f"it could not be read back: {failures[0].error}")
            left = {instances[each]: why for each, why in surviving.items()}
        if len(instances) < len(findings):
            look = self._observer.look(with_instances=False)
            for finding in findings:
                if not isinstance(finding.action, Terminate) and (why := _what_remains(finding, look)):
                    left[finding] = why
        return left

    def _update(self, names: list[str], action: Action | None) -> None:
        if self._tries[names[0], action] >= _MOST_UPDATES:
            raise ActionFailed(
                f"Slurm accepted the update {_MOST_UPDATES} times and it did not stick; see slurmctld's log"
            )
        self._tries.update((name, action) for name in names)
        ((hostlist, _unused),) = compress(names)
        fields = (
            [f"State={action.state}"]
            if isinstance(action, PowerDown)
            else [f"NodeAddr={hostlist}", f"NodeHostName={hostlist}"]
        )
        try:
            done = self._slurm.run("scontrol", "update", f"NodeName={hostlist}", *fields)
        except SlurmError as error:
            raise TryAgain(str(error), maybe_applied=True) from None
        if done.code and ("Invalid user" in done.complaint or "denied" in done.complaint):
            raise NotAllowed(f"Slurm refused ({done.complaint}); run as root or SlurmUser")
        if done.code and len(names) == 1:
            raise ActionFailed(f"Slurm refused ({done.complaint})")


def _what_remains(finding: Finding, look: Snapshot) -> str | None:
    node = look.nodes.get(finding.subject.name)
    if node is None:
        if look.hides_nodes:
            return "Slurm now hides it, so it cannot be read back"
        return f"it could not be read back: {look.unknown[0].error}" if look.unknown else None
    if isinstance(finding.action, PowerDown) and not node.is_off:
        if finding.requested and look.jobs is not None and waits_for_its_work(look, node, finding.action.mode):
            return None
        return f"it is still {'+'.join(sorted(node.state))}; check that power saving is configured"
    return f"it still has {node.address} ({node.hostname})" if node.has_address else None
