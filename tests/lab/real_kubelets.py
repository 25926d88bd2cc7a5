"""Real kubelets, as the owner of the lab controls them. lab.node_host is the inside."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from lab import cgroups, debian, programs
from lab.daemons import SYSTEM_PATH, Daemons
from lab.errors import LabError
from lab.kubeconfig import write_kubeconfig
from lab.linux import UNSHARE
from lab.node_config import API_URL


def obstacle() -> str | None:
    """Why real kubelets cannot run here; None if they can."""
    if os.geteuid() != 0:
        return "they need root"
    if not debian.host_suite():
        return "they need Debian's packages"
    if not cgroups.usable():
        return "they need writable cgroups"
    if not shutil.which("unshare", path=SYSTEM_PATH):
        return "they need util-linux"
    trial = [*UNSHARE, "--net", "--cgroup", "true"]
    if subprocess.run(trial, env={"PATH": SYSTEM_PATH}, capture_output=True, check=False).returncode:
        return "they need the right to make namespaces"
    return None


class RealKubelets:
    def __init__(self, daemons: Daemons, nodes: Sequence[str], api_port: int) -> None:
        """Start the container runtimes, which need no API server yet."""
        self._daemons = daemons
        options = [
            f"--state={daemons.dir}",
            f"--runtime={programs.container_runtime()}",
            f"--kubelet={programs.kubernetes() / 'kubelet'}",
            f"--api-port={api_port}",
        ]
        daemons.start("nodes", [*UNSHARE, sys.executable, "-B", "-m", "lab.node_host", *options, *nodes])

    def join(self, ca_file: Path, token: str) -> None:
        """Let the kubelets start: they wait for their kubeconfig."""
        draft = write_kubeconfig(self._daemons.dir / "kubelet.draft", API_URL, ca_file, token)
        draft.rename(draft.with_suffix(".kubeconfig"))

    @contextlib.contextmanager
    def frozen(self, node: str) -> Iterator[None]:
        pid = self._kubelet_pid(node)
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)

    def _kubelet_pid(self, node: str) -> int:
        # Only this lab's cgroup is searched: other labs have nodes of the same name.
        for pid in cgroups.daemons(self._daemons.dir.name):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                if f"--hostname-override={node}".encode() in Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0"):
                    return pid
        raise LabError(f"{node} has no running kubelet")
