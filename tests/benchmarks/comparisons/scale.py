"""A whole `cleanup.yml --check` on 100,000 pods and 5,000 nodes against the same on 10,000. Runs only by name."""

import argparse
import contextlib

from benchmarks import fleet
from benchmarks.arguments import at_least
from benchmarks.comparisons.sweep import Sweep
from benchmarks.measure import compare
from benchmarks.report import MB, print_figures, print_target
from lab.kube import KubeLab

ONLY_BY_NAME = True
PODS_PER_NODE = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pods", type=at_least(1000), default=100_000, help="(default: %(default)s)")


def run(options: argparse.Namespace) -> None:
    contenders = []
    with contextlib.ExitStack() as labs:
        for pods in (options.pods, options.pods // 10):
            print(f"Planting {pods} pods")
            lab = labs.enter_context(KubeLab(nodes=pods // PODS_PER_NODE, kubelets="none", controllers=False))
            contenders.append(Sweep(lab, pods, fleet.plant(lab, pods)).playbook())
            contenders[-1].name += f", {pods} pods"
        large, small = compare(contenders, options.runs)
    print_figures([large, small], {"SMALL": small})
    print_target("the time for ten times the pods", large.median / small.median, 11, " times")
    print_target("its whole process tree", large.peak.whole_tree / MB, 400, " MB")
