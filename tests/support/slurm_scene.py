"""What the tests of slurm_node_reset share: a lab, and clients that log their calls and can be made to misbehave."""

import contextlib
import shlex
from concurrent.futures import ThreadPoolExecutor

from lab.slurm import SlurmLab
from lab.wait import until
from support.running import run_module, start_module

CLIENT = """#!/bin/sh
echo "{name} $*" >>{folder}/calls
. {folder}/fault
exec {real} "$@"
"""
READS_NODES = '"sinfo "*|*"show nodes"*'
REPLACEMENT = "Static node maintenance: unhealthy node is being replaced"


class SlurmScene:
    def __init__(self, lab: SlurmLab) -> None:
        self.lab, self.folder = lab, lab.dir / "spy"
        self.folder.mkdir()
        for name in ("scontrol", "sinfo", "squeue"):
            paths = {"folder": shlex.quote(str(self.folder)), "real": shlex.quote(str(lab.bin / name))}
            (self.folder / name).write_text(CLIENT.format(name=name, **paths))
            (self.folder / name).chmod(0o755)
        (self.folder / "fault").touch()

    @classmethod
    @contextlib.contextmanager
    def started(cls, version, **options):
        with SlurmLab(version, **{"nodes": 1, **options}) as lab:
            yield cls(lab)

    def run(self, env=None, check=False, **options):
        return run_module("slurm_node_reset", self._begin(options), env or self.lab.env(), check=check)

    def start(self, env, **options):
        return start_module("slurm_node_reset", self._begin(options), env)

    def _begin(self, options):
        (self.folder / "calls").write_text("")
        return {"slurm_bin_dir": self.folder, "min_age": 0, "timeout": 40, **options}

    @property
    def updates(self):
        """Those of the last run."""
        return [call for call in (self.folder / "calls").read_text().splitlines() if call.startswith("scontrol update")]

    @contextlib.contextmanager
    def fault(self, pattern, script):
        """Runs `script` ahead of each command that matches the shell pattern."""
        file = self.folder / "fault"
        outer = file.read_text()
        file.write_text(f'{outer}case "${{0##*/}} $*" in {pattern}) {script};; esac\n')
        try:
            yield
        finally:
            file.write_text(outer)

    @contextlib.contextmanager
    def held_still(self):
        """The module reads the nodes and jobs as they are now, so that it need not race a state that soon passes."""
        read_nodes = ("sinfo",) if self.lab.version == "22.05" else ("scontrol", "show", "nodes")
        nodes, jobs = self.folder / "nodes.json", self.folder / "jobs.json"
        nodes.write_text(self.lab.run(*read_nodes, "--json"))
        jobs.write_text(self.lab.run("squeue", "--json"))
        with self.fault(READS_NODES, f"exec cat {nodes}"), self.fault('"squeue "*', f"exec cat {jobs}"):
            yield

    def pretending(self, **settings):
        """The module reads these values in place of the controller's own."""
        edits = " ".join(f"-e 's/^{name} .*/{name} = {value}/'" for name, value in settings.items())
        return self.fault('*"show config"', f"{self.lab.bin}/scontrol show config | sed {edits}; exit")

    def update(self, nodes, *fields):
        self.lab.run("scontrol", "update", f"NodeName={nodes}", *fields)

    def give_address(self, *numbers):
        for number in numbers:
            self.update(f"cloud-{number}", f"NodeAddr=127.0.2.{number}", f"NodeHostName=old-{number}")

    def power_up(self, *numbers):
        with ThreadPoolExecutor(len(numbers)) as pool:
            list(pool.map(lambda number: self.lab.power_up(f"cloud-{number}", f"127.0.2.{number}"), numbers))

    def lose(self, *numbers):
        """Their machines vanish. The flag is set at once, where Slurm would set it at its next ping."""
        for number in numbers:
            self.lab.stop_node(f"cloud-{number}")
            self.update(f"cloud-{number}", "State=NoResp")
            self.await_flag(number, "NOT_RESPONDING")

    def begin_replacing(self, *numbers):
        """As ParallelCluster does to a static node, before it launches an instance and sets the address."""
        for name in (f"cloud-{number}" for number in numbers):
            self.update(name, "State=DOWN", f"Reason={REPLACEMENT}", f"NodeAddr={name}", f"NodeHostName={name}")

    def occupy(self, *numbers):
        jobs = [self.lab.submit("--partition=cloud", f"--nodelist=cloud-{number}") for number in numbers]
        until(lambda: all(self.lab.job_state(job) == "RUNNING" for job in jobs), "the jobs to run")
        return jobs

    def has_address(self, number):
        node = self.lab.node(f"cloud-{number}")
        return {node.address, node.hostname} != {f"cloud-{number}"}

    def flags(self, number):
        return self.lab.node(f"cloud-{number}").flags

    def is_off(self, number):
        return bool(self.flags(number) & {"POWERING_DOWN", "POWERED_DOWN"})

    def await_flag(self, number, flag):
        until(lambda: flag in self.flags(number), f"cloud-{number} to be {flag}")
