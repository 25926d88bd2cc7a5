"""The requests of a run, counted on a fleet and over many namespaces with leaks, and on a tenth of each."""

import argparse
import tempfile
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import NamedTuple

from benchmarks import fleet
from benchmarks.arguments import at_least
from benchmarks.measure import InvalidRun
from benchmarks.report import print_rows, print_target
from lab.api import THREADS
from lab.kube import KubeLab
from lab.proxy import FaultProxy, Request
from support import custom_kinds, spread_leaks
from support.running import run_playbook
from support.scene import Scene

READS_FOR_A_NAMESPACE = 3
NOTICE_SECONDS = 2


class Counts(NamedTuple):
    lists: int
    further_pages: int
    single_reads: int
    writes: int
    full_pod_lists: int

    @property
    def reads(self) -> int:
        return self.lists + self.further_pages + self.single_reads


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pods", type=at_least(1000), default=10_000, help="(default: %(default)s)")
    parser.add_argument("--namespaces", type=at_least(10), default=200, help="(default: %(default)s)")
    parser.add_argument("--only", choices=("pods", "namespaces"), help="(default: each in turn)")


def run(options: argparse.Namespace) -> None:
    if options.only != "namespaces":
        _compare_fleets(options.pods)
    if options.only != "pods":
        _compare_spreads(options.namespaces)


def _print_counts(counted: Mapping[str, Counts]) -> None:
    headings = ("", *(field.replace("_", " ").upper() for field in Counts._fields))
    print_rows([headings, *((name, *map(str, counts)) for name, counts in counted.items())])


def _compare_fleets(pods: int) -> None:
    small, large = (_count(fleet.in_whole_namespaces(size)) for size in (pods // 10, pods))
    _print_counts({**small, **large})
    growth = max(
        (many.lists + many.single_reads) / (few.lists + few.single_reads)
        for few, many in zip(small.values(), large.values(), strict=True)
    )
    print_target("the growth of reads, further pages aside, for ten times the pods", growth, 2, " times")
    print_target("the number of full lists of pods", max(each.full_pod_lists for each in large.values()), 1)


def _count(pods: int) -> dict[str, Counts]:
    print(f"\nCounting requests for {pods} pods")
    counted = {}
    with fleet.large_lab(fleet.nodes_for(pods)) as lab, FaultProxy(lab) as proxy:
        leaks = len(fleet.multiply(lab, pods))
        env = {**lab.env(), "KUBECONFIG": str(proxy.kubeconfig)}
        for arguments, outcome in ((["cleanup.yml", "--check"], "planned"), (["cleanup.yml"], "done")):
            proxy.clear()
            done = run_playbook(*arguments, env=env, variables={"noleak_min_age": 0, "noleak_max_owners": pods})
            if done.returncode or f"{leaks} leaks, 0 suspects: {leaks} {outcome}." not in done.stdout:
                raise InvalidRun(f"expected {leaks} {outcome} in:\n{done.stdout[-2000:]}")
            counted[f"{' '.join(arguments)}, {pods} pods"] = _classify(proxy.requests)
    return counted


def _compare_spreads(namespaces: int) -> None:
    for count in (namespaces // 10, namespaces):
        print(f"\nCounting requests for {count} namespaces, each with a leak")
        counted = _count_spread(count)
        _print_counts(counted)
        for name, counts in counted.items():
            what = f"the number of reads for each of {count} namespaces ({name})"
            print_target(what, counts.reads / count, READS_FOR_A_NAMESPACE)


def _count_spread(namespaces: int) -> dict[str, Counts]:
    with (
        KubeLab(kubelets="none", controllers=False) as lab,
        FaultProxy(lab) as proxy,
        tempfile.TemporaryDirectory() as history_dir,
        ThreadPoolExecutor(THREADS) as pool,
    ):
        custom_kinds.install(lab.api, spread_leaks.CUSTOM_KINDS)

        def plant(number: int) -> tuple[list, dict]:
            return spread_leaks.plant(Scene(lab), number)

        def sweep(outcome: str, **options: object) -> Counts:
            proxy.clear()
            limits = {"max_owners": namespaces, "max_fleet_percent": 100, "timeout": "150s"}
            result = any_scene.sweep(via=proxy, namespaces=None, gangs=True, **limits, **options)
            if result.failed or not result["summary"][outcome]:
                raise InvalidRun(f"expected some {outcome}, not {result['summary']}: {result.get('msg')}")
            due.extend(
                datetime.fromisoformat(each["due"]).timestamp() for each in result["findings"] if each.get("due")
            )
            return _classify(proxy.requests)

        def check(planted: list[tuple[list, dict]]) -> None:
            if not all(any_scene.gone(*leaks) and any_scene.untouched(live) for leaks, live in planted):
                raise InvalidRun("the run did not leave exactly the live work")

        any_scene, due = Scene(lab), []
        planted = list(pool.map(plant, range(namespaces)))
        counted = {"a plain run": sweep("done")}
        check(planted)

        planted = list(pool.map(plant, range(namespaces)))
        oversight = {"history_dir": history_dir, "notice": f"{NOTICE_SECONDS}s"}
        counted["with a history, giving notices"] = sweep("warned", **oversight)
        time.sleep(max(0, max(due) + 1 - time.time()))
        counted["with a history, after the notices"] = sweep("done", **oversight)
        check(planted)
    return counted


def _classify(requests: list[Request]) -> Counts:
    reads = [request for request in requests if request.method == "GET"]
    pages = [request for request in reads if "limit=" in request.path]
    lists = [request for request in pages if "continue=" not in request.path]
    full = [r for r in lists if r.path.startswith("/api/v1/pods?") and "Metadata" not in r.headers["Accept"]]
    return Counts(len(lists), len(pages) - len(lists), len(reads) - len(pages), len(requests) - len(reads), len(full))
