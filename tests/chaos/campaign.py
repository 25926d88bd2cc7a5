"""Deals the faults out to numbered trials, runs them a few at a time, and sums up."""

import contextlib
import random
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from chaos import kube_fleet, kube_trial, slurm_trial
from chaos.verdict import Trial
from lab.kube import KubeLab
from lab.slurm import VERSIONS

SLURM_ONE_IN = 8
# These cost several seconds each, and so get a smaller share.
COSTLY = ("playbook-signalled", "ansible-runner-cancel", "410-in-mid-list", "controller-down")
ALL_FAULTS = (
    *(("kubernetes", fault) for fault in kube_trial.FAULTS),
    *(("slurm", fault) for fault in slurm_trial.FAULTS),
)


def deal(seed):
    """The first seeds cover each fault once; after them it is drawn."""
    if seed < len(ALL_FAULTS):
        return Trial(seed, *ALL_FAULTS[seed])
    draw = random.Random(f"fault {seed}")
    system = "slurm" if draw.randrange(SLURM_ONE_IN) == 0 else "kubernetes"
    faults = [fault for its_system, fault in ALL_FAULTS if its_system == system]
    return Trial(seed, system, draw.choices(faults, [1 if fault in COSTLY else 4 for fault in faults])[0])


def run_trials(trials, at_once, broken=None, report=lambda trial: None):
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="noleak-chaos-")))
        lab = stack.enter_context(
            KubeLab(kubelets="none", controllers="garbage-collector-controller", prepare=kube_fleet.prepare)
        )
        versions = {VERSIONS[trial.seed % 2] for trial in trials if trial.system == "slurm"}
        benches = {version: (slurm_trial.SlurmBench(version, stack), threading.Lock()) for version in versions}

        def run(trial):
            draw = random.Random(trial.seed)
            if trial.system == "kubernetes":
                kube_trial.KubeTrial(lab, draw, folder).run(trial, broken)
            else:
                bench, one_at_a_time = benches[VERSIONS[trial.seed % 2]]
                with one_at_a_time:
                    slurm_trial.SlurmTrial(bench, draw, folder).run(trial)
            report(trial)

        pool = ThreadPoolExecutor(at_once)
        stack.callback(pool.shutdown, cancel_futures=True)
        list(pool.map(run, trials))
    return trials


def summary(trials):
    def worst(field):
        return max((value for trial in trials if (value := getattr(trial, field)) is not None), default=0.0)

    rules = set().union(*(trial.rules for trial in trials))
    faults = Counter(f"{trial.system} {trial.fault}" for trial in trials)
    return "\n".join(
        [
            f"{len(trials)} faulty runs, each followed by a clean one: "
            + ", ".join(f"{n} {f}" for f, n in sorted(faults.items())),
            f"Modules: {dict(Counter(trial.module for trial in trials))}",
            f"Rules that fired: {', '.join(sorted(rules))}",
            f"Planted: {sum(t.leaks for t in trials)} leaks and {sum(t.live for t in trials)} live objects",
            f"Latest change after a cancel: {worst('last_change_after_cancel'):+.2f} s",
            f"Latest end after a timeout: {worst('end_after_timeout'):+.2f} s",
            f"Runs with a violation: {sum(bool(trial.violations) for trial in trials)}",
        ]
    )
