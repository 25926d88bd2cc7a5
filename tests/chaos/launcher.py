"""A module's run, with a wrong clock or a sabotage if so wished, to be cancelled at any moment."""

import contextlib
import json
import multiprocessing.connection
import os
import signal
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from chaos.sabotage import sabotage
from support.forking import fork_module
from support.running import Result

SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGKILL)


@dataclass(frozen=True)
class Call:
    module: str
    options: dict
    env: dict
    clock_offset: float = 0
    broken: str | None = None


def _tamper(clock_offset, broken):
    real_time = time.time
    time.time = lambda: real_time() + clock_offset
    sabotage(broken)


class ModuleRun:
    def __init__(self, call, folder):
        descriptor, name = tempfile.mkstemp(dir=folder)
        os.close(descriptor)
        self._output, self._cancelled = Path(name), False
        env, tamper = {**call.env, "TMPDIR": str(folder)}, partial(_tamper, call.clock_offset, call.broken)
        self._process = fork_module(call.module, call.options, env, name, name, tamper)
        self._started = time.monotonic()

    def cancel(self, number):
        self._cancelled = True
        if self.is_running():
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._process.pid, number)

    def is_running(self):
        return not multiprocessing.connection.wait([self._process.sentinel], 0)

    def finish(self, limit):
        """Its result, which is empty if it was killed before it had one. Sets `seconds`."""
        self._process.join(limit)
        self.seconds = time.monotonic() - self._started
        self._process.kill()
        text = self._output.read_text()
        self._output.unlink()
        try:
            return Result(json.loads(text))
        except ValueError:
            return Result(msg="unexpected traceback") if "Traceback" in text and not self._cancelled else Result()
