"""Every workload kind and holder of quota, on the real API server. Their own controllers do not run."""

import os
from functools import partial

import pytest

from lab import objects
from lab.kube import KubeLab
from lab.proxy import FaultProxy
from lab.wait import until
from support import custom_kinds
from support.custom_kinds import allocated_claim, create, set_status
from support.kind_checks import check_can_suspend, check_policies_that_keep_workers
from support.kube_cases import GANG, GROUPS, discover, placeholder, pod_with_claim, reserving
from support.scene import KEEP, Scene, owner_mark
from support.switch_cases import SWITCHES, queued_job
from support.switching import record_on, stop_wasted, through
from support.workload_states import (
    SHUTS_DOWN,
    STATES,
    app_wrapper,
    check_states,
    with_conditions,
)

GPU = objects.GPU


@pytest.fixture(scope="module")
def kinds_lab():
    prepare = partial(custom_kinds.install, upstream=bool(os.environ.get("NOLEAK_UPSTREAM_DIR")))
    with KubeLab(kubelets="none", controllers="garbage-collector-controller", prepare=prepare) as lab:
        yield lab


@pytest.fixture
def scene(kinds_lab):
    return Scene(kinds_lab)


@pytest.fixture
def proxy(kinds_lab):
    with FaultProxy(kinds_lab) as proxy:
        yield proxy


@pytest.mark.parametrize("kind", STATES)
def test_workers_go_in_each_ended_state_and_stay_in_each_look_alike(scene, kind):
    check_states(scene, kind, *STATES[kind])


def test_the_highest_live_child_goes_and_a_failed_child_is_not_a_failed_parent(scene):
    finished = create(scene, "TrainJob", "finished")
    child = create(scene, "JobSet", "finished-child", owners=[finished])
    scene.pod("rank", gpus=8, owners=[scene.job("replica", owners=[child])])
    failed_job = scene.job("failed-replica", owners=[create(scene, "JobSet", "restarting")])
    spared = scene.pod("rank-of-restarting", gpus=8, owners=[failed_job])
    driver = scene.pod("spark-driver")
    scene.pod("spark-executor", gpus=1, owners=[driver])
    scene.finish(failed_job, "Failed")
    scene.finish(driver, "Failed")
    set_status(scene, finished, with_conditions("Failed")())

    result = scene.sweep()

    assert result.outcomes == dict.fromkeys(["finished-child", "spark-executor"], ("owner_finished", "done"))
    assert result["summary"]["accelerators_freed"] == {GPU: 9}
    assert scene.untouched(spared, finished, driver)


def test_workers_that_the_owners_policy_keeps_are_suspects_and_a_ttl_is_respected(scene):
    check_policies_that_keep_workers(scene)


def test_a_gang_of_mixed_kinds_is_suspended_where_it_can_be(scene):
    suspendable = ["JobSet", "PyTorchJob", "TFJob", "MPIJob", "TrainJob", "RayJob", "RayCluster"]
    members = {
        kind: create(scene, kind, kind.lower(), SHUTS_DOWN if kind == "RayJob" else {}, labels={GANG: "g"})
        for kind in (*suspendable, "VolcanoJob")
    }
    pods = [scene.pod(f"of-{kind.lower()}", gpus=1, owners=[member]) for kind, member in members.items()]

    result = scene.run("gang_teardown", namespaces=[scene.namespace], min_age=0, reap=["leader_missing"], wait=False)

    assert {f["name"]: f["action"] for f in result["findings"]} == {
        **{kind.lower(): "suspend" for kind in suspendable},
        "volcanojob": "delete",
    }
    for kind in suspendable:
        spec = scene.api.get(members[kind])["spec"]
        assert spec.get("runPolicy", spec)["suspend"] is True
    assert scene.untouched(*pods[:-1])


def test_can_suspend_holds_only_where_the_controller_would_obey(scene):
    check_can_suspend(scene)


def test_sibling_jobsets_go_when_the_orchestrators_jobset_has_ended(scene):
    def gang(gang_id):
        jobsets = [
            create(scene, "JobSet", f"{gang_id}-{part}", labels={GANG: gang_id}) for part in ("orch", "train", "roll")
        ]
        for jobset in jobsets[1:]:
            name = jobset["metadata"]["name"]
            scene.pod(f"{name}-0", gpus=4, owners=[scene.job(name, owners=[jobset])])
        return jobsets

    ended, suspended = gang("ended"), gang("suspended")
    set_status(scene, ended[0], with_conditions("Failed")())
    set_status(scene, suspended[0], with_conditions("Suspended")())

    result = scene.sweep(gangs=True)

    assert result.outcomes == dict.fromkeys(["ended-train", "ended-roll"], ("leader_ended", "done"))
    assert result["summary"]["accelerators_freed"] == {GPU: 8}
    assert scene.untouched(ended[0], *suspended)
    assert len(scene.pods()) == 2


@pytest.mark.parametrize("kind", GROUPS)
def test_podless_groups_of_ended_owners_go(scene, kind):
    ended, running = scene.job("ended"), scene.job("running")
    spec = {"minResources": {GPU: "16"}} if kind == "VolcanoGroup" else {}
    leaks = [create(scene, kind, name, spec, owners=[ended]) for name in ("podless", "emptied")]
    spared = [
        create(scene, kind, name, owners=owners)
        for name, owners in (("new", [running]), ("ownerless", []), ("in-use", [ended]))
    ]
    scene.pod("member", owners=[running], **GROUPS[kind]("in-use"))
    scene.pod("leaked-member", gpus=1, owners=[ended], **GROUPS[kind]("emptied"))
    set_status(scene, leaks[0], {"phase": "Inqueue" if kind == "VolcanoGroup" else "Pending"})
    scene.finish(ended)

    result = scene.sweep()

    assert result.outcomes == {
        **dict.fromkeys(["podless", "emptied"], ("podgroup_left", "done")),
        "leaked-member": ("owner_finished", "done"),
    }
    assert result["summary"]["accelerators_freed"] == {GPU: 1}
    assert result["summary"]["quota_freed"] == ({GPU: 16} if kind == "VolcanoGroup" else {})
    assert scene.gone(*leaks)
    assert scene.untouched(*spared)


def test_kueue_workloads_go_when_their_owner_is_gone(scene):
    job = scene.job("job")
    leak = reserving(scene, "leak", annotations=scene.gone_owner())
    collected = reserving(scene, "collected", owners=[gone := scene.job("gone")])
    spared = [
        reserving(scene, "admitted", owners=[job]),
        reserving(scene, "evicted", "Evicted", owners=[job]),
        reserving(scene, "prebuilt"),
        reserving(scene, "group", annotations=scene.gone_owner()),
    ]
    scene.pod("replacement", labels={"kueue.x-k8s.io/pod-group-name": "group"})
    scene.api.delete(gone)

    result = scene.sweep()

    assert result.outcomes == {
        **dict.fromkeys(["leak", "collected"], ("workload_left", "done")),
        "evicted": ("evicted_reserving", "reported"),
    }
    assert (result["summary"]["quota_freed"], result["summary"]["accelerators_freed"]) == ({GPU: 16}, {})
    assert scene.gone(leak, collected)
    assert scene.untouched(*spared)


def test_claims_are_deallocated_when_all_their_consumers_are_gone(scene):
    gone, alive = scene.pod("gone"), scene.pod("alive")
    leak = allocated_claim(scene, "leak", gone)
    spared = [
        allocated_claim(scene, "shared", gone, alive),
        allocated_claim(scene, "ahead"),
        allocated_claim(scene, "wanted", gone),
    ]
    spared.append(allocated_claim(scene, "kept", gone, annotations={KEEP: "true"}))
    pod_with_claim(scene, "next", "wanted")
    scene.api.delete(gone)

    result = scene.sweep()

    assert result.outcomes == {"leak": ("claim_left", "done"), "kept": ("claim_left", "kept")}
    assert result["summary"]["accelerators_freed"] == {"gpu.nvidia.com": 2}
    assert scene.api.get(leak)["status"] == {}
    assert all("allocation" in scene.api.get(each)["status"] for each in spared)


@pytest.mark.parametrize("after", [0, 1], ids=["first look", "second look"])
def test_a_failed_read_of_the_pods_stops_every_rule_about_holders(scene, proxy, after):
    gone = scene.pod("gone")
    holders = [
        create(scene, "VolcanoGroup", "group", annotations=scene.gone_owner()),
        allocated_claim(scene, "claim", gone),
    ]
    holders += [reserving(scene, "workload", annotations=scene.gone_owner()), placeholder(scene, "placeholder", "app")]
    scene.api.delete(gone)
    until(lambda: scene.sweep(check=True)["summary"]["planned"] == 4)
    proxy.inject(path=rf"{scene.namespace}/pods\?", status=403, after=after)

    result = scene.sweep(via=proxy, namespaces=[scene.namespace, Scene(scene.lab).namespace])

    assert (result.failed, result["changed"]) == (True, False)
    assert {request.method for request in proxy.requests} == {"GET"}
    assert scene.untouched(*holders)


def test_a_failed_read_stops_a_suspension_and_a_deactivation(scene, proxy):
    jobs = [scene.job(name, labels={GANG: name}) for name in ("plain", "queued")]
    for job in jobs:
        scene.pod(f"of-{job['metadata']['name']}", gpus=1, owners=[job])
    reserving(scene, "workload", owners=[jobs[1]])
    planned = discover(scene, reap=["leader_missing"], check=True)
    assert {found["name"]: found["action"] for found in planned["findings"]} == {
        "plain": "suspend",
        "queued": "deactivate",
    }
    proxy.inject(path=f"/namespaces/{scene.namespace}$", status=403, after=1)

    result = discover(scene, via=proxy, reap=["leader_missing"])

    assert result.outcomes == dict.fromkeys(["plain", "queued"], ("leader_missing", "blocked"))
    assert {request.method for request in proxy.requests} == {"GET"}


@pytest.mark.parametrize("kind", ["JobSet", "TrainJob", "PyTorchJob", "RayJob", "LeaderWorkerSet", "Notebook", "Kueue"])
def test_the_definition_takes_the_switch_and_its_undo(scene, proxy, tmp_path, kind):
    holder = queued_job(scene)[1] if kind == "Kueue" else SWITCHES[kind][0](scene)
    (worker,) = scene.pods()
    proxy.inject(method="PATCH", times=1, before=lambda _: scene.api.delete(worker))

    assert stop_wasted(scene, through(proxy.kubeconfig, tmp_path)).outcomes == {"it": ("wasted", "done")}
    assert record_on(scene, holder)
    assert scene.run("undo", what=f"{scene.namespace}/it")["undone"]["action"] == "switch_on"
    assert scene.api.get(holder)["spec"] == holder["spec"] and not record_on(scene, holder)


def test_the_helper_of_a_failed_pod_goes_only_once_the_job_further_up_has_ended(scene, proxy):
    jobs, helpers = [], []
    for name in ("over", "retrying"):
        jobs.append(create(scene, "RayJob", name, SHUTS_DOWN))
        head = scene.pod(f"{name}-head", owners=[create(scene, "RayCluster", name, owners=[jobs[-1]])])
        helpers.append(scene.pod(f"{name}-helper", gpus=1, annotations=owner_mark(head)))
        scene.finish(head, "Failed")
    set_status(scene, jobs[0], STATES["RayJob"][1][0]())

    fault = proxy.inject(path="/rayjobs", status=404)
    assert scene.sweep(via=proxy).failed and scene.untouched(*helpers)
    fault.times = 0

    assert scene.sweep(via=proxy).outcomes == {"over-helper": ("owner_finished", "done")}
    assert scene.gone(helpers[0]) and scene.untouched(helpers[1])


def test_a_finished_app_wrapper_takes_only_the_workloads_that_have_its_label(scene, proxy):
    wrapper = create(scene, "AppWrapper", "wrapper")
    own, other = (
        scene.workload("StatefulSet", name, labels=labels, owners=[wrapper])
        for name, labels in (("own", {"workload.codeflare.dev/appwrapper": "wrapper"}), ("other", None))
    )
    leak, live = (scene.pod(f"{each['metadata']['name']}-0", gpus=1, owners=[each]) for each in (own, other))
    set_status(scene, wrapper, app_wrapper("Failed")())

    fault = proxy.inject(path="/appwrappers", status=404)
    assert scene.sweep(via=proxy).failed and scene.untouched(own, leak)
    fault.times = 0

    outcomes = scene.sweep(via=proxy).outcomes
    assert outcomes == {"own": ("owner_finished", "done"), "other": ("outlived_owner", "reported")}
    assert scene.gone(own, leak) and scene.untouched(other, live)
