"""Puts failed reads and missing rights into words, with one entry for each kind and cause."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..._core.finding import Unknown
from ..._core.text import counted, printable, some
from ..client.discovery import Discovery
from ..model.resources import kind_name
from ..model.store import Read, Search, Unreadable

_READ = "read"
# Any tenant can name one as an owner. That must not talk the operator into a role that reads them all.
_SECRET = "Secret"


class Right(NamedTuple):
    group: str
    kind: str
    plural: str
    verb: str

    @property
    def kind_name(self) -> str:
        return kind_name(self.group, self.kind)

    def __str__(self) -> str:
        return f"{self.verb} {self.kind_name}"


def unknowns(failed: Mapping[Read, Unreadable]) -> list[Unknown]:
    return [Unknown(some(map(str, reads)), failed[reads[0]].error, _blocked_by(reads)) for reads in _grouped(failed)]


def warnings(failed: Mapping[Read, Unreadable], refused: Sequence[Right], discovery: Discovery) -> list[str]:
    """All missing rights make one warning."""
    forbidden = missing_reads(failed, discovery)
    others = {read: failure for read, failure in failed.items() if not failure.forbidden}
    texts = [_about_missing_rights(forbidden, refused)] if forbidden or refused else []
    for reads in sorted(_grouped(others), key=str):
        # A list that was read by namespace instead says less than the namespaces in which it failed.
        narrow = [read for read in reads if read.namespace] or reads
        what, error = printable(some(map(str, narrow))), printable(failed[narrow[0]].error, 500)
        texts.append(f"Could not read {what}: {error}. Only what depends on that is left alone.")
    return texts


def missing_reads(failed: Mapping[Read, Unreadable], discovery: Discovery) -> list[Right]:
    kinds = sorted({read[:2] for read, failure in failed.items() if failure.forbidden})
    return [Right(*kind, endpoint.plural, _READ) for kind in kinds if (endpoint := discovery.endpoint(*kind))]


def how_to_grant(rights: Iterable[Right]) -> str:
    plurals = defaultdict(list)
    for right in rights:
        plurals[right.group, "get, list" if right.verb == _READ else right.verb].append(right.plural)
    rules = (
        f'{{apiGroups: ["{group}"], resources: [{", ".join(resources)}], verbs: [{verbs}]}}'
        for (group, verbs), resources in plurals.items()
    )
    return f"add to the rules of the ClusterRole: [{', '.join(rules)}]"


def _about_missing_rights(reads: Sequence[Right], refused: Sequence[Right]) -> str:
    text = f"This run may not {some(map(str, refused))}, so those findings are only reported. " if refused else ""
    if reads:
        text += (
            f"This run may not read {some(right.kind_name for right in reads)}. Such owners count as alive, and what "
            "their keep marks could cover is left alone. Their expires and owner marks are not seen. "
        )
    rights = [*refused, *(right for right in reads if right.kind_name != _SECRET)]
    if not rights:
        return f"{text}Name {_SECRET} in assume_alive."
    if len(rights) < len(refused) + len(reads):
        text += f"Name {_SECRET} in assume_alive. "
    way_out = "To change that," if refused else "Name the kinds in assume_alive, or"
    return f"{text}{way_out} {how_to_grant(rights)}"


def _grouped(failed: Mapping[Read, Unreadable]) -> Iterator[list[Read]]:
    groups = defaultdict(list)
    for read, failure in failed.items():
        groups[read.group, read.kind, failure.forbidden].append(read)
    return (sorted(reads, key=str) for reads in groups.values())


def _blocked_by(reads: list[Read]) -> str:
    first = reads[0]
    if first.kind == "Namespace":
        return "every action there, since a keep mark could not be ruled out"
    if isinstance(first, Search):
        return "every finding about them"
    return f"every finding about what depends on {counted(len(reads), first.kind + ' object')}"
