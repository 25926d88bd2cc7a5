"""What an approved plan lets a sweep of Kubernetes do."""

import contextlib
import json

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._ansible import kubernetes
from ansible_collections.noleak.cluster.plugins.plugin_utils import _plan

from support.approving import report_of
from support.custom_kinds import allocated_claim
from support.kube_cases import PAST, deleted, expired_gang, leaks, marked_chain, member, named, pod_with_claim, rejected
from support.memory_scene import MemoryScene
from support.running import ROOT
from support.scene import EXPIRES, KEEP
from support.switch_cases import deployment
from support.switching import record_on, stop_pods_when_patched

HERE = {"cluster": "prod", "server": "https://prod.example:6443"}
EXPIRED = {EXPIRES: PAST}


@pytest.fixture(autouse=True)
def named_cluster(monkeypatch, scene):
    def connect(task):
        task.extra.update(HERE)
        return scene.transport(task.deadline)

    monkeypatch.setattr(kubernetes, "connect", connect)
    monkeypatch.setattr(MemoryScene, "connected", lambda self: contextlib.nullcontext())


def plan_of(scene, *without, **options):
    return report_of({**scene.sweep(check=True, **options), **HERE}, without=without)


def left(result):
    assert not result.failed, result["problems"]
    unapproved = (each for each in result["findings"] if each["outcome"] == "reported")
    return {each["name"]: each["detail"].removeprefix("not approved: ") for each in unapproved}


@pytest.mark.parametrize("cap", [{"max_owners": 2}, {"max_fleet_percent": 25}])
def test_what_a_cap_held_back_is_released_and_the_cap_says_so(scene, cap):
    backlog = leaks(scene, 12, gpus=1)
    assert "noleak_plan" in scene.sweep(**cap)["msg"] and scene.untouched(*backlog)

    result = scene.sweep(plan=plan_of(scene, **cap), **cap)

    assert result["converged"] and scene.gone(*backlog) and not result["warnings"]


@pytest.mark.parametrize("form", [lambda report: report, _plan.proposal], ids=["report", "artifact"])
def test_what_is_removed_new_or_recreated_is_reported_and_left(scene, form):
    approved, removed, replaced = leaks(scene, 3)
    plan = form(plan_of(scene, "leak-1"))
    scene.api.delete(replaced)
    new = [scene.pod(name, annotations=EXPIRED) for name in ("leak-2", "new")]

    preview, result = scene.sweep(plan=plan, check=True), scene.sweep(plan=plan)

    assert left(result) == left(preview)
    assert left(result) == dict.fromkeys(("leak-1", "leak-2", "new"), "the plan does not list it as planned")
    assert scene.gone(approved) and scene.untouched(removed, *new)
    assert "did not find 1 approved finding again" in result["warnings"][0]


def test_an_emptied_plan_does_nothing(scene):
    backlog = leaks(scene, 2)

    result = scene.sweep(plan=plan_of(scene, "leak-0", "leak-1"))

    assert len(left(result)) == 2 and not result["changed"] and scene.untouched(*backlog)


def test_only_a_planned_entry_approves(scene):
    (young,) = leaks(scene, 1)

    assert list(left(scene.sweep(plan=plan_of(scene, min_age="1h")))) == ["leak-0"] and scene.untouched(young)


def test_a_plan_overrides_no_guard(scene):
    kept, saved, young = leaks(scene, 3)
    plan = plan_of(scene)
    scene.annotate(kept, {KEEP: "true"})
    scene.annotate(saved, dict.fromkeys(scene.gone_owner()))

    result = scene.sweep(plan=plan, min_age="1h")

    assert result.outcomes == {"leak-0": ("owner_gone", "kept"), "leak-2": ("owner_gone", "too_young")}
    assert scene.untouched(kept, saved, young)


def test_a_finding_that_the_report_omitted_is_not_approved(scene):
    listed, omitted = leaks(scene, 2)
    plan = _plan.load(plan_of(scene, max_findings=1))

    assert list(left(scene.sweep(plan=plan))) == ["leak-1"] and scene.gone(listed) and scene.untouched(omitted)
    assert "left out 1 finding" in next(_plan.warnings(plan, plan, None))


@pytest.mark.parametrize(
    ("now", "why"),
    [
        ([2], None),
        ([2, 2], None),
        ([2, 1, 1], "it has grown from 2 parts to 3"),
        ([2, 8], "it has grown from 4 to 10 nvidia.com/gpu"),
    ],
)
def test_a_workload_may_shrink_or_replace_its_pods_and_may_not_grow(scene, now, why):
    job = scene.job("train", annotations=EXPIRED)
    before = [scene.pod(f"old-{number}", gpus=2, owners=[job]) for number in range(2)]
    plan = plan_of(scene)
    for pod in before:
        scene.api.delete(pod)
    for number, gpus in enumerate(now):
        scene.pod(f"new-{number}", gpus=gpus, owners=[job])

    result = scene.sweep(plan=plan, check=True)

    assert left(result) == ({"train": why} if why else {}) and result["changed"] is (why is None)


@pytest.mark.parametrize(("removed", "going"), [((), 4), (("link-2",), 2), (("link-0",), 0)])
def test_a_chain_ends_before_a_removed_entry(scene, removed, going):
    chain = marked_chain(scene, 4)

    result = scene.sweep(plan=plan_of(scene, *removed, max_owners=1), max_owners=1)

    assert tuple(left(result)) == removed and scene.gone(*chain[:going]) and scene.untouched(*chain[going:])


@pytest.mark.parametrize(("removed", "going"), [("run-orch", 0), ("run-worker", 1)])
def test_workers_do_not_follow_a_removed_leader_and_a_removed_worker_does_not_follow(scene, removed, going):
    gang = expired_gang(scene, "run")

    scene.sweep(plan=plan_of(scene, removed, gangs=True), gangs=True)

    assert scene.gone(*gang[:going]) and scene.untouched(*gang[going:])


def test_a_removed_pod_does_not_go_with_its_workload_and_an_approved_pod_goes_without_it(scene):
    job = scene.workload("ReplicaSet", "train", annotations=EXPIRED)
    scene.pod("running", owners=[job])
    pod = rejected(scene, "rank", owners=[job])
    without_pod, without_job = plan_of(scene, "rank"), plan_of(scene, "train")

    assert "it would take Pod " in left(scene.sweep(plan=without_pod))["train"] and scene.untouched(job, pod)
    assert list(left(scene.sweep(plan=without_job))) == ["train"] and scene.gone(pod) and scene.untouched(job)


def test_a_claim_that_is_not_listed_because_another_pod_needs_it_does_not_keep_its_owner(scene):
    owner = pod_with_claim(scene, "owner", "shared", annotations=EXPIRED)
    live = pod_with_claim(scene, "live", "shared")
    allocated_claim(scene, "shared", deleted(scene, scene.pod("gone")), owners=[owner])

    result = scene.sweep(plan=plan_of(scene))

    assert result.outcomes == {"owner": ("expired", "done")} and scene.untouched(live)


def test_a_named_gang_loses_only_its_approved_members(scene):
    first = member(scene, "run", "a")
    plan = report_of({**named(scene, "run", check=True), **HERE})
    later = member(scene, "run", "b")

    assert list(left(named(scene, "run", plan=plan))) == ["run-b"] and scene.gone(first) and scene.untouched(later)


def test_a_plan_waives_no_notice_and_withdraws_none(scene, clock):
    told = scene.pod("told", annotations=EXPIRED)
    scene.sweep(notice="1h")
    approved, removed = (scene.pod(name, annotations=EXPIRED) for name in ("approved", "removed"))
    plan = plan_of(scene, "removed", notice="1h")

    assert scene.sweep(plan=plan, notice="1h").finding("approved")["outcome"] == "warned"
    assert scene.untouched(approved) and scene.api.get(removed)["metadata"]["annotations"] == EXPIRED
    clock.advance(3700)
    assert set(left(scene.sweep(plan=plan, notice="1h"))) == {"told", "removed"} and scene.gone(approved)
    scene.sweep(notice="1h")
    assert scene.gone(told) and scene.untouched(removed)


def test_an_approved_stop_can_be_undone_and_a_plan_to_stop_approves_no_deletion(scene):
    top, reap = scene.annotate(deployment(scene), {"janitor/expires": PAST}), {"reap": ["ttl_passed"]}
    plan = plan_of(scene, **reap)
    stop_pods_when_patched(scene)

    scene.annotate(top, EXPIRED)
    assert left(scene.sweep(plan=plan, **reap)) == {"it": "the plan says switch_off, and the action is now delete"}
    scene.annotate(top, {EXPIRES: None})
    assert scene.sweep(plan=plan, **reap).outcomes == {"it": ("ttl_passed", "done")}
    assert record_on(scene, top)["earlier"] == {"spec": {"replicas": 3}}

    assert scene.run("undo", what=f"{scene.namespace}/it")["changed"]
    scene.pod("again", gpus=2, owners=scene.api.list("apps/v1", "ReplicaSet", scene.namespace))
    assert scene.sweep(plan=plan, **reap).outcomes == {"it": ("ttl_passed", "kept")}


def test_a_plan_of_another_cluster_is_refused_and_one_of_a_fleet_is_split(scene):
    here, there = leaks(scene, 2)
    checked, other = scene.sweep(check=True), {"cluster": "prod", "server": "https://other.example"}
    own, foreign = ({**checked, "findings": [each]} for each in checked["findings"])

    refused = scene.sweep(plan=report_of({**checked, **other}))
    assert "made for prod (https://other.example), and this is prod (https://prod" in refused["msg"]
    assert scene.untouched(here, there)

    scene.sweep(plan=report_of({**foreign, **other}, {**own, **HERE, "cluster": "another name"}))
    assert scene.gone(here) and scene.untouched(there)


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/releases/*/audit/report.json")), ids=lambda p: p.parts[-3])
def test_the_report_of_a_release_is_a_plan(scene, path):
    released = json.loads(path.read_text())
    first, second = released["findings"]
    listed, namesake = (scene.pod(each["name"], gpus=4, annotations=EXPIRED) for each in (first, second))
    listed = scene.api.patch(listed, {"metadata": {"uid": first["id"]}})
    for place in (released["hosts"][0], *released.get("clusters", ()), *released["findings"]):
        place.update({key: value for key, value in HERE.items() if key in place})

    assert list(left(scene.sweep(plan=_plan.load(released)))) == [second["name"]]
    assert scene.gone(listed) and scene.untouched(namesake)
