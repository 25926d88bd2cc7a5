import math
from dataclasses import replace
from unittest import mock

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.deadline import Deadline
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import (
    ActionFailed,
    Interrupted,
    NotAllowed,
    Spared,
    TryAgain,
)
from ansible_collections.noleak.cluster.plugins.module_utils._core.finding import Suspect
from ansible_collections.noleak.cluster.plugins.module_utils._core.progress import Outcome
from ansible_collections.noleak.cluster.plugins.module_utils._core.system import Protection

from support.fake_system import FakeSystem, Stop, finding, outcomes

pytestmark = pytest.mark.usefixtures("clock")


def system_of(names, batch_size=1, **fields):
    """Each letter of `names` is a leak."""
    return FakeSystem(*(finding(name, **fields) for name in names), batch_size=batch_size)


def only_row(plan):
    (row,) = plan.rows
    return row.outcome.value, row.changed, row.detail


def test_a_leak_is_looked_at_again_then_stopped_then_read_back():
    system = FakeSystem(finding("a"), finding("young", age=0), finding("suspect", verdict=Suspect))

    plan = system.converge()

    assert system.calls == [("observe",), ("look", "a"), ("apply", "a"), ("read back", "a")]
    assert outcomes(plan) == {"a": "done", "young": "too_young", "suspect": "reported"}
    assert system.logged == ["a"]


@pytest.mark.parametrize(("options", "outcome"), [({"check_mode": True}, "planned"), ({"max_owners": 0}, "blocked")])
def test_check_mode_and_a_cap_end_the_run_after_the_first_look(options, outcome):
    system = system_of("a")

    assert outcomes(system.converge(**options)) == {"a": outcome}
    assert system.calls == [("observe",)]


def test_without_waiting_nothing_is_read_back_or_called_done():
    system = system_of("a")

    assert only_row(system.converge(wait=False)) == ("planned", True, "requested, and not waited for")
    assert (system.calls_of("read back"), system.logged) == ([], ["a"])


# The second look


@pytest.mark.parametrize(
    ("change", "outcome", "detail"),
    [
        (lambda: {"findings": {}}, "kept", "no longer true at the second look"),
        (lambda: {"protections": {"a": Protection(Outcome.KEPT, "a keep mark")}}, "kept", "a keep mark"),
        (lambda: {"unreadable": {"a"}}, "blocked", "could not read it"),
        (lambda: {"unreadable": {"a"}, "findings": {}}, "blocked", "could not read it"),
        (lambda: {"findings": {"ended": [finding("a", age=0)]}}, "too_young", "min_age is 5m"),
        (lambda: {"findings": {"ended": [finding("a", action=None, advice="a doubt")]}}, "reported", "a doubt"),
        (
            lambda: {"findings": {"ended": [finding("a", after=frozenset("z"))]}},
            "kept",
            "no longer true at the second look",
        ),
        (lambda: {"findings": {"gone": [finding("a", verdict=Suspect)]}}, "reported", ""),
        (lambda: {"stopped": {"a"}}, "done", "was already going"),
    ],
)
def test_nothing_is_changed_unless_the_second_look_confirms_it(change, outcome, detail):
    system = system_of("a")
    system.on("look", lambda: system.change(**change()))

    plan = system.converge()

    assert only_row(plan) == (outcome, False, detail)
    assert bool(plan.unknown) == (outcome == "blocked")
    assert system.calls_of("apply") == system.logged == []


def test_the_second_look_brings_the_action_and_the_holdings_up_to_date_and_adds_no_finding():
    system, newer = system_of("a", gpus=1), finding("a", gpus=8)
    system.on("look", lambda: system.change(findings={"ended": [newer, finding("b")]}))

    (row,) = system.converge().rows

    assert row.finding.action is newer.action and row.finding.accelerators == {"gpu": 8}
    assert system.calls_of("apply") == ["a"]


def test_a_finding_that_becomes_another_gets_one_more_look():
    system = system_of("a")
    system.on("look", lambda: system.change(findings={"gone": [finding("a")]}))

    (row,) = system.converge().rows

    assert (row.rule, row.outcome) == ("gone", "done")
    assert [call for call, *_ in system.calls] == ["observe", "look", "look", "apply", "read back"]


@pytest.mark.parametrize(
    ("fields", "min_age", "timeout", "pause"),
    [
        ({"on_absence": True}, 300, 600, 10),
        ({"on_absence": True}, 3, 600, 3),
        ({"on_absence": True}, 300, 20, 5),
        ({"on_absence": True, "at_once": True}, 300, 600, 0),
        ({}, 300, 600, 0),
    ],
    ids=str,
)
def test_an_absent_owner_gets_time_to_come_back(clock, fields, min_age, timeout, pause):
    system, looked_at = system_of("a", **fields), []
    system.on("look", lambda: looked_at.append(clock.elapsed))

    system.converge(Deadline(timeout), min_age=min_age)

    assert looked_at == [pytest.approx(pause)]


@pytest.mark.parametrize(("first", "second", "looks"), [(0, 4, 1), (0, 6, 2), (6, 6, 1), (6, 13, 2)])
def test_a_second_look_that_was_unusually_slow_is_repeated(clock, first, second, looks):
    system = system_of("a")
    system.on("observe", lambda: clock.advance(first))
    system.on("look", lambda: clock.advance(second))

    assert outcomes(system.converge()) == {"a": "done"}
    assert len(system.calls_of("look")) == looks


def test_a_slow_second_look_that_mostly_waited_to_retry_is_repeated(clock):
    system, deadline = system_of("a"), Deadline(60)
    system.on("observe", lambda: clock.advance(6))
    system.on("look", lambda: deadline.sleep(6))

    system.converge(deadline)

    assert system.calls_of("look") == ["a", "a"]


@pytest.mark.parametrize(("seconds", "outcome"), [(0.5, "done"), (2, "kept")])
def test_targets_are_read_once_more_if_the_rest_of_the_look_was_slow(clock, seconds, outcome):
    system = system_of("a")
    system.targets_read_at = lambda view: 0.0
    system.reread_targets = lambda view: replace(view, findings={})
    system.on("look", lambda: clock.advance(seconds))

    assert outcomes(system.converge()) == {"a": outcome}


def test_what_is_left_after_a_slow_change_waits_for_another_look(clock):
    system = system_of("ab")

    def slow_change_during_which_b_is_marked():
        clock.advance(6)
        system.change(protections={"b": Protection(Outcome.KEPT, "a keep mark")})

    system.on("apply", slow_change_during_which_b_is_marked)

    assert outcomes(system.converge()) == {"a": "done", "b": "kept"}


def test_if_every_look_is_slow_there_is_as_much_time_to_act_on_one(clock):
    system = system_of("ab")
    system.on("observe", lambda: clock.advance(10))
    system.on("look", lambda: clock.advance(10))
    system.on("apply", lambda: clock.advance(8))

    assert outcomes(system.converge()) == {"a": "done", "b": "done"}
    assert system.calls_of("look") == ["ab"]


# Order


def group_after_pod():
    system = FakeSystem(finding("pod"), finding("group", gpus=8, after=frozenset(["pod"])))
    system.lingers["pod"] = 2
    return system


def test_a_finding_waits_until_what_must_go_before_it_is_read_back_as_gone():
    system = group_after_pod()
    system.on("read back", None, None, lambda: system.change(findings={"ended": [finding("group")]}))

    assert outcomes(system.converge()) == {"pod": "done", "group": "done"}
    assert [call for call in system.calls if call[0] != "look"][1:] == [
        ("apply", "pod"),
        *[("read back", "pod")] * 3,
        ("apply", "group"),
        ("read back", "group"),
    ]


def test_a_finding_stays_if_what_must_go_before_it_does_not():
    system = group_after_pod()
    system.on("apply", ActionFailed("refused"))

    assert outcomes(system.converge()) == {"pod": "failed", "group": "kept"}


# Failures


@pytest.mark.parametrize(("error", "outcome"), [(ActionFailed("no"), "failed"), (Spared("no"), "kept")])
def test_a_refusal_is_final_and_stops_no_other_change(error, outcome):
    system = system_of("ab")
    system.on("apply", error)

    plan = system.converge()

    assert outcomes(plan) == {"a": outcome, "b": "done"}
    assert (system.calls_of("apply"), system.logged) == (["a", "b"], ["b"])


@pytest.mark.parametrize(("failures", "outcome"), [(5, "done"), (6, "failed")])
def test_a_change_is_tried_six_times_each_after_a_new_look(failures, outcome):
    system = system_of("a")
    system.on("apply", *[TryAgain("busy")] * failures)

    assert outcomes(system.converge()) == {"a": outcome}
    assert [call for call, *_ in system.calls if call in ("look", "apply")] == ["look", "apply"] * 6


@pytest.mark.parametrize("maybe_applied", [True, False])
def test_a_change_whose_reply_was_lost_is_not_repeated_and_counts_as_ours(maybe_applied):
    system = system_of("a")
    system.on("apply", TryAgain("no reply", maybe_applied=maybe_applied))
    system.on("look", None, lambda: system.change(stopped={"a"}))

    assert only_row(system.converge())[:2] == ("done", maybe_applied)
    assert system.calls_of("apply") == ["a"]


@pytest.mark.parametrize("error", [ActionFailed("no"), Spared("no"), TryAgain("no", one_by_one=True)], ids=repr)
def test_a_spoilt_batch_is_tried_one_by_one(error):
    system = system_of("abc", batch_size=3)
    system.on("apply", error, None, ActionFailed("b is the cause"))

    assert outcomes(system.converge()) == {"a": "done", "b": "failed", "c": "done"}
    assert system.calls_of("apply") == ["abc", "a", "b", "c"]


def test_a_batch_that_only_met_a_busy_server_stays_whole():
    system = system_of("abc", batch_size=3)
    system.on("apply", TryAgain("busy"))

    system.converge()

    assert system.calls_of("apply") == ["abc", "abc"]


def test_a_missing_right_fails_the_whole_batch_at_once():
    system = system_of("abc", batch_size=3)
    system.on("apply", NotAllowed("no right"))

    assert outcomes(system.converge()) == dict.fromkeys("abc", "failed")
    assert system.calls_of("apply") == ["abc"]


def test_throttling_ends_the_round_and_the_next_comes_later_with_the_refused_change_last(clock):
    system = system_of("abc")
    system.on("apply", TryAgain("slow down", throttled=True, after=7))

    assert outcomes(system.converge()) == dict.fromkeys("abc", "done")
    assert (system.calls_of("look"), system.calls_of("apply")) == (["abc", "bca"], ["a", "b", "c", "a"])
    assert clock.elapsed == pytest.approx(7)


def test_throttling_halves_the_pace_and_uses_up_no_attempt():
    system, deadline = system_of("a"), Deadline(600)
    deadline.map = mock.Mock(wraps=deadline.map)
    system.on("apply", *[TryAgain("slow down", throttled=True)] * 6, TryAgain("busy"))

    assert outcomes(system.converge(deadline, concurrency=16)) == {"a": "done"}
    assert [call.args[2] for call in deadline.map.call_args_list] == [16, 8, 4, 2, 1, 1, 1, 2]


def test_a_change_that_is_always_throttled_does_not_keep_the_others_from_being_read_back():
    system = system_of("ab")
    system.on("apply", None, *[TryAgain("slow down", throttled=True)] * 100)

    assert outcomes(system.converge()) == {"a": "done", "b": "interrupted"}


def test_a_change_whose_reply_was_lost_counts_as_ours_if_the_next_attempt_finds_nothing_to_do():
    system = system_of("a")
    system.apply = mock.Mock(side_effect=[TryAgain("no reply", maybe_applied=True), None])

    assert only_row(system.converge()) == ("done", True, "")


# Escalation


class Ask(Stop):
    name, may_escalate = "ask", True


class Force(Stop):
    name = "force"


class Finish(Stop):
    name, is_sequel = "finish", True


@pytest.mark.parametrize(
    ("first", "second", "applied", "shown"),
    [(Ask, Force, 2, "force"), (Ask, Finish, 2, "ask"), (Stop, Force, 1, "stop")],
)
def test_only_an_action_that_may_escalate_is_followed_by_another(first, second, applied, shown):
    system = system_of("a", action=first)
    system.lingers["a"] = 1
    system.on("read back", lambda: system.change(findings={"stuck": [finding("a", action=second)]}, stopped=set()))

    (row,) = system.converge().rows

    assert (row.rule, row.outcome, row.action_name) == ("ended", "done", shown)
    assert (len(system.calls_of("apply")), system.logged) == (applied, ["a"])


def test_what_is_left_of_an_accepted_batch_is_tried_alone():
    system = system_of("ab", batch_size=2, action=Ask)
    system.lingers.update(a=1, b=1)
    system.on("read back", lambda: system.change(stopped=set()))

    system.converge()

    assert system.calls_of("apply") == ["ab", "a", "b"]


# An early end


def test_at_the_timeout_what_remains_has_failed_and_the_rest_is_done(clock):
    system = system_of("ab")
    system.lingers["a"] = math.inf

    plan = system.converge(Deadline(60))

    assert outcomes(plan) == {"a": "failed", "b": "done"}
    assert (plan.stopped, plan.rows[0].detail) == ("The timeout of 1m has passed.", "it is still there")
    assert clock.elapsed == pytest.approx(60, abs=0.1)


def test_a_cancel_begins_no_other_change_and_the_plan_says_what_was_changed():
    system, deadline = system_of("ab"), Deadline(60)
    system.on("apply", lambda: deadline.cancel("SIGTERM"))

    plan = system.converge(deadline)

    assert plan.stopped == "The run was cancelled by SIGTERM."
    assert [(row.outcome, row.changed, row.detail) for row in plan.rows] == [
        ("interrupted", True, "requested, and not read back"),
        ("interrupted", False, "not touched"),
    ]


def test_a_cancel_during_the_read_back_is_no_failure_of_the_change():
    system, deadline = system_of("a"), Deadline(60)
    system.lingers["a"] = math.inf
    system.on("read back", lambda: deadline.cancel("SIGINT"))

    assert only_row(system.converge(deadline)) == ("interrupted", True, "it is still there")


def test_a_cancel_during_the_first_look_says_that_nothing_was_changed():
    system = system_of("a")
    system.on("observe", Interrupted("Cancelled."))

    plan = system.converge()

    assert plan.rows == [] and plan.stopped.endswith("so nothing was changed.")


def test_an_unexpected_error_keeps_what_was_changed_and_hides_its_own_text():
    system, secret = system_of("abc"), "hunter2"
    system.on("apply", None, KeyError(secret))

    plan = system.converge()

    assert outcomes(plan) == dict.fromkeys("abc", "interrupted")
    assert [row.changed for row in plan.rows] == [True, True, False]
    assert "unexpected KeyError" in plan.stopped and secret not in plan.stopped + plan.traceback
