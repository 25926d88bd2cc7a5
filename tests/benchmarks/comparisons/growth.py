"""CPU time at N and 10 N, for every rule and for the work around the rules. It needs no lab."""

import argparse
import gc
import re
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

from benchmarks.arguments import at_least
from benchmarks.growth.case import Case
from benchmarks.growth.catalog import CASES, rules_without_a_case
from benchmarks.measure import InvalidRun
from benchmarks.report import print_target

MOST_GROWTH = 12
# At this size a case shows what a run costs however little there is to do.
_SMALLEST = 2
_MOST_REPEATS = 3
# As in _ansible/task.py, which the cases do not go through.
_COLLECTOR_THRESHOLDS = 200_000, 50, 50


class Growth(NamedTuple):
    """CPU seconds."""

    fixed: float
    small: float
    large: float

    @property
    def factor(self) -> float:
        return (self.large - self.fixed) / max(self.small - self.fixed, 1e-6)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--size", type=at_least(20), default=50, help="N, an even number (default: %(default)s)")
    parser.add_argument("--only", default="", metavar="REGEX", help="run the cases whose names match")


def run(options: argparse.Namespace) -> None:
    if missing := rules_without_a_case():
        raise InvalidRun(f"add a case to tests/benchmarks/growth for {', '.join(missing)}")
    if not (cases := [case for case in CASES if re.search(options.only, case.name)]):
        raise InvalidRun(f"no case matches {options.only}")
    gc.set_threshold(*_COLLECTOR_THRESHOLDS)
    print("\n| Case | N | Fixed | At N | At 10 N | Growth |\n|---|--:|--:|--:|--:|--:|")
    factors = {}
    for case in cases:
        size = options.size // 2 * 2 * case.weight
        growth = _measure(case, size, options.runs)
        factors[case.name] = growth.factor
        times = " | ".join(f"{seconds * 1000:.0f} ms" for seconds in growth)
        print(f"| {case.name} | {size} | {times} | {growth.factor:.1f} |")
    worst = max(factors, key=factors.get)
    print(f"\nCases: {len(factors)}. Above the target: {sum(each > MOST_GROWTH for each in factors.values())}.")
    print_target(f"the largest growth ({worst})", factors[worst], MOST_GROWTH, " times")


def _measure(case: Case, size: int, runs: int) -> Growth:
    """The round with the median growth. A miss may be noise, so it gets more rounds, and all of them count."""
    rounds = []
    with case.at_sizes(_SMALLEST, size, 10 * size) as works:
        # The collector then goes through what the product makes, and not through what the case has planted.
        gc.collect()
        gc.freeze()
        while len(rounds) < runs or (_median(rounds).factor > MOST_GROWTH and len(rounds) < _MOST_REPEATS * runs):
            rounds.append(_round(*works))
        gc.unfreeze()
    return _median(rounds)


def _median(rounds: list[Growth]) -> Growth:
    return sorted(rounds, key=lambda each: each.factor)[len(rounds) // 2]


def _round(smallest: Callable, small: Callable, large: Callable) -> Growth:
    """A machine's speed drifts, so the short runs stand on both sides of the long one."""
    times = [_seconds(work) for work in (smallest, small, small, large, small, small, smallest)]
    return Growth(statistics.mean((times[0], times[6])), statistics.mean(times[1:3] + times[4:6]), times[3])


def _seconds(work: Callable) -> float:
    gc.collect()
    # Not the whole process: the stand-ins for web servers have threads in it.
    started = time.thread_time()
    work()
    return time.thread_time() - started
