import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.deadline import Deadline
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import InputError
from ansible_collections.noleak.cluster.plugins.module_utils._owners.live_runs import LiveRuns
from ansible_collections.noleak.cluster.plugins.module_utils._owners.reference import parse_owner
from ansible_collections.noleak.cluster.plugins.module_utils._owners.status import ALIVE, ENDED


@pytest.mark.parametrize(
    ("ids", "complaint"),
    [([], "as a failed look-up would"), (["0,1"], "give each id its own item"), ([34], "put each id in quotes")],
)
def test_a_list_by_which_a_live_run_would_seem_ended_is_refused(ids, complaint):
    with pytest.raises(InputError, match=complaint):
        LiveRuns({"live_runs": {"ci": ids}}, Deadline(5))


def test_an_id_is_live_in_either_case():
    runs = [parse_owner(f"run:ci/{run}") for run in ("ABC", "def", "abd")]
    statuses = LiveRuns({"live_runs": {"ci": ["abc", "DEF"]}}, Deadline(5)).statuses(runs)
    assert [statuses[run].state for run in runs] == [ALIVE, ALIVE, ENDED]
