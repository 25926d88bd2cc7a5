"""Compare the collection with other ways to do the same work. With no name, every comparison runs."""

import argparse
import compileall
import signal
import sys

from benchmarks.arguments import at_least
from benchmarks.comparisons import COMPARISONS
from benchmarks.measure import InvalidRun
from lab.errors import LabError
from support.running import ROOT


def parse_arguments() -> list[argparse.Namespace]:
    """The options of each comparison to run."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    names = parser.add_subparsers(dest="name")
    for name, comparison in COMPARISONS.items():
        own = names.add_parser(name, help=comparison.__doc__, description=comparison.__doc__)
        own.add_argument("--runs", type=at_least(1), default=3, help="timed runs of each command (default: 3)")
        comparison.add_arguments(own)
    options = parser.parse_args()
    usual = [name for name, comparison in COMPARISONS.items() if not hasattr(comparison, "ONLY_BY_NAME")]
    return [options] if options.name else [parser.parse_args([name]) for name in usual]


def main() -> int:
    selected = parse_arguments()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.stdout.reconfigure(line_buffering=True)
    compileall.compile_dir(ROOT / "plugins", quiet=1)
    try:
        for options in selected:
            COMPARISONS[options.name].run(options)
    except (InvalidRun, LabError) as error:
        print(f"benchmarks: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


if __name__ == "__main__":
    sys.exit(main())
