"""The executor over nodes and instances in memory."""

import itertools
from dataclasses import replace

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._clouds.listed import ListedInstances
from ansible_collections.noleak.cluster.plugins.module_utils._core import executor, second_look
from ansible_collections.noleak.cluster.plugins.module_utils._core.deadline import Deadline
from ansible_collections.noleak.cluster.plugins.module_utils._core.policy import Policy
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.nodes.catalog import RULES_BY_STATE
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.nodes.system import Nodes

from support.slurm_snapshots import (
    SETTINGS,
    SlurmInMemory,
    node_json,
)

OFF = "IDLE+CLOUD+POWERED_DOWN"


def converge(slurm, source=None, reap=(), **settings):
    settings = replace(SETTINGS, **settings)
    system, rules = Nodes(slurm, source, settings), RULES_BY_STATE[settings.state]
    policy = Policy(min_age=0, reap=frozenset(reap), concurrency=1)
    plan = executor.converge(system, rules, policy, slurm.deadline, check_mode=False)
    return {row.subject.name: row for row in plan.rows}


@pytest.mark.parametrize(("release", "calls"), [("22.05.6", 2), ("22.05.8", 1)])
def test_releases_that_pair_addresses_wrongly_get_a_call_for_each_node(release, calls):
    slurm = SlurmInMemory([node_json(f"a{n}", OFF, f"127.0.2.{n}") for n in (1, 2)], release=release)
    assert [row.outcome for row in converge(slurm).values()] == ["done"] * 2 and len(slurm.changes) == calls


@pytest.mark.parametrize("fails", [True, False])
def test_a_failed_reread_of_the_nodes_blocks_every_change(fails, monkeypatch):
    monkeypatch.setattr(second_look, "TARGETS_STAY_FRESH", -1)
    slurm, reads = SlurmInMemory([node_json("a", OFF, "127.0.2.1")]), itertools.count(1)
    listed = {"instances": [{"id": "i-1", "address": "127.0.2.1", "launch_time": 1}], "terminate_command": ["true"]}
    source = ListedInstances(listed, slurm.deadline, 5)
    # The first look and the second look come before the re-read.
    slurm.refusal = lambda words: "nodes" in words and next(reads) == 3 and fails and "no answer"

    rows = converge(slurm, source)

    assert {name: row.outcome for name, row in rows.items()} == dict.fromkeys(
        ("a", "i-1"), "blocked" if fails else "done"
    )
    assert all(("could not read the nodes" in row.detail) == fails for row in rows.values())
    assert (bool(slurm.changes), bool(source.instances())) == (not fails, fails)


def test_a_failed_reread_of_the_nodes_blocks_a_power_down(monkeypatch):
    monkeypatch.setattr(second_look, "TARGETS_STAY_FRESH", -1)
    slurm, reads = SlurmInMemory([node_json("a", "IDLE+CLOUD", "127.0.2.1")]), itertools.count(1)
    slurm.refusal = lambda words: "nodes" in words and next(reads) == 3 and "no answer"

    assert converge(slurm, state="power_down")["a"].outcome == "blocked" and not slurm.changes


def ignoring_power_downs():
    """Slurm takes the request, and its power saving never acts on it."""
    slurm = SlurmInMemory([node_json("a", "IDLE+CLOUD+DRAIN", "127.0.2.1", reason="Kill task failed")])
    slurm.deadline = Deadline(1)
    slurm.refusal = lambda words: slurm.nodes[0]["state"].append("POWER_DOWN") if "update" in words else None
    return slurm


def test_a_power_down_that_slurm_does_not_begin_is_under_way_and_later_a_suspect():
    slurm = ignoring_power_downs()
    first, later = (converge(slurm, reap={"kill_task_failed"})["a"] for _ in range(2))

    assert (first.outcome, later.outcome, len(slurm.changes)) == ("under_way", "reported", 1)
    assert "POWER_DOWN" in later.detail


def test_a_power_down_of_a_named_node_is_waited_for_until_the_timeout():
    assert converge(ignoring_power_downs(), state="power_down")["a"].outcome == "failed"


@pytest.mark.parametrize(("short_listing_works", "full_reads"), [(True, 1), (False, 2)])
def test_the_read_back_of_a_reset_needs_the_full_listing_only_when_in_doubt(short_listing_works, full_reads):
    slurm = SlurmInMemory([node_json("a", OFF, "127.0.2.1")])
    slurm.refusal = lambda words: "--oneliner" in words and not short_listing_works and "no answer"

    assert converge(slurm)["a"].outcome == "done"
    assert slurm.calls.count("scontrol --all show nodes --json") == full_reads
