import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.finding import Suspect
from ansible_collections.noleak.cluster.plugins.module_utils._core.guards import guard
from ansible_collections.noleak.cluster.plugins.module_utils._core.policy import Policy
from ansible_collections.noleak.cluster.plugins.module_utils._core.progress import Outcome
from ansible_collections.noleak.cluster.plugins.module_utils._core.system import Protection

from support.fake_system import FakeView, finding

pytestmark = pytest.mark.usefixtures("clock")

KEPT, BLOCKED = Protection(Outcome.KEPT, "a keep mark"), Protection(Outcome.BLOCKED, "a failed read")


def guarded(found, rule, view, policy):
    return guard(found, view, policy.terms_for(found, rule, view))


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
    found = guarded(finding("it", **fields), "ended", FakeView(protections={"it": protection}), Policy(min_age=300))

    assert (found and found.outcome) == outcome


@pytest.mark.parametrize(
    ("reap", "age", "outcome"), [("idle", 300, None), ("idle", 1, "too_young"), ("other", 300, "reported")]
)
def test_reap_allows_only_the_rule_that_it_names_and_min_age_still_holds(reap, age, outcome):
    found = guarded(finding("it", verdict=Suspect, age=age), "idle", FakeView(), Policy(reap=frozenset([reap])))

    assert (found and found.outcome) == outcome


def test_a_time_in_the_future_is_not_old_even_without_a_min_age():
    assert guarded(finding("it", age=-1), "ended", FakeView(), Policy(min_age=0)).reason.endswith("in the future")
