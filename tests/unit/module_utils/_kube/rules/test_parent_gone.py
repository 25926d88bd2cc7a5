import pytest

from support.rule_table import cases, goes, stays
from support.scene import KEEP, in_seconds


def test_children_go_when_their_named_parent_has_ended_or_is_absent(scene):
    parents = {name: scene.job(name) for name in ("finished", "running", "kept")}
    children = {name: scene.pod(f"{name}-helper") for name in (*parents, "absent")}
    owned = scene.pod("absent-owned", owners=[parents["running"]])
    scene.finish(parents["finished"])
    scene.finish(scene.annotate(parents["kept"], {KEEP: "true"}))
    links = [
        {
            "children": {"namespace": scene.namespace, "name_pattern": f"{name}-*"},
            "parent": {"kind": "Job", "name": name},
        }
        for name in children
    ]

    result = scene.sweep(links=links)

    assert result.outcomes == {
        "finished-helper": ("parent_gone", "done"),
        "absent-helper": ("parent_gone", "done"),
        "kept-helper": ("parent_gone", "kept"),
    }
    assert scene.gone(children["finished"], children["absent"])
    assert scene.untouched(children["running"], children["kept"], owned)


def test_children_go_when_every_parent_with_their_label_has_ended(scene):
    def parent(name, run):
        return scene.pod(name, labels={"run": run, "role": "driver"})

    ended, half_ended, earlier = parent("a-driver", "a"), parent("b-driver", "b"), parent("d-driver", "d")
    running = parent("b-second-driver", "b")
    children = {run: scene.pod(f"{run}-child", labels={"run": run}) for run in "abcd"}
    unlabelled = scene.pod("unlabelled")
    scene.finish(ended)
    scene.finish(half_ended)
    scene.finish(earlier, at=in_seconds(-60))
    link = {
        "children": {"namespace": scene.namespace},
        "parent": {"shared_label": "run", "label_selector": "role=driver"},
    }

    result = scene.sweep(links=[link])

    assert result.outcomes == dict.fromkeys(["a-child", "c-child"], ("parent_gone", "done"))
    assert scene.untouched(children["b"], children["d"], running, unlabelled)


def test_a_child_of_two_links_needs_both_parents_ended_and_a_parent_is_not_its_own_child(scene):
    scene.pod("alive")
    scene.pod("child")
    links = [
        {"children": {"namespace": scene.namespace}, "parent": {"name": "alive"}},
        {"children": {"namespace": scene.namespace, "name_pattern": "child"}, "parent": {"name": "absent"}},
    ]

    assert scene.sweep(links=links)["findings"] == []


@pytest.mark.parametrize("parent", [{"name": "gone"}, {"shared_label": "run"}])
def test_parents_that_cannot_be_read_are_not_absent(scene, parent):
    child = scene.pod("child", labels={"run": "a"})
    scene.server.inject(path="/jobs", status=403)

    result = scene.sweep(links=[{"children": {"namespace": scene.namespace}, "parent": {"kind": "Job", **parent}}])

    assert (result.failed, result["changed"], len(result["unknown"])) == (True, False, 1)
    assert scene.untouched(child)


def test_a_parent_that_appears_before_the_second_look_spares_its_child(scene):
    child = scene.pod("child", labels={"run": "a"})
    scene.server.inject(path="/jobs", after=1, times=1, before=lambda _: scene.job("late", labels={"run": "a"}))
    link = {"children": {"namespace": scene.namespace}, "parent": {"kind": "Job", "shared_label": "run"}}

    assert scene.sweep(links=[link]).outcomes == {"child": ("parent_gone", "kept")}
    assert scene.untouched(child)


@pytest.mark.parametrize(
    ("parent", "complaint"),
    [
        ({"kind": "Jobb", "name": "x"}, "the kind 'Jobb', which this cluster does not have"),
        ({"namespace": "mistyped", "name": "x"}, "the namespace 'mistyped', which does not exist"),
    ],
)
def test_a_mistyped_parent_is_an_error_and_not_an_absence(scene, parent, complaint):
    child = scene.pod("child")

    result = scene.sweep(links=[{"children": {"namespace": scene.namespace}, "parent": parent}])

    assert complaint in result["msg"]
    assert scene.untouched(child)


def child_of(parent):
    def plant(s):
        parent(s)
        return s.pod("child")

    return plant


@cases(
    {
        "the parent has finished": goes(child_of(lambda s: s.finish(s.job("parent"))), needs=["/jobs"]),
        "there is no parent": goes(lambda s: s.pod("child"), needs=["/jobs"], says="does not exist"),
        "the parent runs": stays(child_of(lambda s: s.job("parent"))),
        "it was made after the parent ended": stays(child_of(lambda s: s.finish(s.job("parent"), at=in_seconds(-1)))),
        "it has an owner": stays(lambda s: s.pod("child", owners=[s.job("owner")])),
    }
)
def test_parent_gone(scene, case):
    link = {"children": {"namespace": scene.namespace}, "parent": {"kind": "Job", "name": "parent"}}
    case.check(scene, "parent_gone", links=[link])
