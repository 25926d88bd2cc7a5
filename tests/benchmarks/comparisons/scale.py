"""A whole `cleanup.yml --check` on 150,000 pods and 5,000 nodes against the same on 10,000. Runs only by name."""

import argparse
import contextlib

from benchmarks import fleet
from benchmarks.arguments import at_least
from benchmarks.comparisons.sweep import Sweep
from benchmarks.measure import compare
from benchmarks.report import MB, print_figures, print_target

ONLY_BY_NAME = True
# Kubernetes supports 150,000 pods on 5,000 nodes.
PODS_PER_NODE = 30
TIMES_LARGER = 15


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pods", type=at_least(4500), default=150_000, help="(default: %(default)s)")


def run(options: argparse.Namespace) -> None:
    contenders = []
    with contextlib.ExitStack() as labs:
        for pods in map(fleet.in_whole_namespaces, (options.pods, options.pods // TIMES_LARGER)):
            print(f"Planting {pods} pods")
            lab = labs.enter_context(fleet.large_lab(pods // PODS_PER_NODE))
            contenders.append(Sweep(lab, pods, fleet.multiply(lab, pods)).playbook())
            contenders[-1].name += f", {pods} pods"
        large, small = compare(contenders, options.runs)
    print_figures([large, small], {"SMALL": small})
    print_target(f"the time for {TIMES_LARGER} times the pods", large.median / small.median, 16, " times")
    print_target("its largest process", large.peak.largest_process / MB, 300, " MB")
