"""Run the modules under faults on fleets whose leaks and live work are known, and check the safety promises."""

import argparse
import signal
import sys
import time

from chaos.campaign import ALL_FAULTS, deal, run_trials, summary
from chaos.coverage import missing
from chaos.sabotage import SABOTAGES
from chaos.verdict import Trial
from support.workers import DEFAULT_JOBS

# From this many runs on, every rule and every action must fire.
FULL_CAMPAIGN = 1000
PROGRESS_EVERY = 25


def main():
    parser = argparse.ArgumentParser(prog="python -m chaos", description=__doc__)
    parser.add_argument("--runs", type=int, default=FULL_CAMPAIGN, help="(default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="of the first run; with --runs 1, repeats that run")
    parser.add_argument("--jobs", type=int, default=DEFAULT_JOBS, help="each has a core (default: %(default)s)")
    parser.add_argument("--at-once", type=int, default=4, help="runs in each job (default: %(default)s)")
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

    ended, began = [], time.monotonic()

    def report(trial):
        ended.append(trial)
        for violation in trial.violations:
            print(f"seed {trial.seed}, {trial.module}, {trial.fault}: {violation}")
        if len(ended) % PROGRESS_EVERY == 0:
            failed, minutes = sum(bool(each.violations) for each in ended), (time.monotonic() - began) / 60
            print(f"... {len(ended)} of {len(trials)} runs, {failed} failed, {minutes:.1f} min")

    try:
        run_trials(trials, options.at_once, report, options.jobs)
    finally:
        # Also of a campaign that was stopped.
        if ended:
            print(summary(sorted(ended, key=lambda trial: trial.seed)))
    if has_gaps := len(ended) >= FULL_CAMPAIGN and not options.sabotage and any(missing(ended)):
        print("FAILED: in a full campaign, every rule and every action must fire")
    return int(has_gaps or any(trial.violations for trial in ended))


if __name__ == "__main__":
    sys.exit(main())
