"""Runs a program from an argument list, with no shell, and ends it at a time limit or a cancel."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .deadline import Deadline
from .text import printable


class Finished(NamedTuple):
    code: int
    output: bytes
    errors: str

    @property
    def complaint(self) -> str:
        """The last line of its error output, or else of its output."""
        said = self.errors.strip() or self.output[-400:].decode(errors="replace").strip()
        return printable(said.rpartition("\n")[2], 200) or "no message"


def run_program(
    command: Sequence[str], environment: Mapping[str, str] | None, deadline: Deadline, limit: float | None
) -> Finished:
    """Raises OSError if it cannot be started, and TimeoutError after `limit` seconds."""
    deadline.check()
    # Output goes to files. A pipe would stay open as long as any daemon that the program has started.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, env=environment, start_new_session=True
        )
        try:
            code = deadline.start(process.wait).result(limit)
        except BaseException:
            # The whole process group is killed, because many programs are wrappers whose child is what hangs.
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
        output.seek(0)
        errors.seek(0)
        return Finished(code, output.read(), errors.read(65536).decode(errors="replace"))
