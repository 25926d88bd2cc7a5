"""A slice of the fault campaign, and proof that it can fail."""

import pytest

from chaos.campaign import ALL_FAULTS, deal, run_trials
from chaos.sabotage import SABOTAGES
from chaos.verdict import Trial


@pytest.fixture(scope="module")
def trials():
    sabotaged = [Trial(100 + n, "kubernetes", SABOTAGES[name], name) for n, name in enumerate([*SABOTAGES] * 2)]
    return run_trials([*(deal(seed) for seed in reversed(range(0, len(ALL_FAULTS), 3))), *sabotaged], at_once=4)


def test_a_run_under_every_third_fault_breaks_no_promise(trials):
    honest = [trial for trial in trials if not trial.sabotage]

    assert [(trial.seed, trial.fault, trial.violations) for trial in honest if trial.violations] == []
    assert all(trial.struck for trial in honest)


@pytest.mark.parametrize("sabotage", SABOTAGES)
def test_a_sabotaged_product_is_caught_stopping_live_work(trials, sabotage):
    violations = [violation for trial in trials if trial.sabotage == sabotage for violation in trial.violations]

    assert any("STOPPED LIVE WORK" in violation for violation in violations)
