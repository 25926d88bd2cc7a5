"""Makes a Slurm lab a head node: a real sshd on the lab's own loopback, and an account that may use sudo.

The account, sudo and their settings exist only in the sshd's mount namespace, as read-only layers over /etc and /usr.
"""

import contextlib
import os
import platform
import shlex
import subprocess
from pathlib import Path
from typing import Self

from lab import debian, programs, ssh_programs
from lab.daemons import Daemons
from lab.errors import LabError
from lab.slurm import SlurmLab

USER, UID, PORT = "noleak", 64123, 2222
PRIVATE = Path("/run/head-node")
PYTHON = PRIVATE / "python/bin/python3.9"

SET_UP = f"""
tree=$1 python=$2 slurm_etc=$3
mkdir -p {PRIVATE} /run/sshd
mount --no-mtab -t tmpfs -o mode=755 tmpfs {PRIVATE}
mkdir {PRIVATE}/python
mount --no-mtab --bind "$python" {PRIVATE}/python
install -d -o {UID} -g {UID} {PRIVATE}/home
install -m 4755 "$tree/usr/bin/sudo" {PRIVATE}/sudo
mount --no-mtab -t overlay -o "lowerdir=$tree/usr:/usr" overlay /usr
mount --no-mtab --bind {PRIVATE}/sudo /usr/bin/sudo
mount --no-mtab -t overlay -o "lowerdir=$PWD/etc:/etc" overlay /etc
# The layer has hidden the Slurm lab's own files.
for file in hosts nsswitch.conf resolv.conf; do
    [ ! -e "/etc/$file" ] || mount --no-mtab --bind "$slurm_etc/$file" "/etc/$file"
done
# The shell stays, as process 1, and reaps orphans.
LD_LIBRARY_PATH=$4 /usr/sbin/sshd -D -e -f /etc/lab/sshd_config
exit
"""
SERVER = f"""
ListenAddress 127.0.0.1:{PORT}
HostKey /etc/lab/host_key
AuthorizedKeysFile /etc/lab/user_key.pub
AuthenticationMethods publickey
AllowUsers {USER}
PidFile none
Subsystem sftp internal-sftp
"""
ETC = {
    "passwd": f"root:*:0:0::{PRIVATE}:/bin/sh\nsshd:*:{UID + 1}:{UID + 1}::/run/sshd:/bin/false\n"
    f"{USER}:*:{UID}:{UID}::{PRIVATE}/home:/bin/sh\n",
    "group": f"root:*:0:\n{USER}:*:{UID}:\n",
    "shadow": "",
    # use_pty is Debian's default, and puts one more terminal between sshd and the module.
    "sudoers": f"Defaults env_reset, use_pty, !fqdn, !syslog\n{USER} ALL=(root) NOPASSWD: ALL\n",
    "pam.d/sudo": "".join(f"{step} required pam_permit.so\n" for step in ("auth", "account", "session")),
    "lab/sshd_config": SERVER,
}


def obstacle() -> str | None:
    if os.geteuid():
        return "sshd and sudo need root"
    return None if debian.host_suite() else "OpenSSH and sudo are unpacked from Debian, which this machine is not"


class SshLab:
    def __init__(self, slurm: SlurmLab) -> None:
        if reason := obstacle():
            raise LabError(reason)
        self._slurm = slurm

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as cleanup:
            self._daemons = Daemons()
            cleanup.callback(self._daemons.stop)
            self.dir = self._daemons.dir
            self._start()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def host_variables(self) -> dict[str, object]:
        """For an inventory. No other port answers, since the clients run in the Slurm lab's network."""
        return {
            "ansible_host": "127.0.0.1",
            "ansible_port": PORT,
            "ansible_user": USER,
            "ansible_python_interpreter": str(PYTHON),
            "ansible_control_path_dir": str(self.dir / "control"),
            "ansible_ssh_executable": str(self.dir / "ssh"),
            "ansible_sftp_executable": str(self.dir / "sftp"),
            "ansible_ssh_transfer_method": "sftp",
        }

    def running(self) -> list[str]:
        """The names of the head node's processes."""
        own = os.readlink(f"/proc/{self._daemons.pid('sshd')}/ns/pid_for_children")
        names = []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.readlink(process / "ns/pid") == own:
                    names.append((process / "exe").readlink().name)
        return names

    def _start(self) -> None:
        tree = ssh_programs.tree()
        libraries = ":".join(f"{tree}/{folder}/{platform.machine()}-linux-gnu" for folder in ("usr/lib", "lib"))
        self._write_etc()
        self._write_keys(tree, libraries)
        self._write_clients(tree, libraries)
        # With its own process ids, a module cannot see the playbook, as on another machine.
        unshare = ("unshare", "--pid", "--fork", "--mount-proc", "--kill-child")
        arguments = (tree, programs.python39().parents[1], self._slurm.conf.parent, libraries)
        self._daemons.start("sshd", self._slurm.command(*unshare, "sh", "-ec", SET_UP, "set-up", *arguments))
        self._daemons.wait_for(lambda: "Server listening" in (self.dir / "sshd.log").read_text(), "sshd", 30)

    def _write_etc(self) -> None:
        for name, text in ETC.items():
            path = self.dir / "etc" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.parent.chmod(0o755)
            path.write_text(text)
            path.chmod(0o444)

    def _write_keys(self, tree: Path, libraries: str) -> None:
        keys = self.dir / "etc/lab"
        for name in ("host_key", "user_key"):
            command = [tree / "usr/bin/ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keys / name]
            subprocess.run(command, env={"LD_LIBRARY_PATH": libraries}, check=True)
            (keys / f"{name}.pub").chmod(0o444)
        (self.dir / "known_hosts").write_text(f"[127.0.0.1]:{PORT} {(keys / 'host_key.pub').read_text()}")

    def _write_clients(self, tree: Path, libraries: str) -> None:
        """They read nothing of the user's: no configuration, key, agent or known host."""
        config = self.dir / "ssh_config"
        config.write_text(
            f"IdentityFile {self.dir}/etc/lab/user_key\nIdentitiesOnly yes\nIdentityAgent none\nBatchMode yes\n"
            f"UserKnownHostsFile {self.dir}/known_hosts\nGlobalKnownHostsFile none\nStrictHostKeyChecking yes\n"
        )
        commands = {
            "ssh": self._slurm.command("env", f"LD_LIBRARY_PATH={libraries}", tree / "usr/bin/ssh", "-F", config),
            "sftp": [f"{tree}/usr/bin/sftp", "-S", f"{self.dir}/ssh"],
        }
        for name, command in commands.items():
            (self.dir / name).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
            (self.dir / name).chmod(0o755)
