import functools

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.workload_kind import WorkloadKind

from support.workload_states import argo, owner_with_worker


def test_users_add_a_kind_and_without_it_the_owner_is_alive(scene):
    leak = owner_with_worker(scene, "Experiment", "leak", {}, argo("Done"))
    alive = owner_with_worker(scene, "Experiment", "alive", {}, argo("Running"))
    kind = {"kind": "Experiment.example.com", "ended": "status.phase == 'Done'", "ended_at": "status.finishedAt"}

    assert scene.sweep()["findings"] == []
    assert "must give true or false" in scene.sweep(workload_kinds=[{**kind, "ended": "status.phase"}])["msg"]
    assert scene.untouched(leak)
    assert scene.sweep(workload_kinds=[kind]).outcomes == {"leak": ("owner_finished", "done")}
    assert scene.untouched(alive)


@pytest.mark.parametrize("ended", ["status.phase ==", "", "finished(status)", "status.phase != 'Running'"])
def test_a_bad_expression_is_refused_before_any_read(scene, ended):
    result = scene.sweep(workload_kinds=[{"kind": "Experiment.example.com", "ended": ended, "ended_at": "a"}])

    assert result["msg"].startswith("workload_kinds[0].ended ")
    assert scene.server.requests == []


@pytest.mark.parametrize(
    "ended",
    ["a" + " || a" * 3000, "a" + " | a" * 300, "(" * 3000 + "a" + ")" * 3000, "!" * 400 + "a", "a" + ".a" * 10**6],
    ids=["alternatives", "pipes", "brackets", "negations", "length"],
)
def test_a_huge_expression_is_refused_before_any_read(scene, ended):
    result = scene.sweep(workload_kinds=[{"kind": "Experiment.example.com", "ended": ended, "ended_at": "a"}])

    assert result["msg"].startswith("workload_kinds[0].ended ") and "; write a s" in result["msg"]
    assert scene.server.requests == []


def test_a_long_list_of_final_states_works(scene):
    owner_with_worker(scene, "Experiment", "leak", {}, argo("State149"))
    ended = " || ".join(f"status.phase == 'State{number}'" for number in range(150))
    kind = {"kind": "Experiment.example.com", "ended": ended, "ended_at": "status.finishedAt"}

    assert scene.sweep(workload_kinds=[kind]).outcomes == {"leak": ("owner_finished", "done")}


def test_deeply_nested_lists_in_a_spec_do_not_hide_its_marks():
    nested = functools.reduce(lambda inner, _level: [inner], range(5000), [])
    spec = {"odd": nested, "jobs": [{"template": {"metadata": {"labels": {"a": "b"}}}}]}
    raw = {"metadata": {"name": "deep", "namespace": "team", "uid": "1", "resourceVersion": "1"}, "spec": spec}

    resource = WorkloadKind({"kind": "Experiment.example.com"}, "workload_kinds[0]").reduce(raw)

    assert resource.templates == ({"a": "b"},)
