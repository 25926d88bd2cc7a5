"""The short listings count as done only what they show beyond doubt."""

from types import SimpleNamespace

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.process import Finished
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.client import glances

from support.slurm_snapshots import SlurmInMemory, node_json


@pytest.mark.parametrize(
    ("listing", "has_left"),
    [
        (Finished(0, b"", ""), True),
        (Finished(0, b"7   7   N/A   CANCELLED   \n8   8   N/A   RUNNING\n", ""), True),
        (Finished(0, b"7 7 N/A COMPLETING\n", ""), False),
        (Finished(0, b"7 7 N/A STAGE_OUT\n", ""), False),
        (Finished(0, b"7 7 N/A A_NEW_STATE\n", ""), False),
        (Finished(0, b"7 7 N/A CANCELLED\n9 7 N/A RUNNING\n", ""), False),
        (Finished(0, b"7 7 7 CANCELLED\n8 8 7 PENDING\n", ""), False),
        (Finished(0, b"8 8 N/A RUNNING\n7 7", ""), False),
        (Finished(0, b"", "slurm_load_jobs error"), False),
        (Finished(1, b"", ""), False),
    ],
)
def test_a_family_has_left_only_if_a_whole_listing_has_no_unfinished_part_of_it(listing, has_left):
    slurm = SimpleNamespace(run=lambda *words: listing)
    assert glances.families_that_have_left(slurm, [7]) == ({7} if has_left else set())


def test_a_node_is_reset_only_if_it_is_listed_with_its_own_name_alone():
    off = "IDLE+CLOUD+POWERED_DOWN"
    reset, half = ({**node_json(name, off), "address": name, "hostname": "a"} for name in "ab")
    twice = [{**reset, "name": "c", "address": address, "hostname": "c"} for address in ("127.0.2.1", "c")]
    slurm = SlurmInMemory([reset, half, *twice])
    assert glances.nodes_without_an_address(slurm) == {"a"}

    slurm.refusal = lambda words: "no answer"
    assert glances.nodes_without_an_address(slurm) == set()
