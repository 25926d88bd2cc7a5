from string import ascii_lowercase

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.marks import KEEP, keep_tag
from ansible_collections.noleak.cluster.plugins.module_utils._core.slips import mark_meant_by


def slips_of(name):
    for at in range(len(name)):
        yield name[:at] + name[at + 1 :]
        yield name[:at] + name[at : at + 2][::-1] + name[at + 2 :]
        for letter in ascii_lowercase + "-_":
            yield name[:at] + letter + name[at:]
            yield name[:at] + letter + name[at + 1 :]


@pytest.mark.parametrize("prefix", ["noleak.cluster/", "noleak-", "NOLEAK_", "noleak.io/"])
@pytest.mark.parametrize("mark", ["keep", "owner", "role"])
def test_every_single_slip_still_means_the_mark(prefix, mark):
    assert {mark_meant_by(name) for name in slips_of(prefix + mark)} == {mark}


@pytest.mark.parametrize(
    "name",
    [
        "noleak.cluster/kept",
        "cluster.noleak/keep",
        "noleak.cluster/kep-for-debugging",
        "noleak.cluster/keepReason",
        "cluster.noleak.io/keep",
    ],
)
def test_other_ways_to_say_keep_count(name):
    assert mark_meant_by(name) == "keep"


@pytest.mark.parametrize(
    "name",
    [
        "",
        "keep",
        "noleak",
        "example.com/keep",
        "noleak_keeper",
        "noleak-attempt",
        "noleak.cluster/expires",
        "leak/role",
    ],
)
def test_other_names_mean_none(name):
    assert mark_meant_by(name) is None


def test_a_clouds_tag_with_a_slip_counts_unless_the_right_one_is_there():
    assert keep_tag({"Name": "gpu-1", "noleak_keep": "true"}, KEEP) == "true"
    assert keep_tag({"Noleak_keep": "false", KEEP: "true"}, KEEP) == "true"
    assert keep_tag({"Name": "gpu-1"}, KEEP) is None
