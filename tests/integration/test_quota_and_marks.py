"""Unused quota, Kueue's finalizer, crash loops, and marks and ends of owners, on the real API server."""

import pytest

from lab.kube import KubeLab
from lab.objects import GPU
from lab.proxy import FaultProxy
from support import custom_kinds
from support.container_states import backing_off, exited, pod_with, restarted, running, status_with
from support.custom_kinds import create, set_status
from support.kube_cases import FUTURE, PAST, experiment, held_by_kueue, inqueue, invalid_ray_job, reserving, scaled
from support.scene import EXPIRES, Scene
from support.workload_states import STATES, owner_with_worker

REAP = ["quota_held", "mark_not_applied", "ttl_passed"]


@pytest.fixture(scope="module")
def collecting_lab():
    with KubeLab(kubelets="none", controllers="garbage-collector-controller", prepare=custom_kinds.install) as lab:
        yield lab


@pytest.fixture
def scene(collecting_lab):
    return Scene(collecting_lab)


def plant_leaks(scene):
    job = scene.job("finished")
    reserving(scene, "evicted", "Evicted")
    create(scene, "Workload", "waiting")
    leaks = [
        reserving(scene, "of-finished", owners=[job]),
        held_by_kueue(scene, "of-evicted", "evicted", "Succeeded", owners=[scaled(scene, 1)]),
        held_by_kueue(scene, "never-ran", "waiting", None),
        experiment(scene, "expired", annotations={EXPIRES: PAST}),
    ]
    scene.finish(job)
    return leaks


def test_the_leaks_go_and_the_suspects_wait_for_reap(scene):
    workload, *pods, owner = plant_leaks(scene)

    assert scene.sweep().outcomes == {
        **dict.fromkeys(["of-evicted", "never-ran"], ("stale_finalizer", "done")),
        "evicted": ("evicted_reserving", "reported"),
        "of-finished": ("quota_held", "reported"),
        "expired": ("mark_not_applied", "reported"),
    }
    assert scene.gone(*pods) and scene.untouched(workload, owner)

    summary = scene.sweep(reap=REAP)["summary"]

    assert (summary["quota_freed"], summary["accelerators_freed"]) == ({GPU: 8}, {GPU: 1})
    assert scene.gone(workload, owner) and scene.pods() == []


def test_look_alikes_stay_even_with_reap(scene):
    live = [
        reserving(scene, "admitted", "Admitted"),
        reserving(scene, "of-new", owners=[scene.job("new")]),
        reserving(scene, "of-invalid", owners=[invalid_ray_job(scene)]),
        inqueue(scene, "of-zero", owners=[scaled(scene, 0)]),
        inqueue(scene, "of-one", owners=[scaled(scene, 1)]),
        create(scene, "Workload", "waiting"),
        scene.pod("gated", node=None, labels={"kueue.x-k8s.io/pod-group-name": "waiting"}),
        experiment(scene, "later", annotations={EXPIRES: FUTURE}),
    ]
    counted = [held_by_kueue(scene, "replaceable", "admitted"), held_by_kueue(scene, "done", "waiting", "Succeeded")]

    assert scene.sweep(reap=REAP).outcomes == dict.fromkeys(["of-invalid", "of-zero"], ("quota_held", "reported"))
    assert scene.untouched(*live) and all(map(scene.api.get, counted))


def test_a_failed_read_stops_each(scene, collecting_lab):
    workload, *pods, owner = plant_leaks(scene)

    with FaultProxy(collecting_lab) as proxy:
        proxy.inject("GET", "/workloads|/experiments", status=403)
        assert scene.sweep(via=proxy, reap=REAP).failed

    assert scene.untouched(workload, owner) and all(map(scene.api.get, pods))


@pytest.mark.parametrize("after", [0, 1], ids=["first look", "second look"])
def test_a_passed_time_to_live_is_reaped_unless_a_read_fails(scene, collecting_lab, after):
    over, going = (scene.pod(ttl, gpus=1, annotations={"pod-cleanup.gitlab.com/ttl": ttl}) for ttl in ("0s", "1h"))
    assert scene.sweep().outcomes == {"0s": ("ttl_passed", "reported")}

    with FaultProxy(collecting_lab) as proxy:
        proxy.inject("GET", "/pods", status=403, after=after)
        assert scene.sweep(via=proxy, reap=REAP).failed and scene.untouched(over)

    assert scene.sweep(reap=REAP).outcomes == {"0s": ("ttl_passed", "done")}
    assert scene.gone(over) and scene.untouched(going)


def test_the_right_to_delete_an_unknown_kind_is_needed_only_with_reap(scene, collecting_lab):
    owner = experiment(scene, annotations={EXPIRES: PAST})

    with FaultProxy(collecting_lab) as proxy:
        proxy.inject("DELETE", "/experiments", status=403)
        plain, reaping = scene.sweep(via=proxy), scene.sweep(via=proxy, reap=REAP)

    assert not plain.failed and "let the role delete Experiment" in plain.finding("it")["detail"]
    assert reaping.failed and "grant that right" in reaping.finding("it")["detail"]
    assert scene.untouched(owner)


def replica(scene, name, states):
    pod = pod_with(scene, name, states, restart="Always", owners=[scene.workload("ReplicaSet", name)])
    return scene.api.set_status(pod, status_with(states))


def crash_loops(scene):
    return replica(scene, "looping", {"main": backing_off(70)}), [
        replica(scene, "recovered", {"main": running(3600, **restarted(70, ago=3600))}),
        replica(scene, "with-a-bad-sidecar", {"main": running(3600), "proxy": backing_off(70)}),
    ]


def owners_with_no_end_time(scene):
    def driver(state, main):
        owner, states = create(scene, "SparkApplication", state.lower()), {"main": main, "proxy": running()}
        pod = pod_with(scene, state.lower(), states, owners=[owner])
        set_status(scene, owner, {"applicationState": {"state": state}, "driverInfo": {}})
        return scene.api.set_status(pod, status_with(states))

    return driver("COMPLETED", exited()), [driver("FAILING", exited()), driver("RUNNING", running())]


def runs_of_a_newer_kind(scene):
    spec, ended, alive = STATES["TaskRun"]
    over, going = (owner_with_worker(scene, "TaskRun", n, spec, s[0]) for n, s in (("over", ended), ("going", alive)))
    return over, [going]


def notebooks(scene):
    marks = {"over": {EXPIRES: PAST}, "later": {EXPIRES: FUTURE}, "unmarked": {}}
    owners = (create(scene, "Notebook", name, annotations=mark) for name, mark in marks.items())
    over, *others = (scene.pod(owner["metadata"]["name"], gpus=1, owners=[owner]) for owner in owners)
    return over, others


@pytest.mark.parametrize(
    ("plant", "needed"),
    [
        (crash_loops, "/replicasets"),
        (crash_loops, "/leases"),
        (owners_with_no_end_time, "/sparkapplications"),
        (runs_of_a_newer_kind, "/taskruns"),
        (notebooks, "/notebooks"),
    ],
)
def test_it_goes_once_every_read_works_and_its_look_alikes_stay(scene, collecting_lab, plant, needed):
    leak, live = plant(scene)

    with FaultProxy(collecting_lab) as proxy:
        fault = proxy.inject("GET", needed, status=400)
        scene.sweep(via=proxy, reap=["not_starting"])
        assert fault.matched and {request.method for request in proxy.requests} == {"GET"}

    assert scene.sweep(reap=["not_starting"])["summary"]["done"] == 1
    assert scene.gone(leak) and scene.untouched(*live)


@pytest.mark.parametrize("after", [0, 1], ids=["first look", "second look"])
def test_a_job_whose_launcher_has_finished_is_suspended_unless_a_read_fails(scene, collecting_lab, after):
    over, going = (create(scene, "MPIJob", name) for name in ("over", "going"))
    workers = [scene.pod(f"{job['metadata']['name']}-worker", gpus=1, owners=[job]) for job in (over, going)]
    scene.finish(scene.job("over-launcher", owners=[over]))
    scene.job("going-launcher", owners=[going])
    assert scene.sweep().outcomes == {"over": ("work_ended", "reported")}

    with FaultProxy(collecting_lab) as proxy:
        fault = proxy.inject("GET", "/mpijobs", status=403, after=after)
        assert scene.sweep(via=proxy, reap=["work_ended"]).failed
        assert fault.matched > after and {request.method for request in proxy.requests} == {"GET"}

        # No operator runs here, so the test removes the pod as one would.
        proxy.clear()
        proxy.inject("PATCH", "/mpijobs/over", times=1, before=lambda request: scene.api.delete(workers[0]))
        assert scene.sweep(via=proxy, reap=["work_ended"]).outcomes == {"over": ("work_ended", "done")}

    assert scene.api.get(over)["spec"]["runPolicy"]["suspend"] is True
    assert scene.untouched(going, workers[1]) and "runPolicy" not in scene.api.get(going)["spec"]


def test_a_run_counts_the_warnings_that_it_leaves_out(scene):
    marks = {"noleak.cluster/expires": "2020-01-01T00:00:00Z", "noleak_keep": "true"}
    pods = [scene.pod(f"kept-{number}", annotations=marks) for number in range(12)]

    result = scene.sweep()

    assert "2 more warnings" in str(result["warnings"]) and scene.untouched(*pods)
