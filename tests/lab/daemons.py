"""The owner's side of lab.keeper: a state folder, and daemons that end with the owner."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from lab.errors import LabError
from lab.wait import until

SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
LONGEST_TEMP_DIR = 60  # The state folder holds Unix sockets, whose paths end at 107 bytes.


class Daemons:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        temp = tempfile.gettempdir()
        # Nothing of the user's set-up may reach a daemon: no kubeconfig, no proxy, no ETCD_* variable.
        environment = {"PATH": SYSTEM_PATH, "HOME": "/nonexistent", "PYTHONPATH": str(Path(__file__).parents[1])}
        # Kubernetes is written in Go, and needs a third less processor time with more room for garbage.
        environment |= {"GOGC": "400", "GOMEMLIMIT": "4GiB"}
        environment |= {key: os.environ[key] for key in ("LD_LIBRARY_PATH",) if key in os.environ}
        self._keeper = subprocess.Popen(
            [sys.executable, "-B", "-m", "lab.keeper", temp if len(temp) <= LONGEST_TEMP_DIR else "/tmp"],
            env=environment,
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,  # A signal to the owner's process group must not stop the clean-up.
        )
        assert self._keeper.stdin and self._keeper.stdout
        self._requests, self._replies = self._keeper.stdin, self._keeper.stdout
        self.dir = Path(self._reply())

    def start(self, name: str, command: Sequence[object]) -> None:
        """Run a daemon in the state folder, with its output in NAME.log."""
        self._ask(do="start", name=name, command=[str(word) for word in command])

    def pid(self, name: str) -> int:
        return self._ask(do="pid", name=name)

    def running(self, name: str) -> bool:
        """Whether a daemon that was started has yet to end."""
        return name not in self._ask(do="poll")

    def forget(self, name: str) -> None:
        """Kill a daemon if it still runs, and stop counting its end as a failure."""
        self._ask(do="forget", name=name)

    def wait_for(self, check: Callable[[], object], what: str, timeout: float = 120) -> None:
        """Like `until`, but give up at once if a daemon has ended, and quote the logs, which are about to go."""

        def check_while_alive() -> object:
            if ended := self._ask(do="poll"):
                raise LabError(f"{', '.join(ended)} ended while waiting for {what}{self._log_tails()}")
            return check()

        try:
            until(check_while_alive, what, timeout)
        except TimeoutError as error:
            raise LabError(f"{error}{self._log_tails()}") from None

    def stop(self) -> None:
        # Closing the pipe is not enough if the owner has forked.
        with contextlib.suppress(BrokenPipeError), self._requests:
            print(json.dumps({"do": "stop"}), file=self._requests)
        self._keeper.wait()
        self._replies.close()

    def _ask(self, **request: object):
        with self._lock:
            print(json.dumps(request), file=self._requests, flush=True)
            return self._reply()

    def _reply(self):
        if not (line := self._replies.readline()):
            raise LabError("the lab's keeper process has ended")
        return json.loads(line)

    def _log_tails(self) -> str:
        return "".join(
            f"\n--- {log.name}\n" + "\n".join(line[:400] for line in log.read_text(errors="replace").splitlines()[-8:])
            for log in sorted(self.dir.glob("*.log"))
        )
