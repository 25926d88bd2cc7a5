"""Run the modules under faults on fleets whose leaks and live work are known, and check the safety promises."""

import argparse
import signal
import sys

from chaos.campaign import ALL_FAULTS, deal, run_trials, summary
from chaos.sabotage import SABOTAGES
from chaos.verdict import Trial


def main():
    parser = argparse.ArgumentParser(prog="python -m chaos", description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="(default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="of the first run; with --runs 1, repeats that run")
    parser.add_argument("--at-once", type=int, default=6, help="(default: %(default)s)")
    parser.add_argument("--sabotage", choices=SABOTAGES, help="break the product, to see the campaign fail")
    faults = sorted({fault for _, fault in ALL_FAULTS})
    parser.add_argument("--fault", choices=faults, metavar="NAME", help="make only those of the runs that have it")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.stdout.reconfigure(line_buffering=True)
    seeds = range(options.seed, options.seed + options.runs)
    trials = [
        Trial(seed, "kubernetes", SABOTAGES[options.sabotage], options.sabotage) if options.sabotage else deal(seed)
        for seed in seeds
    ]
    trials = [trial for trial in trials if options.fault in (None, trial.fault)]
    if not trials:
        parser.error("no run is left; raise --runs")

    def report(trial):
        for violation in trial.violations:
            # In one piece, since several threads report.
            sys.stdout.write(f"seed {trial.seed}, {trial.module}, {trial.fault}: {violation}\n")
        if trial.seed % 50 == 49:
            print(f"... at seed {trial.seed}")

    print(summary(run_trials(trials, options.at_once, report)))
    return int(any(trial.violations for trial in trials))


if __name__ == "__main__":
    sys.exit(main())
