"""Scope, keep marks, age, caps, check mode, races and Events."""

import threading

import pytest

from lab import objects
from lab.kube import KubeLab
from support.scene import EXPIRES, KEEP, OWNER, Scene, in_seconds, owner_mark


def leaks(scene, count, gpus=0, prefix="leak"):
    """Pods that each have an absent owner of their own."""
    return scene.api.create_many(
        objects.pod(
            scene.namespace,
            f"{prefix}-{number}",
            gpus=gpus,
            node="gpu-1",
            grace=0,
            annotations=scene.gone_owner(uid=f"00000000-0000-4000-8000-{number:012}"),
        )
        for number in range(count)
    )


def test_check_mode_gives_the_same_plan_and_only_reads(scene, proxy):
    (leak,) = leaks(scene, 1, gpus=8)

    checked = scene.sweep(via=proxy, check=True)

    assert {request.method for request in proxy.requests} == {"GET"}
    assert (checked["changed"], checked["converged"], checked.failed) == (True, False, False)
    assert checked.outcomes == {"leak-0": ("owner_gone", "planned")}
    assert (checked["summary"]["accelerators_planned"], checked["summary"]["accelerators_freed"]) == (
        {objects.GPU: 8},
        {},
    )
    assert scene.untouched(leak)
    assert (
        scene.sweep()["diff"] == checked["diff"] == {"prepared": f"- Pod {scene.namespace}/leak-0 (delete, owner_gone)"}
    )


def test_keep_marks_count_on_the_object_its_owners_its_pods_and_its_namespace(scene):
    values = {
        "true": "true",
        "until": in_seconds(3600),
        "unreadable": "please",
        "lapsed": in_seconds(-5),
        "false": "false",
    }
    for name, value in values.items():
        scene.pod(name, annotations={**scene.gone_owner(), KEEP: value})
    grandparent = scene.job("grandparent", annotations={KEEP: "true"})
    parent = scene.pod("parent", owners=[grandparent])
    scene.pod("of-kept-owner", annotations=owner_mark(parent))
    scene.pod(
        "kept-pod", owners=[scene.job("above-kept-pod", annotations=scene.gone_owner())], annotations={KEEP: "true"}
    )
    scene.finish(parent)
    scene.finish(grandparent)
    kept_namespace = Scene(scene.lab, annotations={KEEP: "true"})
    leaks(kept_namespace, 1)

    result = scene.sweep(namespaces=[scene.namespace, kept_namespace.namespace])

    assert {name: outcome for name, (_, outcome) in result.outcomes.items()} == {
        **dict.fromkeys(["true", "until", "unreadable", "of-kept-owner", "above-kept-pod", "leak-0"], "kept"),
        **dict.fromkeys(["lapsed", "false"], "done"),
    }
    assert result["converged"]
    assert "'please', which is neither true nor" in str(result["warnings"])


def test_a_namespace_that_cannot_be_read_might_be_kept(scene, proxy):
    pods = [*leaks(scene, 1), scene.pod("expired", annotations={EXPIRES: "2020-01-01T00:00:00Z"})]
    proxy.inject(path=f"/namespaces/{scene.namespace}$", status=403)

    result = scene.sweep(via=proxy)

    assert (result.failed, result["summary"]["blocked"]) == (True, 2)
    assert scene.untouched(*pods)


def test_age_runs_from_the_ending_on_the_servers_clock(scene, proxy):
    owners = {name: scene.pod(name) for name in ("recent", "future", "undated")}
    for name, owner in owners.items():
        scene.pod(f"of-{name}", owners=[owner])
    scene.finish(owners["recent"])
    scene.finish(owners["future"], at=in_seconds(86400))
    scene.api.set_status(owners["undated"], {"phase": "Failed"})

    young = scene.sweep(min_age=None)
    proxy.inject(path="", clock_offset=3600)
    an_hour_later = scene.sweep(via=proxy, min_age=None)

    assert (young["summary"]["too_young"], young["converged"], young["changed"]) == (3, True, False)
    assert {name: outcome for name, (_, outcome) in an_hour_later.outcomes.items()} == {
        "of-recent": "done",
        "of-future": "too_young",
        "of-undated": "too_young",
    }


def test_max_owners_aborts_the_whole_plan_and_counts_a_gang_once(scene):
    leader = scene.pod("leader")
    pods = [*leaks(scene, 2), *(scene.pod(f"worker-{rank}", owners=[leader]) for rank in range(5))]
    scene.finish(leader)

    for check in (True, False):
        capped = scene.sweep(max_owners=2, check=check)
        assert (capped.failed, capped["changed"], capped["summary"]["blocked"]) == (True, False, 7)
        assert "3 owners, and max_owners is 2" in capped["msg"]
    assert scene.untouched(*pods)
    assert scene.sweep(max_owners=3)["summary"]["done"] == 7


def test_max_fleet_percent_aborts_when_too_much_is_absent(scene):
    pods = leaks(scene, 11, gpus=1)
    for number in range(33):
        scene.pod(f"working-{number}", gpus=int(number < 32))

    capped = scene.sweep()

    assert "11 of 43 accelerators in use" in capped["msg"]
    assert scene.untouched(*pods)
    scene.pod("one-more", gpus=1)
    assert scene.sweep()["summary"]["done"] == 11


def test_the_whole_cluster_is_swept_except_what_is_excluded():
    with KubeLab(kubelets="none", controllers=False) as lab:
        scenes = [Scene(lab, prefix=prefix) for prefix in ["team"] * 10 + ["infra"]]
        for scene in scenes:
            for number in range(4):
                scene.pod(f"worker-{number}", owners=[owner := scene.job(f"job-{number}")])
                if number:
                    scene.finish(owner)
        system = lab.api.create(objects.pod("kube-system", "system", annotations=scenes[0].gone_owner()))

        assert scenes[0].sweep(namespaces=["kube-system"], check=True).outcomes == {"system": ("owner_gone", "planned")}
        assert scenes[0].sweep(namespaces=None, check=True)["summary"]["planned"] == 33
        assert scenes[0].sweep(namespaces=None, exclude_namespaces=["infra-*", "kube-system"])["summary"]["done"] == 30
        assert [len(scene.pods()) for scene in scenes] == [1] * 10 + [4]
        assert scenes[0].untouched(system)


def test_rights_in_one_namespace_are_enough(scene):
    (leak,) = leaks(scene, 1)
    token = scene.lab.service_account_token(scene.namespace, "sweeper")
    for command in (
        "create role sweeper --verb=get,list,delete,create --resource=pods,namespaces,events,resourceclaims",
        f"create rolebinding sweeper --role=sweeper --serviceaccount={scene.namespace}:sweeper",
    ):
        scene.lab.kubectl("--namespace", scene.namespace, *command.split())

    everywhere = scene.sweep(api_key=token, namespaces=None)
    here = scene.sweep(api_key=token)

    assert "narrow the scope" in everywhere["msg"]
    assert (here["converged"], here["summary"]["done"]) == (True, 1)
    assert scene.gone(leak)


@pytest.mark.parametrize("moment", ["second look", "delete"])
@pytest.mark.parametrize("race", ["recreated", "kept", "adopted"])
def test_a_change_to_the_leak_between_plan_and_action_saves_it(scene, proxy, race, moment):
    (leak,) = leaks(scene, 1)

    def interfere(_):
        if race == "recreated":
            scene.api.delete(leak)
            scene.pod("leak-0")
        else:
            scene.annotate(leak, {KEEP: "true"} if race == "kept" else owner_mark(scene.pod("new-owner")))

    when = {"method": "DELETE", "path": ""} if moment == "delete" else {"path": r"/pods\?", "after": 1}
    proxy.inject(**when, times=1, before=interfere)

    result = scene.sweep(via=proxy)

    assert (result["changed"], result["converged"]) == (False, True)
    assert "deletionTimestamp" not in scene.api.get(leak)["metadata"]


def test_a_keep_mark_put_on_the_owner_after_the_plan_counts(scene, proxy):
    owner = scene.job("owner")
    worker = scene.pod("worker", owners=[owner])
    scene.finish(owner)
    proxy.inject(path="/jobs", after=1, times=1, before=lambda _: scene.annotate(owner, {KEEP: "true"}))

    assert scene.sweep(via=proxy).outcomes == {"worker": ("owner_finished", "kept")}
    assert scene.untouched(worker)


def test_a_harmless_change_only_delays_the_action(scene, proxy):
    (leak,) = leaks(scene, 1)
    proxy.inject(
        method="DELETE", path="", times=2, before=lambda _: scene.annotate(leak, {"n": str(len(proxy.requests))})
    )

    assert scene.sweep(via=proxy).outcomes == {"leak-0": ("owner_gone", "done")}


def test_one_refused_delete_fails_the_task_after_the_rest_is_done(scene, proxy):
    refused, other = leaks(scene, 2)
    proxy.inject(method="DELETE", path="leak-0", status=403)

    result = scene.sweep(via=proxy)

    assert result.outcomes == {"leak-0": ("owner_gone", "failed"), "leak-1": ("owner_gone", "done")}
    assert result["msg"].startswith(f"Failed to delete Pod {scene.namespace}/leak-0: ")
    assert scene.untouched(refused)
    assert scene.gone(other)


def test_done_means_read_back_as_gone(scene):
    scene.pod("held", gpus=8, annotations=scene.gone_owner(), finalizers=["example.com/hold"])

    for changed in (True, False):
        result = scene.sweep(timeout="4s")
        assert (result.failed, result["converged"], result["changed"]) == (True, False, changed)
        assert "held by the finalizer example.com/hold" in result["msg"]
        assert result["summary"]["accelerators_freed"] == {}


def test_events_and_findings_are_bounded_and_reads_do_not_grow_with_objects(scene, proxy):
    leader = scene.pod("leader")
    scene.api.create_many(
        objects.pod(scene.namespace, f"worker-{rank}", grace=0, owners=[leader]) for rank in range(130)
    )
    scene.finish(leader, "Failed")

    result = scene.sweep(via=proxy, max_findings=7)

    events = scene.api.list("v1", "Event", scene.namespace)
    assert (len(result["findings"]), result["findings_omitted"], result["summary"]["done"]) == (7, 123, 130)
    assert len({event["involvedObject"]["uid"] for event in events}) == len(events) == 100
    assert all(f"Pod {scene.namespace}/leader has been Failed" in event["message"] for event in events)
    assert sum("30 more actions" in event["message"] for event in events) == 1
    assert sum(request.method == "GET" for request in proxy.requests) < 30


def test_refused_events_are_only_a_warning(scene, proxy):
    leaks(scene, 1)
    proxy.inject(method="POST", path="/events", status=403)

    result = scene.sweep(via=proxy)

    assert result["converged"]
    assert "Not every action left an Event" in str(result["warnings"])


@pytest.mark.parametrize("dependent", ["kept podless job", "live marked owner", "unresolvable mark", "late and kept"])
def test_a_leak_stays_if_something_protected_would_be_collected_with_it(scene, proxy, dependent):
    (leak,) = leaks(scene, 1)
    marks = {"live marked owner": owner_mark(scene.pod("alive")), "unresolvable mark": {OWNER: "pod:elsewhere"}}

    def plant(_=None):
        if dependent == "kept podless job":
            scene.job("dependent", owners=[leak], annotations={KEEP: "true"})
        else:
            scene.pod("dependent", owners=[leak], annotations=marks.get(dependent, {KEEP: "true"}))

    if dependent == "late and kept":
        proxy.inject(path=r"/pods\?", after=1, times=1, before=plant)
    else:
        plant()

    assert scene.sweep(via=proxy).finding("leak-0")["outcome"] == "kept"
    assert scene.untouched(leak)


def test_dependents_that_cannot_be_read_block_a_deletion(scene, proxy):
    (leak,) = leaks(scene, 1)
    proxy.inject(path="/statefulsets", status=404)

    assert scene.sweep(via=proxy).outcomes == {"leak-0": ("owner_gone", "blocked")}
    assert scene.untouched(leak)


def test_keep_also_counts_as_a_label(scene):
    scene.pod("labelled", annotations=scene.gone_owner(), labels={KEEP: "true"})

    assert scene.sweep().outcomes == {"labelled": ("owner_gone", "kept")}


@pytest.mark.parametrize(
    "delay",
    [{"after": 1, "times": 1, "delay": 5.5}, {"status": 429, "headers": {"Retry-After": "6"}}],
    ids=["slow", "throttled like the first look"],
)
def test_a_look_that_was_held_up_is_not_acted_on(scene, proxy, delay):
    job = scene.job("trainer")
    worker = scene.pod("worker", owners=[job])
    scene.finish(job, "Failed")
    namespace = f"/namespaces/{scene.namespace}$"
    if "status" in delay:
        proxy.inject(path=namespace, times=1, **delay)

    def mark_once_it_has_been_read(_):
        threading.Timer(1, scene.annotate, (job, {KEEP: "true"})).start()

    proxy.inject(path=namespace, **{"after": 1, "times": 1, **delay}, before=mark_once_it_has_been_read)

    assert scene.sweep(via=proxy).outcomes == {"worker": ("owner_finished", "kept")} and scene.untouched(worker)


def test_an_event_that_hangs_does_not_cost_the_read_back(scene, proxy):
    leaks(scene, 1)
    proxy.inject(method="POST", path="/events", fault="hang")

    result = scene.sweep(via=proxy, timeout=12)

    assert result["converged"] and "took too long" in str(result["warnings"])


def test_a_pod_that_another_owner_keeps_is_named_when_its_workload_goes(scene):
    job = scene.job("expired", annotations={EXPIRES: in_seconds(-60)})
    scene.pod("shared", gpus=8, owners=[job, {**objects.owner_reference(scene.pod("other")), "controller": False}])

    found = scene.sweep(check=True).finding("expired")

    assert found["evidence"].endswith("another owner keeps shared running") and found["accelerators"] == {}
