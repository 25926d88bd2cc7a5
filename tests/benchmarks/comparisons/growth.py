"""CPU time at N and 10 N, for every rule and for the work around the rules. It needs no lab."""

import argparse
import gc
import re
import time
from typing import NamedTuple

from benchmarks.arguments import at_least
from benchmarks.growth.case import Case
from benchmarks.growth.catalog import CASES, rules_without_a_case
from benchmarks.measure import InvalidRun
from benchmarks.report import print_target

MOST_GROWTH = 12
# At this size a case shows what a run costs however little there is to do.
_SMALLEST = 2


class Growth(NamedTuple):
    """CPU seconds."""

    fixed: float
    small: float
    large: float

    @property
    def factor(self) -> float:
        return (self.large - self.fixed) / max(self.small - self.fixed, 1e-6)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--size", type=at_least(20), default=100, help="N, an even number (default: %(default)s)")
    parser.add_argument("--only", default="", metavar="REGEX", help="run the cases whose names match")


def run(options: argparse.Namespace) -> None:
    if missing := rules_without_a_case():
        raise InvalidRun(f"add a case to tests/benchmarks/growth for {', '.join(missing)}")
    if not (cases := [case for case in CASES if re.search(options.only, case.name)]):
        raise InvalidRun(f"no case matches {options.only}")
    print("\n| Case | N | Fixed | At N | At 10 N | Growth |\n|---|--:|--:|--:|--:|--:|")
    factors = {}
    for case in cases:
        size = options.size // 2 * 2 * case.weight
        growth = _measure(case, size, options.runs)
        # Other programs only ever add time. So a miss is measured again, and each size keeps its best.
        for _ in range(2):
            if growth.factor > MOST_GROWTH:
                growth = Growth(*map(min, growth, _measure(case, size, options.runs)))
        factors[case.name] = growth.factor
        times = " | ".join(f"{seconds * 1000:.0f} ms" for seconds in growth)
        print(f"| {case.name} | {size} | {times} | {growth.factor:.1f} |")
    worst = max(factors, key=factors.get)
    print(f"\nCases: {len(factors)}. Above the target: {sum(each > MOST_GROWTH for each in factors.values())}.")
    print_target(f"the largest growth ({worst})", factors[worst], MOST_GROWTH, " times")


def _measure(case: Case, size: int, runs: int) -> Growth:
    return Growth(*(_best_time(case, each, runs) for each in (_SMALLEST, size, 10 * size)))


def _best_time(case: Case, size: int, runs: int) -> float:
    times = []
    with case.at_size(size) as work:
        for _ in range(runs):
            # The collector goes through what the product makes, and not through what the case has planted.
            gc.freeze()
            # The stand-ins for web servers have threads of their own.
            started = time.thread_time()
            work()
            times.append(time.thread_time() - started)
            gc.collect()
    gc.unfreeze()
    return min(times)
