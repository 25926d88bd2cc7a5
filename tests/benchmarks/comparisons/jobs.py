"""The cancelling of leaked Slurm jobs against the bare commands that read, cancel and read back."""

import argparse
import sys
import time

from benchmarks.arguments import at_least
from benchmarks.measure import Contender, compare, module_contender
from benchmarks.report import print_figures, print_target
from lab.slurm import VERSIONS, SlurmLab
from support.running import ROOT, playbook_env

LEAKED_ONE_IN = 5
PURGED_AFTER = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=at_least(LEAKED_ONE_IN), default=5000, help="(default: %(default)s)")
    parser.add_argument("--version", choices=VERSIONS, help="(default: each in turn)")


def run(options: argparse.Namespace) -> None:
    for version in [options.version] if options.version else VERSIONS:
        print(f"\n{options.jobs // LEAKED_ONE_IN} leaked jobs among {options.jobs}, on Slurm {version}")
        conf = f"MaxJobCount={4 * options.jobs}\nMinJobAge={PURGED_AFTER}\nSchedulerParameters=defer"
        with SlurmLab(version, nodes=1, cloud_nodes=0, conf=conf) as lab:
            queue = Queue(lab, options.jobs)
            module, bare = compare([queue.module(), queue.bare()], options.runs)
        print_figures([module, bare], {"BARE": bare})
        print_target("the module's time over that of the bare commands", module.median / bare.median, 1.4)


class Queue:
    """The contenders. Each must cancel the leaked jobs, which are pending, and no other."""

    def __init__(self, lab: SlurmLab, jobs: int) -> None:
        self.lab, self.env = lab, playbook_env(lab.env())
        self.leaked, self.live = jobs // LEAKED_ONE_IN, jobs - jobs // LEAKED_ONE_IN
        self._submit("live", self.live)

    def module(self) -> Contender:
        options = {"target": "slurm", "min_age": 0, "live_runs": {"ci": ["live"]}}
        return module_contender("orphan_sweep", options, self.env, self._fault, self._plant)

    def bare(self) -> Contender:
        command = [sys.executable, ROOT / "tests/benchmarks/bare_cancel.py", "run:ci/dead"]
        return Contender("bare read, cancel and read back", command, self.env, self._fault, prepare=self._plant)

    def _plant(self) -> None:
        self._submit("dead", self.leaked)
        # Otherwise the last run's cancelled jobs would still be listed.
        time.sleep(PURGED_AFTER)

    def _submit(self, run: str, count: int) -> None:
        sbatch = f"sbatch --begin=now+1day --comment=noleak-owner=run:ci/{run} --wrap true"
        for start in range(0, count, 500):
            self.lab.run("sh", "-c", f"seq {min(500, count - start)} | xargs -P 4 -I _ {sbatch}")

    def _fault(self, _output: str) -> str | None:
        comments = self.lab.run("squeue", "--noheader", "--format=%k").split()
        return None if comments == ["noleak-owner=run:ci/live"] * self.live else f"{len(comments)} jobs are left"
