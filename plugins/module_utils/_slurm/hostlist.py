"""Slurm's notation for sets of nodes, such as gpu-[01-03,7],login."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterable, Iterator

from .._core.errors import InputError
from .._core.text import quoted

MOST_NAMES = 200_000
_LONGEST_TEXT = 4 * 2**20
_SEPARATOR = re.compile(r"[,\s]+")
_PIECE = re.compile(r"([A-Za-z0-9_.-]+)|\[([0-9,-]*)\]")
_RANGE = re.compile(r"([0-9]{1,18})(?:-([0-9]{1,18}))?")
_NUMBERED = re.compile(r"(.*?)([0-9]{1,9})")
# Linux takes at most 128 KiB in one argument, and Slurm 65,536 names in one range.
_LONGEST_ARGUMENT = 100_000
_LONGEST_RUN = 60_000


def names_in(hostlist: str) -> list[str]:
    """For a list that Slurm itself wrote. Empty if it cannot be read."""
    try:
        return expand(hostlist, "")
    except InputError:
        return []


def expand(text: str, option: str) -> list[str]:
    """The names in the order of `scontrol show hostnames`."""
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"{option} is longer than 4 MiB; write it with ranges, such as gpu-[1-500].")
    names: list[str] = []
    for pieces in _entries(text, option):
        if (
            len(names)
            + math.prod(sum(len(numbers) for numbers, _unused in p) if isinstance(p, list) else 1 for p in pieces)
            > MOST_NAMES
        ):
            raise InputError(f"{option} stands for more than {MOST_NAMES} names; check its ranges.")
        choices = [
            [p] if isinstance(p, str) else [f"{n:0{width}}" for numbers, width in p for n in numbers] for p in pieces
        ]
        names += _combinations(choices, [index for index, p in enumerate(pieces) if isinstance(p, list)])
    return names


def _combinations(choices: list[list[str]], brackets: list[int]) -> Iterator[str]:
    """Slurm varies the last bracket fastest, then the first, the second and so on."""
    split = brackets[-1] if brackets else 0
    tails = ["".join(tail) for tail in itertools.product(*choices[split:])]
    heads = ("".join(reversed(head)) for head in itertools.product(*reversed(choices[:split])))
    return (head + tail for head in heads for tail in tails)


def _entries(text: str, option: str) -> Iterator[list[str | list[tuple[range, int]]]]:
    malformed = InputError(f"{option} is {quoted(text)}, which is not a hostlist; write it like gpu-[01-03,7],login.")
    pieces: list[str | list[tuple[range, int]]] = []
    position = 0
    while position < len(text):
        match = _PIECE.match(text, position) or _SEPARATOR.match(text, position)
        if match is None:
            raise malformed
        position = match.end()
        if match.re is _SEPARATOR:
            yield from [pieces] if pieces else []
            pieces = []
        elif match[1]:
            pieces.append(match[1])
        else:
            bounds = [_RANGE.fullmatch(part) for part in match[2].split(",")]
            ranges = [(range(int(b[1]), int(b[2] or b[1]) + 1), len(b[1])) for b in bounds if b]
            if len(ranges) < len(bounds) or not all(numbers for numbers, _unused in ranges):
                raise malformed
            pieces.append(ranges)
    yield from [pieces] if pieces else []


def natural_order(name: str) -> tuple[str, int, int]:
    match = _NUMBERED.fullmatch(name)
    return (match[1], len(match[2]), int(match[2])) if match else (name, 0, 0)


def compress(names: Iterable[str]) -> list[tuple[str, list[str]]]:
    """As few hostlists as fit into arguments, each with the names that it stands for, in their order."""
    lists: list[tuple[list[str], list[str]]] = []
    length = _LONGEST_ARGUMENT
    for entry, run in _runs(names):
        if length + len(entry) >= _LONGEST_ARGUMENT:
            lists.append(([], []))
            length = 0
        lists[-1][0].append(entry)
        lists[-1][1].extend(run)
        length += len(entry) + 1
    return [(",".join(entries), members) for entries, members in lists]


def _runs(names: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    def run_of(numbered: tuple[int, str]) -> tuple[object, ...]:
        position, name = numbered
        prefix, width, number = natural_order(name)
        return (prefix, width, number - position, position // _LONGEST_RUN) if width and prefix else (position,)

    for _unused, group in itertools.groupby(enumerate(names), run_of):
        run = [name for _unused, name in group]
        prefix = natural_order(run[0])[0]
        yield run[0] if len(run) == 1 else f"{prefix}[{run[0][len(prefix) :]}-{run[-1][len(prefix) :]}]", run
