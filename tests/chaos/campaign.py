"""Deals the faults out to numbered trials, runs them a few at a time, and sums up."""

import queue
import random
import tempfile
import threading
import traceback
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

from chaos import kube_fleet, kube_trial, oversight_trial, slurm_trial
from chaos.coverage import coverage_lines
from chaos.verdict import Trial
from lab.ec2 import Ec2Lab
from lab.kube import KubeLab
from support.workers import work_through

SLURM_ONE_IN = 4
OVERSIGHT_ONE_IN = 12
MOST_TRIES = 6
# These cost several seconds each, and so get a smaller share.
COSTLY = ("playbook-signalled", "ansible-runner-cancel", "410-in-mid-list", "controller-down")
ALL_FAULTS = (
    *(("kubernetes", fault) for fault in kube_trial.FAULTS),
    *(("slurm", fault) for fault in slurm_trial.FAULTS),
    *((system, fault) for system in oversight_trial.TRIALS for fault in oversight_trial.FAULTS),
)


class Labs:
    """What takes too long to start for every trial."""

    def __init__(self, stack):
        self.kube = stack.enter_context(
            KubeLab(kubelets="none", controllers="garbage-collector-controller", prepare=kube_fleet.prepare)
        )
        self._stack, self._idle_ec2, self._lock = stack, queue.SimpleQueue(), threading.Lock()

    def ec2(self, trial_stack):
        """An empty EC2 that is the trial's alone until it ends."""
        with self._lock:
            ec2 = self._stack.enter_context(Ec2Lab()) if self._idle_ec2.empty() else self._idle_ec2.get()
        trial_stack.callback(self._idle_ec2.put, ec2)
        trial_stack.callback(ec2.reset)
        return ec2


def deal(seed):
    """The first seeds cover each fault once; after them it is drawn."""
    if seed < len(ALL_FAULTS):
        return Trial(seed, *ALL_FAULTS[seed])
    draw = random.Random(f"fault {seed}")
    system = "slurm" if draw.randrange(SLURM_ONE_IN) == 0 else "kubernetes"
    if draw.randrange(OVERSIGHT_ONE_IN) == 0:
        system += " with oversight"
    faults = [fault for its_system, fault in ALL_FAULTS if its_system == system]
    return Trial(seed, system, draw.choices(faults, [1 if fault in COSTLY else 2 for fault in faults])[0])


def run_trials(trials, at_once, report=lambda trial: None, jobs=1):
    """The trials as they ended. Each of the jobs runs `at_once` of them."""
    ended = list(trials)

    def note(position, trial):
        ended[position] = trial or replace(trials[position], violations=["HARNESS ERROR: its process has died"])
        report(ended[position])

    with tempfile.TemporaryDirectory(prefix="noleak-chaos-") as folder:
        work_through(trials, lambda stack: partial(_run, Labs(stack), Path(folder)), note, jobs, at_once)
    return ended


def _run(labs, folder, trial):
    try:
        _run_until_struck(trial, labs, folder)
    except Exception:
        trial.violations.append(f"HARNESS ERROR: {traceback.format_exc(limit=-6)}")
    return trial


def _run_until_struck(trial, labs, folder):
    """A run that its fault missed is judged all the same, and then another is made."""
    draw = random.Random(trial.seed)
    while not trial.struck and trial.runs < MOST_TRIES:
        if trial.system == "kubernetes":
            kube_trial.KubeTrial(labs.kube, draw, folder).run(trial)
        else:
            oversight_trial.TRIALS.get(trial.system, slurm_trial.SlurmTrial)(labs, draw, folder).run(trial)


def summary(trials):
    def tally(names):
        return ", ".join(f"{count} {name}" for name, count in sorted(Counter(names).items()))

    struck, failed = [trial for trial in trials if trial.struck], [trial for trial in trials if trial.violations]
    early = sum(max(0, trial.runs - trial.struck) for trial in trials)
    return "\n".join(
        [
            f"Runs under a fault, each followed by a clean one: {len(struck)}",
            f"Further runs that ended before their fault: {early}",
            f"Faults: {tally(f'{trial.system} {trial.fault}' for trial in struck)}",
            f"Modules: {tally(trial.module for trial in struck)}",
            *coverage_lines(trials),
            f"Planted: {sum(t.leaks for t in trials)} leaks and {sum(t.live for t in trials)} live objects",
            f"Stops checked for a notice and a history entry: {sum(trial.stops_checked for trial in trials)}",
            f"Latest change after a cancel: {max(trial.last_change_after_cancel for trial in trials):+.2f} s",
            f"Latest end after a timeout: {max(trial.end_after_timeout for trial in trials):+.2f} s",
            f"Runs with a violation or a harness error: {len(failed)}",
            *([f"Their seeds: {' '.join(str(trial.seed) for trial in failed)}"] if failed else []),
        ]
    )
