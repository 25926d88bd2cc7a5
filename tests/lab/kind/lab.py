"""A throw-away Docker engine with kind and a node image, as the owner of the lab controls it."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

from lab import cgroups, objects, programs, real_kubelets
from lab.base import Lab
from lab.cache import cache_dir
from lab.daemons import Daemons
from lab.errors import LabError
from lab.kind import node_image
from lab.linux import UNSHARE

# The node at 172.30.0.N gives its pods 10.244.N.0/24; see boot-node.
NODE_NETWORK = "172.30.0.0/24"


def obstacle() -> str | None:
    """Why the lab's Docker and kind cannot run here; None if they can."""
    if cgroups.is_v2():
        return "they need cgroup v1, and this machine has cgroup v2"
    return real_kubelets.obstacle()


class KindLab(Lab):
    """Docker runs inside a `with` block. Run kind and its clients with `command` and `env`."""

    def command(self, *words: str | Path) -> list[str]:
        """Arguments that run a program in the lab's network. It sees the machine's files, and ends with the lab."""
        namespaces = f"/proc/{self._pid}/ns"
        enter = ["nsenter", f"--net={namespaces}/net", f"--pid={namespaces}/pid_for_children"]
        return [*enter, "unshare", "--mount-proc", *map(str, words)]

    def env(self) -> dict[str, str]:
        """This process's environment, without anything that could lead a client to another engine or cluster."""
        kept = {
            key: value
            for key, value in os.environ.items()
            if not key.startswith(("DOCKER_", "KIND_", "KUBE", "K8S_AUTH_")) and not key.lower().endswith("_proxy")
        }
        return kept | {
            "PATH": f"{self.dir / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
            "HOME": str(self.dir / "home"),
            "TMPDIR": str(self.dir / "tmp"),
            "DOCKER_HOST": f"unix://{self.dir}/run/docker.sock",
            "KIND_EXPERIMENTAL_PROVIDER": "docker",
            "NOLEAK_CACHE_DIR": str(cache_dir()),
            "NOLEAK_KIND_IMAGE": node_image.NAME,
            "NOLEAK_SHELL_IMAGE": objects.IMAGE,
        }

    def docker(self, *arguments: str | Path) -> str:
        command = [self.dir / "bin/docker", *arguments]
        done = subprocess.run(command, env=self.env(), input="", capture_output=True, text=True, check=False)
        if done.returncode:
            raise LabError(f"docker {arguments[0]} failed: {done.stderr.strip()}")
        return done.stdout

    def _start(self, cleanup: contextlib.ExitStack) -> None:
        if reason := obstacle():
            raise LabError(f"cannot run the lab's Docker and kind: {reason}")
        debian = programs.debian_with_docker()
        daemons = Daemons()
        cleanup.callback(daemons.stop)
        self.dir = daemons.dir
        for folder in ("bin", "home", "tmp"):
            (self.dir / folder).mkdir()
        for program in (debian / "usr/bin/docker", debian / "usr/bin/kind", programs.kubernetes() / "kubectl"):
            (self.dir / "bin" / program.name).symlink_to(program)

        engine = [sys.executable, "-B", "-m", "lab.kind.engine", f"--state={self.dir}", f"--debian={debian}"]
        daemons.start("docker", [*UNSHARE, "--net", *engine])
        self._pid = daemons.pid("docker")
        daemons.wait_for(self._docker_answers, "Docker")
        # kind uses the network of this name if there is one.
        self.docker("network", "create", f"--subnet={NODE_NETWORK}", "kind")

    def _docker_answers(self) -> bool:
        with contextlib.suppress(LabError):
            return bool(self.docker("version"))
        return False
