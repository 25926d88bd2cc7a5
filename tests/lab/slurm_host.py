"""The namespaces that a Slurm lab lives in, and the ways into them.

Clients and daemons share a network with only loopback, and mounts that keep name look-ups local. Each daemon also has
a PID namespace of its own: slurmd detaches its job steps, and this way they still end with it.
"""

import contextlib
import os
import pwd
import shlex
import shutil
import signal
import socket
from pathlib import Path

from lab import slurm_programs
from lab.daemons import SYSTEM_PATH, Daemons
from lab.errors import LabError
from lab.wait import until

SET_UP = """
ip link set lo up
# With only 127.0.0.1, getaddrinfo(AI_ADDRCONFIG) finds nothing and no daemon can listen.
ip address add 127.0.0.2/8 dev lo
for file in hosts nsswitch.conf resolv.conf; do
    [ ! -e "/etc/$file" ] || mount --no-mtab --bind "etc/$file" "/etc/$file"
done
mount --no-mtab --bind run /run
mount --no-mtab --bind "$1" "$2"
touch namespaces.ready
exec setpriv --inh-caps=-all --ambient-caps=-all sleep infinity
"""


class SlurmHost:
    def __init__(self, daemons: Daemons, tree: Path) -> None:
        self._daemons = daemons
        self._is_root = os.geteuid() == 0
        self._own_user = [] if self._is_root else ["--map-current-user"]
        self.started: set[str] = set()
        self._lay_out(daemons.dir)
        unshare = [_tool("unshare"), "--net", "--mount", *([] if self._is_root else [*self._own_user, "--keep-caps"])]
        daemons.start("namespaces", [*unshare, "sh", "-ec", SET_UP, "set-up", tree, slurm_programs.MOUNT])
        daemons.wait_for((daemons.dir / "namespaces.ready").exists, "the lab's namespaces")
        self._holder = daemons.pid("namespaces")
        self._enter = self._write_entrance(daemons.dir / "enter", "")
        for client in slurm_programs.CLIENTS:
            self._write_entrance(daemons.dir / "bin" / client, str(slurm_programs.BIN / client))

    def command(self, words: list[str], user: str | None = None) -> list[str]:
        """An argument list that runs `words` inside the lab."""
        try:
            account = pwd.getpwnam(user) if user else None
        except KeyError:
            raise LabError(f"this machine has no user {user}") from None
        if account is None or account.pw_uid == os.geteuid():
            return [str(self._enter), *words]
        if not self._is_root:
            raise LabError(f"only root can act as {user}")
        identity = [f"--reuid={account.pw_uid}", f"--regid={account.pw_gid}", "--init-groups", "--pdeathsig=keep"]
        return [str(self._enter), _tool("setpriv"), *identity, *words]

    def start(self, name: str, program: str, *arguments: object) -> None:
        if name in self.started:
            raise LabError(f"{name} is already running")
        unshare = [_tool("unshare"), *self._own_user, "--pid", "--fork", "--mount-proc", "--kill-child"]
        init = ["sh", "-c", '"$@"; exit', name]  # The shell stays, as process 1, and reaps orphans.
        self._daemons.start(name, [self._enter, *unshare, *init, slurm_programs.BIN / program, *arguments])
        self.started.add(name)

    def stop(self, name: str, ending: signal.Signals) -> None:
        """Return once the daemon and all that it started have ended."""
        self.signal(name, ending)
        self.signal(name, signal.SIGCONT)
        try:
            until(lambda: not self._daemons.running(name), f"{name} to end", 30)
        finally:
            self._daemons.forget(name)
            self.started.remove(name)

    def signal(self, name: str, number: signal.Signals) -> None:
        if name not in self.started:
            raise LabError(f"{name} is not running")
        if not self._daemons.running(name):
            return
        with contextlib.suppress(IndexError, FileNotFoundError, ProcessLookupError):  # It is just ending.
            init = _children(self._daemons.pid(name))[0]
            os.kill(_children(init)[0], number)  # Its later children are orphans that it adopted.

    def listens(self, port: int) -> bool:
        rows = [line.split() for line in Path(f"/proc/{self._holder}/net/tcp").read_text().splitlines()]
        return any(row[1].endswith(f":{port:04X}") and row[3] == "0A" for row in rows)

    @staticmethod
    def _lay_out(state: Path) -> None:
        # Other users' clients and jobs need these too.
        for folder in (".", "bin", "etc", "run", f"run/{slurm_programs.MOUNT.name}", "spool", "state", "jobs"):
            (state / folder).mkdir(exist_ok=True)
            (state / folder).chmod(0o1777 if folder == "jobs" else 0o755)
        (state / "etc/hosts").write_text(f"127.0.0.1 localhost {socket.gethostname()}\n")
        (state / "etc/nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")
        (state / "etc/resolv.conf").write_text("nameserver 127.0.0.1\n")

    def _write_entrance(self, script: Path, program: str) -> Path:
        etc = shlex.quote(str(self._daemons.dir / "etc"))
        user = "" if self._is_root else " --user --preserve-credentials"
        script.write_text(f"""#!/bin/sh
export SLURM_CONF={etc}/slurm.conf
# Already inside, perhaps as a user who could not enter.
[ /etc/hosts -ef {etc}/hosts ] && exec {program} "$@"
# The process id alone proves nothing once the lab has ended.
[ /proc/{self._holder}/root/etc/hosts -ef {etc}/hosts ] || {{
    echo "cannot enter the Slurm lab: it has ended, or another user owns it" >&2
    exit 125
}}
exec {_tool("nsenter")} --target={self._holder}{user} --net --mount --wdns="${{PWD:-/}}" {program} "$@"
""")
        script.chmod(0o755)
        return script


def _tool(name: str) -> str:
    if not (path := shutil.which(name, path=SYSTEM_PATH)):
        raise LabError(f"the Slurm lab needs {name}, from util-linux")
    return path


def _children(pid: int) -> list[int]:
    """Oldest first."""
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
