"""The reset of stale node addresses against the bare commands that read, update and read back."""

import argparse
import re
import sys

from benchmarks.arguments import at_least
from benchmarks.measure import Contender, compare, module_contender
from benchmarks.report import print_figures, print_target
from lab.slurm import VERSIONS, SlurmLab
from support.running import ROOT, playbook_env

STALE_ONE_IN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--nodes", type=at_least(STALE_ONE_IN), default=10000, help="(default: %(default)s)")
    parser.add_argument("--version", choices=VERSIONS, help="(default: each in turn)")


def run(options: argparse.Namespace) -> None:
    for version in [options.version] if options.version else VERSIONS:
        print(f"\n{options.nodes // STALE_ONE_IN} stale nodes among {options.nodes}, on Slurm {version}")
        with SlurmLab(version, nodes=1, cloud_nodes=options.nodes) as lab:
            fleet = StaleFleet(lab, options.nodes)
            module, bare = compare([fleet.module(), fleet.bare()], options.runs)
        print_figures([module, bare], {"BARE": bare})
        print_target("the module's time over that of the bare commands", module.median / bare.median, 1.4)


class StaleFleet:
    """The contenders. Each must reset every cloud node's address, and leave that of the on-premises node."""

    def __init__(self, lab: SlurmLab, nodes: int) -> None:
        self.lab, self.env = lab, playbook_env(lab.env())
        # Scattered, so that no range shortens the update.
        self.stale = range(STALE_ONE_IN, nodes + 1, STALE_ONE_IN)

    def module(self) -> Contender:
        return module_contender("slurm_node_reset", {}, self.env, self._fault, self._plant)

    def bare(self) -> Contender:
        read = ["sinfo"] if self.lab.version == "22.05" else ["scontrol", "show", "nodes"]
        command = [sys.executable, ROOT / "tests/benchmarks/bare_reset.py", *read, "--json"]
        return Contender("bare read, update and read back", command, self.env, self._fault, prepare=self._plant)

    def _plant(self) -> None:
        names = ",".join(f"cloud-{number}" for number in self.stale)
        addresses = ",".join(f"127.1.{number // 250}.{number % 250 + 1}" for number in self.stale)
        self.lab.run("scontrol", "update", f"NodeName={names}", f"NodeAddr={addresses}", f"NodeHostName={addresses}")

    def _fault(self, _output: str) -> str | None:
        rows = self.lab.run("scontrol", "--oneliner", "show", "nodes")
        found = re.findall(r"^NodeName=(\S+) .*? NodeAddr=(\S+) NodeHostName=(\S+)", rows, re.MULTILINE)
        addressed = [name for name, address, hostname in found if {address, hostname} != {name}]
        return (
            None if addressed == self.lab.nodes else f"{len(addressed)} nodes have an address, such as {addressed[:3]}"
        )
