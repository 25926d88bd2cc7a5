"""Prints figures and targets."""

import os
from collections.abc import Mapping, Sequence

from benchmarks.measure import Figures

MB = 1_000_000


def print_figures(figures: Sequence[Figures], baselines: Mapping[str, Figures]) -> None:
    rows = [("", "MEDIAN", "RANGE", *(f"/ {name}" for name in baselines), "LARGEST RSS", "TREE PSS")]
    rows += [
        (
            each.name,
            f"{each.median:.2f} s",
            f"{min(each.seconds):.2f}-{max(each.seconds):.2f} s",
            *(f"{each.median / baseline.median:.2f}" for baseline in baselines.values()),
            *(f"{size / MB:.0f} MB" for size in each.peak),
        )
        for each in figures
    ]
    print_rows(rows)
    load = ", ".join(f"{average:.1f}" for average in os.getloadavg())
    print(f"\nTimed runs: {len(figures[0].seconds)}. Cores: {len(os.sched_getaffinity(0))}. Load average: {load}.")


def print_rows(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print()
    for name, *cells in rows:
        print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")


def print_target(what: str, value: float, most: float, unit: str = "") -> None:
    print(f"Target {'met' if value <= most else 'MISSED'}: {what} is {value:.2f}{unit}, at most {most:g}{unit}")
