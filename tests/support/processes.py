"""Finds the processes that a test started, wherever they have been reparented to."""

import contextlib
from pathlib import Path


def inheriting(variable: str, value: object) -> dict[int, str]:
    """{process id: command line} of those whose environment has this value."""
    mark, found = f"{variable}={value}".encode(), {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if mark in (folder / "environ").read_bytes().split(b"\0"):
                found[int(folder.name)] = (
                    (folder / "cmdline").read_bytes().replace(b"\0", b" ").decode(errors="replace")
                )
    return found
