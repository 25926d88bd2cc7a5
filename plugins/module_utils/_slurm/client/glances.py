"""Short listings in text, which cost Slurm a fraction of its JSON. They can show only that a change has worked.

What they leave in doubt, a failure included, is for the full listing to settle.
"""

from __future__ import annotations

import re
from collections.abc import Collection

from ..model import ENDED_STATES
from .commands import Slurm, SlurmError

_JOB_FIELDS = "--Format=JobId:20,ArrayJobId:20,HetJobId:20,State:30"
_JOB = re.compile(r"([0-9]+) +([0-9]+|N/A) +([0-9]+|N/A) +([A-Z_]+)")
_NODE = re.compile(r"^NodeName=(\S+) .*? NodeAddr=(\S+) NodeHostName=(\S+)", re.MULTILINE)


def families_that_have_left(slurm: Slurm, families: Collection[int]) -> set[int]:
    """Those of these jobs, arrays and heterogeneous jobs of which no part is in the queue."""
    try:
        listing = slurm.run("squeue", "--all", "--states=all", "--noheader", _JOB_FIELDS)
    except SlurmError:
        return set()
    if listing.code or listing.errors.strip():
        return set()
    left = set(families)
    for line in listing.output.decode(errors="replace").splitlines():
        row = _JOB.fullmatch(line.strip())
        if row is None:
            return set()
        *ids, state = row.groups()
        # Slurm shows COMPLETING and STAGE_OUT in place of the state in which the job has ended.
        if state not in ENDED_STATES:
            left.difference_update(int(each) for each in ids if each.isdigit())
    return left


def nodes_without_an_address(slurm: Slurm) -> set[str]:
    """The nodes whose address and host name are their own name."""
    try:
        rows = _NODE.findall(slurm.text("scontrol", "--all", "--oneliner", "show", "nodes"))
    except SlurmError:
        return set()
    # A comment with a line break can look like a second row for a node.
    return {row[0] for row in rows} - {name for name, address, hostname in rows if not name == address == hostname}
