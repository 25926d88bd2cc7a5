import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.finding import Suspect
from ansible_collections.noleak.cluster.plugins.module_utils._core.guards import exceeded_cap, guard
from ansible_collections.noleak.cluster.plugins.module_utils._core.policy import Policy
from ansible_collections.noleak.cluster.plugins.module_utils._core.progress import Outcome
from ansible_collections.noleak.cluster.plugins.module_utils._core.system import Fleet, Protection

from support.fake_system import FakeView, finding

pytestmark = pytest.mark.usefixtures("clock")

KEPT, BLOCKED = Protection(Outcome.KEPT, "a keep mark"), Protection(Outcome.BLOCKED, "a failed read")


@pytest.mark.parametrize(
    ("fields", "protection", "outcome"),
    [
        ({}, None, None),
        ({}, KEPT, "kept"),
        ({}, BLOCKED, "blocked"),
        ({"age": 300}, None, None),
        ({"age": 299}, None, "too_young"),
        ({"age": 299}, KEPT, "kept"),
        ({"age": None}, None, "too_young"),
        ({"age": 0, "at_once": True}, None, None),
        ({"at_once": True, "requested": True}, KEPT, "kept"),
        ({"action": None}, None, "reported"),
        ({"action": None, "requested": True}, None, "blocked"),
        ({"verdict": Suspect}, None, "reported"),
        ({"verdict": Suspect}, KEPT, "kept"),
        ({"verdict": Suspect}, BLOCKED, "reported"),
        ({"verdict": Suspect, "requested": True}, None, None),
    ],
    ids=str,
)
def test_what_keeps_a_finding_from_being_acted_on(fields, protection, outcome):
    found = guard(finding("it", **fields), "ended", FakeView(protections={"it": protection}), Policy(min_age=300))

    assert (found and found.outcome) == outcome


@pytest.mark.parametrize(
    ("reap", "age", "outcome"), [("idle", 300, None), ("idle", 1, "too_young"), ("other", 300, "reported")]
)
def test_reap_allows_only_the_rule_that_it_names_and_min_age_still_holds(reap, age, outcome):
    found = guard(finding("it", verdict=Suspect, age=age), "idle", FakeView(), Policy(reap=frozenset([reap])))

    assert (found and found.outcome) == outcome


def test_a_time_in_the_future_is_not_old_even_without_a_min_age():
    assert guard(finding("it", age=-1), "ended", FakeView(), Policy(min_age=0)).reason.endswith("in the future")


def many(count, **fields):
    return [finding(f"thing-{number}", **fields) for number in range(count)]


@pytest.mark.parametrize(
    ("count", "fields", "is_capped"),
    [(3, {}, False), (4, {}, True), (4, {"owner": "one gang"}, False), (4, {"stops": ()}, False)],
    ids=str,
)
def test_max_owners_counts_the_owners_whose_running_work_would_stop(count, fields, is_capped):
    cap = exceeded_cap(many(count, **fields), FakeView(), Policy(max_owners=3))

    assert "4 owners, and max_owners is 3" in cap if is_capped else cap is None


@pytest.mark.parametrize(
    ("count", "on_absence", "things", "accelerators", "complaint"),
    [
        (11, True, 44, 88, None),
        (11, True, 43, 88, "11 of 43 things"),
        (11, True, 44, 87, "22 of 87 accelerators in use"),
        pytest.param(10, True, 10, 20, None, id="too few owners for a share to mean much"),
        pytest.param(11, False, 11, 22, None, id="the owners were seen to end"),
    ],
)
def test_max_fleet_percent_limits_what_rests_on_an_absence(count, on_absence, things, accelerators, complaint):
    view = FakeView(size=Fleet("things", things, accelerators))

    cap = exceeded_cap(many(count, gpus=2, on_absence=on_absence), view, Policy(max_fleet_percent=25))

    assert complaint in cap if complaint else cap is None
