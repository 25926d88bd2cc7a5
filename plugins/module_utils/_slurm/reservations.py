"""The reservations that are in force. They have no JSON form on 22.05, and only administrators write them."""

from __future__ import annotations

import re
from typing import NamedTuple

from .._core.text import printable
from .client.commands import Slurm, SlurmError
from .hostlist import expand

_HEAD = re.compile(r"ReservationName=(.*?) StartTime=([0-9]+) ")
_GPUS = re.compile(r"gres[/:]gpu(:[^=,]+)?=([0-9]+)")


class Reservation(NamedTuple):
    name: str
    started: float
    nodes: tuple[str, ...]
    is_maintenance: bool
    # How many GPUs it takes. None if it takes whole nodes.
    gpus: int | None
    # The accounts, users or groups that may use it.
    holders: str
    comment: str


def reservation_id(reservation: Reservation) -> str:
    return f"reservation/{printable(reservation.name)}"


def read_reservations(slurm: Slurm) -> list[Reservation]:
    lines = slurm.text("scontrol", "--oneliner", "show", "reservation").splitlines()
    return [_parse(line) for line in lines if line.startswith("ReservationName=") and " State=ACTIVE" in line]


def _parse(line: str) -> Reservation:
    head = _HEAD.match(line)
    if head is None:
        raise SlurmError(f"scontrol listed a reservation in an unfamiliar form ({printable(line, 100)})")
    fields, _separator, comment = line[head.end() :].partition(" Comment=")

    def field(name: str) -> str:
        found = re.search(rf" {name}=(\S*)", fields)
        return found[1] if found and found[1] != "(null)" else ""

    # A count for each type of GPU can stand beside their total.
    counts = _GPUS.findall(field("TRES"))
    gpus = max(sum(int(count) for kind, count in counts if bool(kind) is typed) for typed in (True, False))
    return Reservation(
        head[1],
        float(head[2]),
        tuple(expand(field("Nodes"), "A reservation's list of nodes")) if field("Nodes") else (),
        "MAINT" in field("Flags").split(","),
        gpus if gpus or field("CoreIDs") else None,
        field("Accounts") or field("Users") or field("Groups"),
        comment,
    )
