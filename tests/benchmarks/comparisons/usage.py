"""Measuring 100,000 GPUs against the bare queries, on a Prometheus with default limits. Runs only by name."""

import argparse
import json
import os
import sys
import time
from collections import Counter
from statistics import median

from benchmarks import gpu_fleet
from benchmarks.arguments import at_least
from benchmarks.measure import Contender, run_once
from benchmarks.report import MB, print_rows, print_target
from lab.prometheus import PrometheusLab
from support.running import ROOT

ONLY_BY_NAME = True
# The same as in the product's survey.py.
AT_ONCE = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--devices", type=at_least(16), default=100_000, help="(default: %(default)s)")
    parser.add_argument("--minutes", type=at_least(10), default=240, help="the window (default: %(default)s)")
    parser.add_argument("--interval", type=at_least(1), default=30, help="of scrapes (default: %(default)s s)")


def run(options: argparse.Namespace) -> None:
    devices, end, window = options.devices, int(time.time()), options.minutes * 60
    read = {}

    def fault_in(output: str) -> str | None:
        read.update(json.loads(output))
        wrong = gpu_fleet.wrong_readings(devices, read["states"])
        return f"pods were misread: {wrong.most_common(3)}" if wrong else None

    env = {**os.environ, "PYTHONPATH": f"{ROOT / 'tests'}:{ROOT / 'collections'}"}
    print(f"Writing {options.minutes} minutes of {devices} GPUs")
    with PrometheusLab(stored=gpu_fleet.series(devices, end - window - 180, end, options.interval)) as lab:
        reader = [sys.executable, "-m", "benchmarks.usage_reader", lab.url, devices, end, window]
        sender = [sys.executable, "-m", "benchmarks.bare_queries", lab.url, AT_ONCE]
        ours, bare, slowest = [], [], []
        # A round takes minutes, so all are timed. The meter goes first, because it tells which queries to send.
        for number in range(options.runs):
            print(f"Timing round {number + 1} of {options.runs}")
            ours.append(run_once(Contender("the meter", reader, env, fault_in)))
            slowest.append(read["slowest"])
            bare.append(run_once(Contender("the bare queries", sender, env, _refusal_in, json.dumps(read["queries"]))))
    rows = {"the meter": ours, "its slowest query": slowest, f"{len(read['queries'])} bare queries": bare}
    print_rows(
        [("", "MEDIAN", "RANGE")]
        + [(name, f"{median(own):.2f} s", f"{min(own):.2f}-{max(own):.2f} s") for name, own in rows.items()]
    )
    states = Counter(state for own in read["states"].values() for state in own)
    print(f"\nRead as expected: {', '.join(f'{count} {state}' for state, count in states.items())}.")
    print(f"The meter's process took {read['peak_bytes'] / MB:.0f} MB.")
    print(f"Cores: {len(os.sched_getaffinity(0))}. Load average: {os.getloadavg()[0]:.1f}.")
    print_target("the meter's time", median(ours) / median(bare), 1.5, " times that of the bare queries")


def _refusal_in(output: str) -> str | None:
    return None if output.strip() == "success" else output
