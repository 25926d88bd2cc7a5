"""Sweep generated fleets of live and keep-marked work in check mode. Any planned change is a failure."""

import argparse
import contextlib
import signal
import sys
import time

from healthy.campaign import SHAPES, SYSTEMS, deal, failure_lines, run_fleets, summary
from healthy.product import NoSuchProduct, Product, product_at
from lab.slurm import VERSIONS
from support.workers import DEFAULT_JOBS


def main():
    parser = argparse.ArgumentParser(prog="python -m healthy", description=__doc__)
    parser.add_argument("--fleets", type=int, default=1000, help="(default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="of the first fleet; with --fleets 1, repeats that fleet")
    parser.add_argument("--jobs", type=int, default=DEFAULT_JOBS, help="each has a core (default: %(default)s)")
    about = "of the Kubernetes fleets get the sweep with namespaces, which costs the most (default: %(default)s)"
    parser.add_argument("--scoped-percent", type=int, choices=range(101), default=100, metavar="N", help=about)
    parser.add_argument("--shape", choices=SHAPES, metavar="NAME", help="plant only this shape in each fleet")
    parser.add_argument("--system", choices=SYSTEMS, help="run only those of the fleets that are of this system")
    parser.add_argument("--slurm", choices=VERSIONS, default=VERSIONS[-1], help="(default: %(default)s)")
    parser.add_argument("--product", metavar="REV", help="run the modules of this commit, or of this folder")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.stdout.reconfigure(line_buffering=True)
    fleets = [deal(seed, options.shape) for seed in range(options.seed, options.seed + options.fleets)]
    fleets = [fleet for fleet in fleets if options.system in (None, fleet.system)]
    if not fleets:
        parser.error("no fleet is left; raise --fleets")

    with contextlib.ExitStack() as stack:
        try:
            product = Product() if options.product is None else stack.enter_context(product_at(options.product))
        except NoSuchProduct as error:
            parser.error(str(error))
        shown, began = 0, time.monotonic()

        def progress(done, verdicts):
            nonlocal shown
            failures = verdicts[product].failures
            minutes = (time.monotonic() - began) / 60
            line = f"... {done} of {len(fleets)} fleets, {len(failures)} failures, {minutes:.1f} min"
            print(*failure_lines(failures[shown:]), line, sep="\n")
            shown = len(failures)

        verdict = run_fleets(fleets, [product], options.slurm, progress, options.jobs, options.scoped_percent)[product]
    print(summary(verdict))
    return int(bool(verdict.failures))


if __name__ == "__main__":
    sys.exit(main())
