"""Starts modules as processes of their own, forked from one that has done the imports: a thousand runs add up."""

import contextlib
import importlib
import json
import multiprocessing
import multiprocessing.connection
import os
import signal
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

from chaos.sabotage import sabotage
from support.running import MODULES, Result

SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGKILL)
_CONTEXT = multiprocessing.get_context("forkserver")
_MODULES = ("orphan_sweep", "gang_teardown", "daemonset_redeploy", "slurm_node_reset", "owner_info")
_UTILS = MODULES.replace("modules", "module_utils")
_IMPORTED_LATE = (f"{_UTILS}._slurm.jobs.catalog",)
_CONTEXT.set_forkserver_preload(
    [*(f"{MODULES}.{name}" for name in _MODULES), *_IMPORTED_LATE, "kubernetes", "jmespath", "boto3", __name__]
)


@dataclass(frozen=True)
class Call:
    module: str
    options: dict
    env: dict
    clock_offset: float = 0
    broken: str | None = None


def _be_the_module(call, output):
    from ansible.module_utils import basic

    os.setsid()
    os.environ.clear()
    os.environ.update(call.env)
    descriptor = os.open(output, os.O_WRONLY)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    real_time = time.time
    time.time = lambda: real_time() + call.clock_offset
    sabotage(call.broken)
    basic._ANSIBLE_ARGS = json.dumps({"ANSIBLE_MODULE_ARGS": call.options}, default=str).encode()
    basic._ANSIBLE_PROFILE = "legacy"
    importlib.import_module(f"{MODULES}.{call.module}").main()


class ModuleRun:
    def __init__(self, call, folder):
        descriptor, name = tempfile.mkstemp(dir=folder)
        os.close(descriptor)
        self._output, self._cancelled = Path(name), False
        env = {**call.env, "TMPDIR": str(folder)}
        self._process = _CONTEXT.Process(target=_be_the_module, args=(replace(call, env=env), name), daemon=True)
        self._process.start()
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
