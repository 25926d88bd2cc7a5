"""Jobs that outlive their owners or can never start, and what protects them."""

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._owners.status import (
    ALIVE,
    ENDED,
    KEPT,
    UNKNOWN,
    UNRESOLVABLE,
    OwnerStatus,
)

from support.slurm_snapshots import (
    JUST_NOW,
    LONG_AGO,
    NOW,
    job,
    jobs_view,
    outcomes,
    record,
)

STATUSES = {
    "run:ci/live": OwnerStatus(ALIVE),
    "run:ci/gone": OwnerStatus(ENDED, absent=True),
    "run:ci/finished": OwnerStatus(ENDED, age=3600, began_at=LONG_AGO - 10, ended_at=NOW - 3600),
    "run:ci/recent": OwnerStatus(ENDED, age=10),
    "run:ci/kept": OwnerStatus(KEPT, age=3600),
    "run:ci/unread": OwnerStatus(UNKNOWN),
    "run:other/1": OwnerStatus(UNRESOLVABLE),
    "heartbeat:/stopped": OwnerStatus(ENDED, age=3600),
}
GONE = "run:ci/gone"
NEVER = {"state": "PENDING", "state_reason": "DependencyNeverSatisfied"}
HELD = {"state": "PENDING", "state_reason": "JobHeldUser"}
LAUNCH_FAILED = {**HELD, "state_description": "launch failed requeued held"}


def found(*jobs, reap=(), **fields):
    return outcomes(jobs_view(*jobs, statuses=STATUSES, **fields), reap=set(reap))


@pytest.mark.parametrize(
    ("owner", "fields", "expected"),
    [
        (None, {}, None),
        ("run:ci/live", {}, None),
        ("run:ci/unread", {}, None),
        (GONE, {}, "owner_gone planned"),
        (GONE, {"state": "PENDING"}, "owner_gone planned"),
        (GONE, {"state": "COMPLETED"}, None),
        (GONE, {"state": "COMPLETED+STAGE_OUT"}, None),
        (GONE, {"submit_time": JUST_NOW}, "owner_gone too_young"),
        (GONE, {"words": "noleak-owner=run:ci/live"}, None),
        (GONE, {"words": "noleak-owner=run:ci/unread"}, None),
        (GONE, {"words": "noleak-owner=typo"}, "owner_unknown reported"),
        ("run:ci/finished", {}, "owner_finished planned"),
        ("run:ci/recent", {}, "owner_finished too_young"),
        ("run:ci/finished", {"submit_time": NOW - 1800}, "owner_unknown reported"),
        ("run:ci/finished", {"submit_time": LONG_AGO - 3600}, "owner_unknown reported"),
        ("run:other/1", {}, "owner_unknown reported"),
        ("heartbeat:/stopped", {}, "owner_finished planned"),
        ("heartbeat:/stopped", {"submit_time": NOW - 500}, None),
        (GONE, {"words": "noleak-keep"}, "owner_gone kept"),
        (GONE, HELD, "owner_gone kept"),
        (GONE, {"state": "PENDING+SPECIAL_EXIT"}, "owner_gone kept"),
        (GONE, LAUNCH_FAILED, "owner_gone planned"),
        ("run:ci/kept", {}, "owner_finished kept"),
    ],
)
def test_a_job_goes_only_if_all_its_owners_have_ended_and_nothing_keeps_it(owner, fields, expected):
    assert found(job(1, owner, **fields)).get("1") == expected


def test_finalizing_does_not_wait_for_min_age():
    assert found(job(1, "run:ci/recent"), job(2, "run:ci/live"), is_finalizing=True) == {"1": "owner_finalized planned"}


@pytest.mark.parametrize(("partition", "is_in_scope"), [("main", True), ("other", False), ("main,other", False)])
def test_a_job_is_in_scope_only_with_all_its_partitions(partition, is_in_scope):
    assert bool(found(job(1, GONE, partition=partition), partitions=frozenset(["main"]))) == is_in_scope


@pytest.mark.parametrize(
    ("fields", "rule"), [(NEVER, "dependency_never_satisfied"), (LAUNCH_FAILED, "launch_failed_held")]
)
def test_a_job_that_can_never_start_goes_only_if_reaped_and_wholly_stuck(fields, rule):
    stuck, look_alikes = job(1, **fields), [job(2, **HELD), job(3, state="PENDING", state_reason="Dependency")]
    half_stuck = job(1, het_job_id=1, **fields), job(2, het_job_id=1)

    assert found(stuck, *look_alikes) == {"1": f"{rule} reported"}
    assert found(stuck, *look_alikes, reap=[rule]) == {"1": f"{rule} planned"}
    assert found(*half_stuck, reap=[rule]) == {"1": f"{rule} reported"}


@pytest.mark.parametrize(
    ("tasks", "expected"),
    [("2-5%2", {"1_[2-5]": "planned"}), ("3-7:2", {"1_[3,5,7]": "planned"}), ("2,4,...", {"1": "reported"})],
)
def test_the_tasks_around_a_kept_one_go_if_they_can_be_named(tasks, expected):
    kept = job(2, GONE, words="noleak-keep", array_job_id=1, array_task_id=1)
    pending = job(1, GONE, "PENDING", array_job_id=1, array_task_string=tasks)
    assert found(kept, pending) == {name: f"owner_gone {how}" for name, how in {"1_1": "kept", **expected}.items()}


@pytest.mark.parametrize(
    ("fields", "is_cancelled"), [({}, True), ({"user_id": 2000}, False), ({"submit_time": LONG_AGO + 5}, False)]
)
def test_a_record_names_a_job_by_its_id_user_and_submit_time(fields, is_cancelled):
    records = [record("r", GONE, job_id=1, submitted=LONG_AGO)]
    assert ("1" in found(job(1, **fields), records=records)) == is_cancelled
