"""What a record names goes only when nothing else may use it."""

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._owners.status import (
    ALIVE,
    ENDED,
    UNRESOLVABLE,
    OwnerStatus,
)
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.jobs.ledger import Damaged

from support.slurm_snapshots import (
    job,
    jobs_view,
    outcomes,
    planned,
    record,
)

DEAD, LIVE, FOREIGN = "run:ci/dead", "run:ci/live", "run:other/1"
STATUSES = {DEAD: OwnerStatus(ENDED, absent=True), LIVE: OwnerStatus(ALIVE), FOREIGN: OwnerStatus(UNRESOLVABLE)}
FOLDER = "/scratch/a"
IN_FOLDER = {"current_working_directory": f"{FOLDER}/run"}


def row_of(jobs=(), others=(), own=None, **fields):
    records = [record("r", DEAD, FOLDER)._replace(**own or {}), *others]
    usual = {"statuses": STATUSES, "records": records, "leftovers": {("r", FOLDER): True}}
    return planned(jobs_view(*jobs, **{**usual, **fields})).get("r.json")


@pytest.mark.parametrize(
    "scene",
    [
        {},
        {"jobs": [job(1, current_working_directory="/scratch/ab")]},
        {"jobs": [job(1, state="COMPLETED", **IN_FOLDER)]},
        {"jobs": [job(1, words="noleak-attempt=r", **IN_FOLDER)]},
        {"others": [record("other", DEAD, FOLDER)]},
        {"own": {"cluster": "LAB"}},
    ],
)
def test_a_workspace_that_nothing_else_uses_goes_with_its_record(scene):
    row = row_of(**scene)
    assert (row.rule, row.outcome) == ("dispatch_left", "planned")
    assert (row.finding.action.workspaces, row.finding.action.drops_record) == ((FOLDER,), True)


@pytest.mark.parametrize(
    ("scene", "words"),
    [
        ({"jobs": [job(1, **IN_FOLDER)]}, "used by another job"),
        ({"jobs": [job(1, state="COMPLETED+STAGE_OUT", **IN_FOLDER)]}, "used by another job"),
        ({"jobs": [job(1, command="/link/x")], "real_paths": {"/link/x": f"{FOLDER}/x"}}, "used by another job"),
        ({"others": [record("other", LIVE, f"{FOLDER}/inner")]}, "may be live"),
        ({"others": [record("other", LIVE, FOLDER, uid=2000)]}, "may be live"),
        ({"damaged": [Damaged("cut.json", "it is not JSON", text=FOLDER)]}, "may be live"),
        ({"own": {"incomplete": frozenset([FOLDER])}}, "unset variable"),
        ({"leftovers": {("r", FOLDER): "belongs to another user"}}, "belongs to another user"),
        ({"leftovers": {}}, "was not looked at"),
        ({"own": {"cluster": "west"}}, "went to the cluster 'west'"),
    ],
)
def test_a_workspace_that_may_be_in_use_is_only_reported(scene, words):
    row = row_of(**scene)
    assert (row.outcome, row.finding.action) == ("reported", None) and words in row.finding.evidence.text


@pytest.mark.parametrize(
    "own_job",
    [
        job(1, words="noleak-attempt=r noleak-keep"),
        job(1, words="noleak-keep"),
        job(1, state="COMPLETED+STAGE_OUT", words="noleak-attempt=r"),
        # As 22.05 shows it.
        job(1, state="STAGE_OUT", words="noleak-attempt=r"),
    ],
)
def test_a_record_waits_for_its_own_job_that_is_kept_or_stages_out(own_job):
    assert row_of([own_job]) is None


@pytest.mark.parametrize("scene", [{"others": [record("retry", LIVE, FOLDER)]}, {"leftovers": {("r", FOLDER): False}}])
def test_only_the_record_goes_if_its_workspace_is_gone_or_taken_over(scene):
    release = row_of(**scene).finding.action
    assert (release.workspaces, release.drops_record) == ((), True)


def test_the_plan_says_that_a_retry_takes_the_workspace_over():
    evidence = row_of(others=[record("retry", LIVE, FOLDER)]).finding.evidence.text
    assert evidence.endswith(f"it leaves {FOLDER} to another attempt")


def test_an_agent_goes_and_the_record_stays_while_its_workspace_does():
    leftovers = {("r", FOLDER): "is a mount point", ("r", "slurm-1"): True}
    release = row_of(own={"agent": "slurm-1"}, leftovers=leftovers).finding.action
    assert (release.workspaces, release.agent, release.drops_record) == ((), "slurm-1", False)


def test_records_that_cannot_be_used_are_reported_and_a_live_one_is_not():
    records, damaged = [record("live", LIVE), record("foreign", FOREIGN)], [Damaged("cut.json", "it is not JSON")]
    assert outcomes(jobs_view(statuses=STATUSES, records=records, damaged=damaged)) == dict.fromkeys(
        ("foreign.json", "cut.json"), "record_unusable reported"
    )


def test_the_record_stays_beside_a_retry_that_will_tell_it_to_spare_the_workspace():
    finding = row_of(others=[record("retry", LIVE, FOLDER)._replace(inherits=True)]).finding
    assert finding.action is None and "also named by an attempt that may be live" in finding.evidence.text


def test_a_live_record_still_protects_what_it_spares():
    finding = row_of(others=[record("live", LIVE, FOLDER)._replace(inherits=True, spares=frozenset([FOLDER]))]).finding
    assert finding.action is None and "also named by an attempt that may be live" in finding.evidence.text
