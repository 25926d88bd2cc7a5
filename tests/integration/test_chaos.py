"""A slice of the fault campaign, and proof that it can fail."""

import contextlib
import os
import random
import sys

import pytest

from chaos import __main__ as command
from chaos import campaign
from chaos.campaign import ALL_FAULTS, Labs, deal, run_trials
from chaos.coverage import all_actions, all_rules
from chaos.kube_fleet import KubeFleet
from chaos.sabotage import SABOTAGES
from chaos.verdict import Trial
from lab.proxy import FaultProxy


@pytest.fixture(scope="module")
def trials():
    sabotaged = [Trial(100 + n, "kubernetes", SABOTAGES[name], name) for n, name in enumerate([*SABOTAGES] * 2)]
    sabotaged.append(Trial(200, "kubernetes with oversight", "killed-between-steps", "no-notice"))
    seeds = {*range(0, len(ALL_FAULTS), 3), *(n for n, each in enumerate(ALL_FAULTS) if "killed-between-steps" in each)}
    return run_trials([*map(deal, sorted(seeds, reverse=True)), *sabotaged], at_once=4)


def test_a_run_under_every_third_fault_breaks_no_promise(trials):
    honest = [trial for trial in trials if not trial.sabotage]

    assert [(trial.seed, trial.fault, trial.violations) for trial in honest if trial.violations] == []
    assert all(trial.struck for trial in honest)


@pytest.mark.parametrize("sabotage", SABOTAGES)
def test_a_sabotaged_product_is_caught_stopping_live_work(trials, sabotage):
    violations = [violation for trial in trials if trial.sabotage == sabotage for violation in trial.violations]

    assert any("STOPPED LIVE WORK" in violation for violation in violations)


def test_the_cases_make_the_rules_about_unused_devices_and_quota_fire():
    """A slice is too short to draw every case."""
    rules = {"not_starting", "containers_ended", "rank_ended", "created_after_end", "deletion_overdue", "work_ended"}
    rules |= {"quota_held", "stale_finalizer", "mark_not_applied", "ttl_passed", "deletion_held", "partial_gang"}
    draw = random.Random(0)
    draw.sample = lambda cases, count: list(cases)
    with contextlib.ExitStack() as stack:
        lab = Labs(stack).kube
        fleet, proxy = KubeFleet(lab, draw, 0, stack), stack.enter_context(FaultProxy(lab))
        proxy.inject(clock_offset=60)

        result = fleet.scene.run(fleet.module, via=proxy, check=True, **fleet.options, max_findings=1000)

    assert rules - {finding["rule"] for finding in result["findings"]} == set()


def test_stops_are_checked_for_their_notice_and_one_without_it_is_caught(trials):
    overseen = [trial for trial in trials if trial.system.endswith("oversight")]

    assert all(trial.stops_checked >= 2 for trial in overseen)
    assert {"partly_idle", "stalled"} <= {rule for trial in overseen for _, rule in trial.rules}
    assert {trial.sabotage for trial in overseen if "WITHOUT A NOTICE" in str(trial.violations)} == {"no-notice"}


@pytest.fixture
def run_without_labs(monkeypatch, capsys):
    """Runs the command with `play` in place of each trial, and returns its exit code and its output."""

    def run(play, *arguments):
        monkeypatch.setattr(campaign, "Labs", lambda _stack: None)
        monkeypatch.setattr(campaign, "_run_until_struck", lambda trial, *_: play(trial))
        monkeypatch.setattr(command.signal, "signal", lambda *_: None)
        monkeypatch.setattr(sys, "argv", ["chaos", *arguments])
        return command.main(), capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("silent", "line"),
    [
        (None, "Slurm rules that did not: none"),
        (("slurm", "idle"), "Slurm rules that did not: idle"),
        (("kubernetes", "deactivate"), "Kubernetes actions that did not: deactivate"),
    ],
)
def test_a_full_campaign_fails_if_one_rule_or_action_did_not_fire(run_without_labs, silent, line):
    # Not in the runs' threads: Python 3.11 cannot parse source in several at once.
    fired = all_rules() - {silent}, all_actions() - {silent}

    def fire(trial):
        trial.rules, trial.actions = fired

    code, output = run_without_labs(fire, "--jobs=1")

    assert (code, line in output.splitlines()) == (int(bool(silent)), True)


@pytest.mark.parametrize("fail", [lambda: 1 / 0, lambda: os._exit(1)], ids=["error", "dead worker"])
def test_a_harness_error_fails_its_own_run_and_the_others_go_on(run_without_labs, fail):
    def play(trial):
        trial.struck = trial.seed != 2 or fail()

    code, output = run_without_labs(play, "--runs=6", "--jobs=2", "--at-once=1")

    assert code == 1
    assert "HARNESS ERROR" in output
    assert {"Their seeds: 2", "Runs under a fault, each followed by a clean one: 5"} <= {*output.splitlines()}
