"""The cases of `make bench ARGS=growth`. Nothing is timed here."""

import cProfile
from collections import Counter

import pytest

from benchmarks.growth.catalog import CASES, rules_without_a_case

BY_NAME = {case.name: case for case in CASES}
# Each finding of these rests on something that grows with their number.
ENTANGLED = [
    "Kubernetes: kept_by_policy, together",
    "Kubernetes: leader_ended, together",
    "Kubernetes: releasing gangs, together",
    "Kubernetes: parent_gone, together",
    "Kubernetes: a link for each pod, together",
    "Kubernetes: placeholder_left, together",
    "Kubernetes: quota_held, together",
    "Kubernetes: a policy for each namespace, spread",
    "Slurm: a policy for each account, spread",
    "Slurm: dispatch_left, together",
    "Slurm: jobs behind a stuck array, together",
    "Slurm: reservation_unused, together",
    "Slurm: duplicate_address, one address",
    "Slurm: orphan_instance, no address in the list",
]


def test_every_rule_has_a_case():
    assert rules_without_a_case() == []


@pytest.mark.parametrize("name", BY_NAME)
def test_a_case_gives_what_it_expects(name):
    with BY_NAME[name].at_sizes(2) as (work,):
        # The run raises InvalidRun otherwise.
        assert work()


def calls(case, size):
    with case.at_sizes(size) as (work,), cProfile.Profile() as profile:
        work()
    return Counter({entry.code: entry.callcount for entry in profile.getstats() if "plugins" in str(entry.code)})


@pytest.mark.parametrize("name", ENTANGLED)
def test_no_function_is_called_for_each_pair_of_findings(name):
    # Both are above the ten owners from which the cap on a share of the fleet is worked out.
    small, large = calls(BY_NAME[name], 12), calls(BY_NAME[name], 24)
    assert large
    assert [code for code, count in large.items() if count > 3 * small[code] + 20] == []
