"""A slice of the fault campaign, and proof that it can fail."""

import pytest

from chaos.campaign import ALL_FAULTS, deal, run_trials
from chaos.sabotage import SABOTAGES
from chaos.verdict import Trial


def test_a_run_under_every_other_fault_breaks_no_promise():
    trials = run_trials([deal(seed) for seed in range(0, len(ALL_FAULTS), 2)], at_once=4)

    assert [(trial.seed, trial.fault, trial.violations) for trial in trials if trial.violations] == []


@pytest.mark.parametrize("broken", SABOTAGES)
def test_a_sabotaged_product_is_caught_stopping_live_work(broken):
    trials = run_trials([Trial(seed, "kubernetes", SABOTAGES[broken]) for seed in range(4)], at_once=4, broken=broken)

    assert any("STOPPED LIVE WORK" in violation for trial in trials for violation in trial.violations)
