from unittest import mock

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.deadline import Deadline
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import (
    ActionFailed,
    InputError,
    Interrupted,
    NotAllowed,
    TimedOut,
    TryAgain,
)
from ansible_collections.noleak.cluster.plugins.module_utils._core.retry import with_retries

pytestmark = pytest.mark.usefixtures("clock")


def failing(*errors):
    return mock.Mock(side_effect=[*errors, "answer"])


def test_a_call_is_repeated_with_growing_pauses_until_it_works(clock):
    assert with_retries(failing(*[TryAgain("busy")] * 5), Deadline(60)) == "answer"
    assert 3.1 <= clock.elapsed <= 6.2


def test_the_last_failure_is_raised_when_no_attempt_is_left():
    call = failing(*(TryAgain(f"failure {number}") for number in (1, 2, 3)))

    with pytest.raises(ActionFailed, match="failure 3"):
        with_retries(call, Deadline(60), most_failures=3)


def test_a_refusal_is_not_repeated():
    with pytest.raises(NotAllowed):
        with_retries(failing(NotAllowed("no")), Deadline(60))


def test_throttling_uses_up_no_attempt_and_the_servers_pause_is_kept(clock):
    call = failing(*[TryAgain("slow down", throttled=True, after=20)] * 10)

    assert with_retries(call, Deadline(600), most_failures=1) == "answer"
    assert clock.elapsed == pytest.approx(200)


@pytest.mark.parametrize(("until_timeout", "error", "waited"), [(True, TimedOut, 60), (False, InputError, 0)])
def test_a_pause_beyond_the_deadline_can_fail_the_call_at_once(clock, until_timeout, error, waited):
    call = failing(TryAgain("slow down", after=3600, final_error=InputError("final")))

    with pytest.raises(error):
        with_retries(call, Deadline(60), until_timeout=until_timeout)
    assert clock.elapsed == pytest.approx(waited, abs=0.1)


def test_nothing_is_called_after_a_cancel():
    call, deadline = failing(), Deadline(60)
    deadline.cancel("SIGTERM")

    with pytest.raises(Interrupted, match="SIGTERM"):
        with_retries(call, deadline)
    call.assert_not_called()
