"""The requests that one cleanup.yml makes, counted on a fleet and on a tenth of it."""

import argparse
from typing import NamedTuple

from benchmarks import fleet
from benchmarks.arguments import at_least
from benchmarks.measure import InvalidRun
from benchmarks.report import print_rows, print_target
from lab.kube import KubeLab
from lab.proxy import FaultProxy, Request
from support.running import run_playbook


class Counts(NamedTuple):
    lists: int
    further_pages: int
    single_reads: int
    writes: int
    full_pod_lists: int


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pods", type=at_least(1000), default=10_000, help="(default: %(default)s)")


def run(options: argparse.Namespace) -> None:
    small, large = (_count(pods) for pods in (options.pods // 10, options.pods))
    headings = ("", *(field.replace("_", " ").upper() for field in Counts._fields))
    print_rows([headings, *((name, *map(str, counts)) for name, counts in {**small, **large}.items())])
    growth = max(
        (many.lists + many.single_reads) / (few.lists + few.single_reads)
        for few, many in zip(small.values(), large.values(), strict=True)
    )
    print_target("the growth of reads, further pages aside, for ten times the pods", growth, 2, " times")
    print_target("the number of full lists of pods", max(each.full_pod_lists for each in large.values()), 1)


def _count(pods: int) -> dict[str, Counts]:
    print(f"\nCounting requests for {pods} pods")
    counted = {}
    with KubeLab(nodes=fleet.nodes_for(pods), kubelets="none", controllers=False) as lab, FaultProxy(lab) as proxy:
        leaks = len(fleet.plant(lab, pods))
        env = {**lab.env(), "KUBECONFIG": str(proxy.kubeconfig)}
        for arguments, outcome in ((["cleanup.yml", "--check"], "planned"), (["cleanup.yml"], "done")):
            proxy.clear()
            done = run_playbook(*arguments, env=env, variables={"noleak_min_age": 0, "noleak_max_owners": pods})
            if done.returncode or f"{leaks} leaks, 0 suspects: {leaks} {outcome}." not in done.stdout:
                raise InvalidRun(f"expected {leaks} {outcome} in:\n{done.stdout[-2000:]}")
            counted[f"{' '.join(arguments)}, {pods} pods"] = _classify(proxy.requests)
    return counted


def _classify(requests: list[Request]) -> Counts:
    reads = [request for request in requests if request.method == "GET"]
    pages = [request for request in reads if "limit=" in request.path]
    lists = [request for request in pages if "continue=" not in request.path]
    full = [r for r in lists if r.path.startswith("/api/v1/pods?") and "Metadata" not in r.headers["Accept"]]
    return Counts(len(lists), len(pages) - len(lists), len(reads) - len(pages), len(requests) - len(reads), len(full))
