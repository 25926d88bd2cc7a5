"""A throw-away Slurm cluster."""

import contextlib
import os
import re
import signal
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from lab import slurm_accounting, slurm_programs
from lab.base import Lab
from lab.daemons import SYSTEM_PATH, Daemons
from lab.errors import LabError
from lab.slurm_config import CONTROLLER_PORT, MOST_CLOUD_NODES, MOST_NODES, SlurmConfig
from lab.slurm_host import SlurmHost

KNOWN_VERSIONS = tuple(slurm_programs.SUITES)
# Those that the tests run on. Debian unstable changes daily, so its Slurm runs only on request.
VERSIONS = tuple(os.environ.get("NOLEAK_SLURM_VERSIONS", "").split() or ("22.05", "24.11"))
NOT_READY = {"UNKNOWN", "NOT_RESPONDING", "POWER_UP", "POWERING_UP", "POWERING_DOWN", "POWERED_DOWN"}
CLIENT_VARIABLES = ("SLURM", "SBATCH_", "SALLOC_", "SRUN_", "SQUEUE_", "SINFO_", "SCANCEL_", "SCONTROL_")
CLIENT_TIMEOUT = 120


@dataclass(frozen=True)
class Node:
    flags: set[str]  # With the base state.
    address: str
    hostname: str
    reason: str  # Without Slurm's "[user@time]"; empty if there is none.

    @classmethod
    def parse(cls, name: str, text: str) -> Self:
        def field(key: str, default: str) -> str:
            return found[1] if (found := re.search(rf"\s{key}=(\S+)", text)) else default

        reason = re.search(r"^ +Reason=(.*?)(?: \[[^\[\]]*@[^\[\]]*\])?$", text, re.MULTILINE)
        flags = set(re.findall(r"[A-Z_]+", field("State", "")))
        return cls(flags, field("NodeAddr", name), field("NodeHostName", name), reason[1] if reason else "")


class SlurmLab(Lab):
    """The cluster runs inside a `with` block. docs/lab.md describes the options."""

    def __init__(
        self,
        version: str = VERSIONS[-1],
        nodes: int = 2,
        cloud_nodes: int = 20,
        conf: str = "",
        show_cloud: bool = True,
        suspend_timeout: int = 8,
        resume_timeout: int = 120,
        accounting: bool = False,
    ) -> None:
        if version not in KNOWN_VERSIONS:
            raise LabError(f"the Slurm version must be one of {', '.join(KNOWN_VERSIONS)}, not {version!r}")
        if not (0 <= nodes <= MOST_NODES and 0 <= cloud_nodes <= MOST_CLOUD_NODES and nodes + cloud_nodes):
            raise LabError(f"a lab has at least one node, and at most {MOST_NODES} and {MOST_CLOUD_NODES} in the cloud")
        self.version = version
        self.nodes = [f"n{number}" for number in range(1, nodes + 1)]
        self._config = SlurmConfig(version, nodes, cloud_nodes, conf, show_cloud, suspend_timeout, resume_timeout)
        self._frozen: set[str] = set()
        self._accounting = accounting

    def env(self) -> dict[str, str]:
        """This process's environment with the lab's clients first on PATH, and nothing that would steer them."""
        kept = {key: value for key, value in os.environ.items() if not key.startswith(CLIENT_VARIABLES)}
        path = f"{self.bin}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
        return {**kept, "SLURM_CONF": str(self.conf), "PATH": path}

    def command(self, *words: object, user: str | None = None) -> list[str]:
        """An argument list that runs any program inside the lab. From there `bin` works for every user."""
        program, *arguments = map(str, words)
        if program in slurm_programs.CLIENTS:
            program = str(slurm_programs.BIN / program)
        return self._host.command([program, *arguments], user)

    def run(self, *words: object, input: str | None = None, user: str | None = None) -> str:
        command, shown = self.command(*words, user=user), " ".join(map(str, words))[:400]
        try:
            done = subprocess.run(
                # With preexec_fn, Python would copy this whole process for each command.
                ["setpriv", "--pdeathsig=KILL", *command],
                input=(input or "").encode(errors="surrogateescape"),
                env={"PATH": f"{self.bin}:{SYSTEM_PATH}", "LANG": "C.UTF-8"},
                cwd=self.dir / "jobs",
                capture_output=True,
                timeout=CLIENT_TIMEOUT,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise LabError(f"{shown} took more than {CLIENT_TIMEOUT} s") from None
        if done.returncode:  # scontrol prints some errors on standard output.
            raise LabError(f"{shown} failed: {(done.stderr + done.stdout[-400:]).decode(errors='replace').strip()}")
        return done.stdout.decode(errors="surrogateescape")

    def node(self, name: str) -> Node:
        """Read from the text output, as a witness that shares nothing with a reader of the JSON."""
        return Node.parse(name, self.run("scontrol", "show", "node", name))

    def power_up(self, name: str, address: str = "127.0.2.1", hostname: str | None = None) -> None:
        """Do a ResumeProgram's work, and return once the node can run jobs."""
        if name in self._host.started:  # The instance of an earlier life, which no SuspendProgram ended.
            self.stop_node(name)
        self._daemons.wait_for(lambda: "POWERING_DOWN" not in self._flags(name), f"{name} to finish powering down")
        if "POWERED_DOWN" in self._flags(name):
            self.run("scontrol", "update", f"NodeName={name}", "State=POWER_UP")
            self._daemons.wait_for(lambda: "POWERING_UP" in self._flags(name), f"Slurm to resume {name}", 30)
        hostname = hostname or f"ip-{address.replace('.', '-')}"
        update = ("scontrol", "update", f"NodeName={name}", f"NodeAddr={address}", f"NodeHostName={hostname}")
        self.run(*update)
        # Slurm ignores a boot from before its request, and can place a boot one whole second too early.
        time.sleep(1.02 - time.time() % 1)
        self.start_node(name)
        self.run(*update)  # 24.11 has replaced both with where the registration came from.

    def start_node(self, name: str) -> None:
        self._start_slurmd(name)
        self._wait_for_node(name)

    def stop_node(self, name: str) -> None:
        """Pull the plug: slurmd and the node's jobs end, and the controller is not told."""
        self._host.stop(name, signal.SIGKILL)

    def power_log(self) -> list[str]:
        """Calls of the two power programs, such as "resume cloud-1" and "suspend cloud-[1-2]"."""
        return (self.dir / "power.log").read_text().splitlines()

    def submit(self, *options: object, script: str = "sleep 600", user: str | None = None) -> str:
        text = script if script.startswith("#!") else f"#!/bin/sh\n{script}\n"
        return self.run("sbatch", "--parsable", *options, input=text, user=user).strip()

    def job_state(self, job: str) -> str | None:
        """None once the job has left the queue. Of an array or a heterogeneous job, the state of its first row."""
        try:
            states = self.run("squeue", "--noheader", f"--jobs={job}", "--format=%T").split()
        except LabError as error:
            if "Invalid job id specified" not in str(error):
                raise
            return None
        return states[0] if states else None

    @contextlib.contextmanager
    def controller_down(self) -> Iterator[None]:
        self._host.stop("slurmctld", signal.SIGTERM)  # On which it saves its state.
        try:
            yield
        finally:
            self._start_controller()
            # Until it has heard from a node, some seconds later, it runs nothing there and refuses some updates.
            nodes = self._host.started - self._frozen - {"munged", "slurmctld", "mariadbd", "slurmdbd"}
            self._daemons.wait_for(lambda: not any("UNKNOWN" in self._flags(name) for name in nodes), "the nodes")

    def controller_hung(self) -> contextlib.AbstractContextManager[None]:
        return self.frozen("slurmctld")

    @contextlib.contextmanager
    def frozen(self, name: str) -> Iterator[None]:
        """Silence a node's slurmd for the length of a `with` block. Its jobs run on."""
        self._host.signal(name, signal.SIGSTOP)
        self._frozen.add(name)
        try:
            yield
        finally:
            self._frozen.discard(name)
            if name in self._host.started:
                self._host.signal(name, signal.SIGCONT)

    def _start(self, cleanup: contextlib.ExitStack) -> None:
        tree = slurm_programs.tree(self.version)
        self._daemons = Daemons()
        cleanup.callback(self._daemons.stop)
        self.dir = self._daemons.dir
        self.bin, self.conf = self.dir / "bin", self.dir / "etc/slurm.conf"
        self._host = SlurmHost(self._daemons, tree)
        if self._accounting:
            self._config = replace(self._config, extra=slurm_accounting.settings(self.dir) + self._config.extra)
        self._config.write(self.dir)

        files = {"key-file": "munge.key", "socket": "munge.sock", "pid-file": "munge.pid", "seed-file": "munge.seed"}
        options = [f"--{option}={self.dir / file}" for option, file in files.items()]
        self._host.start("munged", "munged", "--foreground", "--force", *options)
        self._daemons.wait_for((self.dir / "munge.sock").exists, "munged")
        if self._accounting:
            slurm_accounting.start(self._host, self._daemons)
        self._start_controller()
        for name in self.nodes:
            self._start_slurmd(name)
        for name in self.nodes:
            self._wait_for_node(name)

    def _start_controller(self) -> None:
        self._host.start("slurmctld", "slurmctld", "-D", "-i")
        # A client that finds the port closed sleeps for a second.
        self._daemons.wait_for(lambda: self._host.listens(CONTROLLER_PORT), "slurmctld to listen")
        self._daemons.wait_for(self._controller_answers, "slurmctld to answer")

    def _controller_answers(self) -> bool:
        try:
            self.run("scontrol", "show", "partition")
        except LabError:
            return False
        return True

    def _start_slurmd(self, name: str) -> None:
        # -b reports a fresh boot, which the controller expects of a node that it has resumed.
        boot = [] if name in self.nodes else ["-b"]
        self._host.start(name, "slurmd", "-D", *boot, "-N", name, "-d", slurm_programs.BIN / "slurmstepd")

    def _wait_for_node(self, name: str) -> None:
        self._daemons.wait_for(lambda: not self._flags(name) & NOT_READY, f"{name} to register", 60)

    def _flags(self, name: str) -> set[str]:
        try:
            return self.node(name).flags
        except LabError as error:
            if self._config.show_cloud or "not found" not in str(error):
                raise
            return {"POWERED_DOWN"}  # Which 22.05 hides.
