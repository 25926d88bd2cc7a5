"""A whole cleanup.yml, to be cancelled as a shell or as AWX would."""

import contextlib
import os
import subprocess
import tempfile
import threading
import time

import ansible_runner

from support.running import BIN, ROOT, Result, playbook_command, playbook_env

BY_RUNNER = "ansible-runner"


class PlaybookRun:
    def __init__(self, call, folder, how):
        variables = {f"noleak_{name}": value for name, value in call.options.items() if name != "gangs"}
        env, self._started, self._process = playbook_env(call.env), time.monotonic(), None
        self._cancelled = threading.Event()
        if how == BY_RUNNER:
            self._thread, _ = ansible_runner.run_async(
                private_data_dir=tempfile.mkdtemp(dir=folder),
                project_dir=str(ROOT),
                playbook="cleanup.yml",
                extravars=variables,
                envvars={**env, "PATH": f"{BIN}{os.pathsep}{env['PATH']}"},
                settings={"pexpect_timeout": 0.1},
                cancel_callback=self._cancelled.is_set,
                quiet=True,
            )
        else:
            quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
            command = playbook_command("cleanup.yml", variables=variables)
            self._process = subprocess.Popen(command, env=env, cwd=ROOT, start_new_session=True, **quiet)

    def cancel(self, how):
        if self._process is None:
            self._cancelled.set()
            return
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, how)

    def finish(self, limit):
        self._process.wait(limit) if self._process else self._thread.join(limit)
        self.seconds = 0
        # A module that had not noticed would go on changing things now.
        time.sleep(2)
        return Result()
