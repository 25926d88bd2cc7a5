"""Who may be using an instance that no address points to."""

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.marks import kept_by
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.nodes.instances import Instance
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.nodes.leak_rules import (
    orphan_instance,
    unbacked_node,
)
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.nodes.settings import Settings
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.nodes.snapshot import Snapshot
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.records import parse_node


@pytest.mark.parametrize(
    ("state", "address", "resolves_to", "verdicts"),
    [
        (["IDLE"], "gpu-1", "192.0.2.7", []),
        (["IDLE"], "gpu-1", "192.0.2.8", ["leak"]),
        (["IDLE"], "gpu-1", None, ["suspect"]),
        (["MIXED", "CLOUD"], "198.51.100.7", None, ["suspect"]),
        (["IDLE", "CLOUD"], "198.51.100.7", None, ["suspect"]),
        (["DOWN", "CLOUD"], "198.51.100.7", None, ["suspect"]),
        (["DOWN", "CLOUD", "NOT_RESPONDING", "REBOOT_ISSUED"], "198.51.100.7", None, ["suspect"]),
        (["IDLE", "CLOUD", "NOT_RESPONDING"], "198.51.100.7", None, ["suspect"]),
    ],
)
def test_an_instance_is_a_leak_only_if_no_live_node_could_be_it(state, address, resolves_to, verdicts):
    node = parse_node({"name": "gpu-1", "address": address, "hostname": "gpu-1", "state": state})
    cluster = Snapshot(
        Settings("clean", None, None, "normal", False, 0, 0),
        now=2000,
        nodes={node.name: node},
        jobs=[],
        instances=[Instance("i-1", frozenset(["192.0.2.7"]), 1000)],
        resolved={address: frozenset(filter(None, [resolves_to]))},
    )

    assert [finding.verdict.value for finding in orphan_instance(cluster)] == verdicts


@pytest.mark.parametrize(
    "text", ["noleak-keep", "noleak-keep: debugging", "(noleak-keep, ask)", "noleak-keep=2099-01-01T00:00:00Z"]
)
def test_the_keep_word_keeps_whatever_stands_around_it(text):
    assert kept_by(text, "node gpu-1", now=2e9)


def test_nodes_that_registered_through_one_gateway_could_be_any_instance():
    records = ({"name": name, "address": "198.51.100.1", "hostname": name, "state": ["IDLE", "CLOUD"]} for name in "ab")
    nodes = {node.name: node for node in map(parse_node, records)}
    instances = [Instance("i-1", frozenset(["192.0.2.7"]), 1000)]
    cluster = Snapshot(
        Settings("clean", None, None, "normal", False, 0, 0), 2000, {}, nodes, jobs=[], instances=instances
    )

    assert [finding.verdict.value for finding in orphan_instance(cluster)] == ["suspect"]
    assert list(unbacked_node(cluster)) == []
