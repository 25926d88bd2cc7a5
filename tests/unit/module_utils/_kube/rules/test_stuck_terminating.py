import time

from support.kube_cases import deleted
from support.rule_table import cases, goes, reported, stays
from support.scene import conditions


def deleted_on_node(ready, *, seconds_ago=60):
    """`ready` is the status of the node's Ready condition, or None if the node no longer exists."""

    def plant(s):
        if ready:
            status = {"conditions": [{**conditions("Ready")[0], "status": ready}]}
            s.api.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "lost"}, "status": status})
        pod = deleted(s, s.pod("it", gpus=8, node="lost", grace=30))
        time.sleep(seconds_ago)
        return pod

    return plant


FENCED = {"fenced_nodes": ["lost"]}


@cases(
    {
        "the node is fenced": goes(deleted_on_node("Unknown"), action="force_delete", needs=["/nodes"], **FENCED),
        "the node is gone and fenced": goes(deleted_on_node(None), action="force_delete", needs=["/nodes"], **FENCED),
        "the node is not fenced": reported(deleted_on_node("False"), says="add it to fenced_nodes"),
        "reap alone forces nothing": reported(deleted_on_node(None), reap=["stuck_terminating"]),
        "the fenced node is Ready again": stays(deleted_on_node("True"), **FENCED),
        "the grace period is not over": stays(deleted_on_node("Unknown", seconds_ago=29), **FENCED),
        "it was not deleted": stays(lambda s: s.pod("it", node="lost"), **FENCED),
    }
)
def test_stuck_terminating(scene, case):
    case.check(scene, "stuck_terminating")


def test_a_fenced_node_that_nothing_mentions_is_warned_of(scene):
    (warning,) = scene.sweep(fenced_nodes=["gpu-1", "gpu-l"])["warnings"]

    assert warning.startswith("fenced_nodes has gpu-l, which")
