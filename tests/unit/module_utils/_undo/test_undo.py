import json
import time

import pytest

from lab.objects import owner_reference
from support.container_states import backing_off, pod_with, status_with
from support.custom_kinds import create, set_status
from support.kube_cases import FUTURE, GANG, PAST
from support.memory_scene import MemoryScene
from support.scene import EXPIRES, KEEP, OWNER, in_seconds, owner_mark
from support.stopped_clock import StoppedClock
from support.switch_cases import SWITCHES, custom, deployment, queued_job, with_pod
from support.switching import STOPPED, WASTED, record_on, stop_pods_when_patched, stop_wasted

DAY = 24 * 3600
EXPIRED = {EXPIRES: PAST}


@pytest.fixture
def scene(monkeypatch):
    StoppedClock(monkeypatch)
    return MemoryScene()


@pytest.fixture
def history(tmp_path):
    return {"history_dir": str(tmp_path / "history")}


def undo(scene, what="team/it", **options):
    scene.server.requests.clear()
    return scene.run("undo", what=what, **options)


def stop(scene):
    fault = stop_pods_when_patched(scene)
    assert stop_wasted(scene)["summary"]["done"]
    fault.times = 0


def annotations(scene, obj):
    return scene.api.get(obj)["metadata"].get("annotations", {})


def refused(scene, result, says):
    assert result.failed and says in result["msg"], result["msg"]
    return not result["changed"] and not scene.server.writes


@pytest.mark.parametrize("kind", SWITCHES)
def test_every_switch_goes_back_to_where_it_was(scene, kind):
    top = SWITCHES[kind][0](scene)
    stop(scene)

    result = undo(scene)

    assert result["changed"] and result["converged"] and len(scene.server.writes) == 1
    assert (result["undone"]["kind"], result["undone"]["action"]) == (kind, "switch_on")
    assert "memory" in result["undone"]["lost"][0]
    assert scene.api.get(top)["spec"] == top["spec"]
    assert annotations(scene, top) == {**top["metadata"].get("annotations", {}), KEEP: in_seconds(DAY)}
    again = undo(scene)
    assert again["converged"] and not again["changed"] and not scene.server.writes


def test_check_mode_says_the_same_and_writes_nothing(scene, history, tmp_path):
    deployment(scene)
    stop(scene)

    planned = undo(scene, check=True, **history)

    assert planned["changed"] and not planned["converged"] and not scene.server.writes
    assert list(tmp_path.iterdir()) == []
    assert undo(scene, **history)["undone"] == planned["undone"]


def test_it_is_kept_for_a_day_and_may_then_be_stopped_afresh(scene):
    top = custom("RayCluster")(scene)
    stop(scene)
    undo(scene)
    scene.pod("head", labels=WASTED, owners=[top])

    assert stop_wasted(scene).outcomes == {"it": ("wasted", "kept")}
    time.sleep(DAY + 1)
    stop(scene)
    assert scene.api.get(top)["spec"]["suspend"] is True


@pytest.mark.parametrize(("mark", "stays"), [("true", True), (FUTURE, True), (PAST, False), ("false", False)])
def test_a_longer_keep_mark_is_not_cut_short(scene, mark, stays):
    top = deployment(scene)
    stop(scene)
    scene.annotate(top, {KEEP: mark})

    undo(scene, keep_for="2h")

    assert annotations(scene, top)[KEEP] == (mark if stays else in_seconds(7200))


def test_what_is_on_again_keeps_its_new_value(scene):
    top = deployment(scene)
    stop(scene)
    scene.api.patch(top, {"spec": {"replicas": 7}})

    assert undo(scene)["undone"]["action"] == "keep"
    assert scene.api.get(top)["spec"]["replicas"] == 7 and list(annotations(scene, top)) == [KEEP]


def test_under_kueue_the_job_is_kept_first_and_a_second_run_finishes(scene):
    job, workload = queued_job(scene)
    stop(scene)
    scene.server.inject(method="PATCH", path="/workloads", status=403, times=1)

    half = undo(scene)

    assert half.failed and half["changed"] and KEEP in annotations(scene, job) and record_on(scene, workload)
    assert "queue again" in undo(scene)["undone"]["lost"][1]
    assert scene.api.get(workload)["spec"]["active"] is True and not record_on(scene, workload)


def test_only_the_switch_is_taken_from_a_record(scene):
    top = deployment(scene)
    stop(scene)
    earlier = {"spec": {"replicas": 2, "paused": True}, "metadata": {"labels": {"a": "b"}}}
    scene.annotate(top, {STOPPED: json.dumps({**record_on(scene, top), "earlier": earlier})})

    undo(scene)

    assert scene.api.get(top)["spec"] == {**top["spec"], "replicas": 2}
    assert "labels" not in scene.api.get(top)["metadata"]


@pytest.mark.parametrize(
    ("edit", "says"),
    [
        ({"version": 2}, "later version"),
        ({"earlier": 3}, "was edited"),
        ({"uid": "other"}, "no noleak.cluster/stopped"),
    ],
)
def test_a_record_that_is_not_its_own_or_not_understood_is_refused(scene, edit, says):
    top = deployment(scene)
    stop(scene)
    scene.annotate(top, {STOPPED: json.dumps({**record_on(scene, top), **edit})})

    assert refused(scene, undo(scene), says)


def test_two_stopped_namesakes_need_a_kind(scene):
    ray = custom("RayCluster")(scene)
    stop(scene)
    top = deployment(scene)
    stop(scene)

    assert refused(scene, undo(scene), "team/Deployment.apps/it, team/RayCluster.ray.io/it")
    assert undo(scene, "team/deployments/it")["changed"]
    assert record_on(scene, ray) and not record_on(scene, top)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"what": "4711"}, "a cancelled job has to be submitted again"),
        ({"what": "i-0abc"}, "terminated instance is gone"),
        ({"what": " "}, "blank"),
        ({"what": "team/*"}, "not the name of one thing"),
        ({"what": ["team/it"]}, "one name"),
        ({"what": "team/itt"}, "Did you mean team/it?"),
        ({"what": "tema/it"}, "no namespace 'tema'"),
        ({"what": "team/gone"}, "give the history_dir"),
        ({"keep_for": 0}, "keep_for is 0"),
        ({"keep_for": "soon"}, "keep_for"),
        ({"history_dir": ""}, "history_dir"),
    ],
)
def test_bad_input_is_refused(scene, options, says):
    deployment(scene)
    stop(scene)

    assert refused(scene, undo(scene, **options), says)


@pytest.mark.parametrize("path", ["/statefulsets", "/deployments/it"])
def test_a_failed_read_stops_it(scene, path):
    deployment(scene)
    stop(scene)
    scene.server.inject(path=path, status=400)

    result = undo(scene)

    assert refused(scene, result, "Could not read") and "found" not in result


def test_a_kind_that_may_not_be_listed_matters_only_if_nothing_is_found(scene):
    deployment(scene)
    stop(scene)
    scene.server.inject(path="/statefulsets", status=403)

    assert refused(scene, undo(scene, "team/other"), "may not list StatefulSet")
    assert undo(scene)["changed"]


def test_a_conflict_is_tried_again(scene):
    top = deployment(scene)
    stop(scene)
    scene.server.inject(method="PATCH", times=1, before=lambda _: scene.annotate(top, {KEEP: "true"}))

    assert undo(scene)["converged"]
    assert scene.api.get(top)["spec"]["replicas"] == 3 and annotations(scene, top) == {KEEP: "true"}


def swept(scene, history, *gone, **options):
    assert scene.sweep(**history, **options)["changed"] and scene.gone(*gone)
    time.sleep(1)


def test_a_pod_comes_back_without_its_dead_owner_and_its_place(scene, history):
    job = scene.job("train")
    labels = {"app": "bert", "batch.kubernetes.io/job-name": "train", "controller-uid": job["metadata"]["uid"]}
    marks = {"note": "mine", "k8s.ovn.org/pod-networks": "10.0.0.7"}
    pod = scene.pod("it", gpus=8, owners=[job], labels=labels, annotations=marks)
    scene.finish(job, "Failed")
    swept(scene, history, pod)

    result = undo(scene, **history)

    (request,) = scene.server.writes
    assert result["undone"]["action"] == "recreate" and "owner_finished" in result["undone"]["detail"]
    assert "Job team/train has ended" in str(result["undone"]["lost"])
    marks = {"note": "mine", KEEP: in_seconds(DAY), "noleak.cluster/recreated-from": pod["metadata"]["uid"]}
    metadata = {"name": "it", "namespace": "team", "labels": {"app": "bert"}, "ownerReferences": []}
    del pod["spec"]["nodeName"]
    wanted = {"apiVersion": "v1", "kind": "Pod", "metadata": {**metadata, "annotations": marks}, "spec": pod["spec"]}
    assert request.body == wanted
    again = undo(scene, **history)
    assert again["converged"] and not again["changed"]


def test_a_workload_is_found_by_its_pod_and_loses_the_marks_that_condemned_it(scene, history):
    top = scene.workload("ReplicaSet", "it", annotations=scene.gone_owner(), pod_annotations=scene.gone_owner())
    scene.annotate(top, {EXPIRES: FUTURE})
    scene.pod("worker", owners=[top], annotations=scene.gone_owner())
    claim = create(scene, ("v1", "PersistentVolumeClaim", "", {}), "data", owners=[top])
    swept(scene, history, top, claim)

    result = undo(scene, "team/worker", **history)

    assert "volume claim data was deleted" in str(result["undone"]["lost"])
    assert OWNER not in str(scene.api.get(top)) and annotations(scene, top)[EXPIRES] == FUTURE


def test_expired_work_keeps_its_live_owners_and_loses_its_end(scene, history):
    schedule, launcher = create(scene, ("batch/v1", "CronJob", "", {}), "nightly"), scene.pod("launcher")
    job = with_pod(scene, scene.job("it", annotations={**EXPIRED, **owner_mark(launcher)}, owners=[schedule]))
    swept(scene, history, job)

    undo(scene, **history)

    assert EXPIRES not in annotations(scene, job) and OWNER in annotations(scene, job)
    assert scene.api.get(job)["metadata"]["ownerReferences"] == [owner_reference(schedule)]


def expired_pod(scene, history, **options):
    pod = scene.pod("it", annotations=EXPIRED, **options)
    assert scene.sweep(**history)["changed"]
    return pod


def test_a_namesake_is_never_overwritten(scene, history):
    expired_pod(scene, history)
    namesake = scene.pod("it")

    assert refused(scene, undo(scene, **history), "never overwritten")
    assert scene.api.get(namesake) == namesake


def test_nor_is_one_that_appears_at_the_last_moment(scene, history):
    expired_pod(scene, history)
    scene.server.inject(method="POST", times=1, before=lambda _: scene.pod("it"))

    result = undo(scene, **history)

    assert "never overwritten" in result["msg"] and not result["changed"]
    assert "annotations" not in scene.pods()[0]["metadata"]


def test_a_deletion_that_is_under_way_has_to_finish(scene, history):
    expired_pod(scene, history, grace=3600)

    assert refused(scene, undo(scene, **history), "still being deleted")


def test_what_was_brought_back_and_has_gone_again_does_not_run_a_third_time(scene, history):
    pod = expired_pod(scene, history)
    undo(scene, **history)
    scene.api.delete(pod)

    assert "already" in undo(scene, **history)["undone"]["detail"] and scene.gone(pod)


def test_a_pod_that_its_controller_replaces_is_not_created(scene, history):
    pod = pod_with(scene, "it", ["main"], restart="Always", owners=[scene.workload("ReplicaSet", "serve")])
    scene.api.set_status(pod, status_with({"main": backing_off(6)}))
    time.sleep(3600)
    swept(scene, history, pod, reap=["not_starting"])

    assert refused(scene, undo(scene, **history), "ReplicaSet team/serve, which is alive")


def test_an_owner_that_cannot_be_read_is_not_taken_for_dead(scene, history):
    job = scene.job("train")
    pod = scene.pod("it", owners=[job])
    scene.finish(job)
    swept(scene, history, pod)
    scene.server.inject(path="/jobs/train", status=403)

    assert refused(scene, undo(scene, **history), "Could not read Job team/train")


def test_the_name_of_a_finished_job_leads_to_its_released_pods(scene, history):
    job = scene.job("train")
    pod = scene.pod("worker", owners=[job])
    scene.finish(job, "Failed")
    swept(scene, history, pod)

    assert refused(scene, undo(scene, "team/train", **history), "team/Pod/worker")


def test_a_missing_right_points_to_other_credentials(scene, history):
    expired_pod(scene, history)
    scene.server.inject(method="POST", status=403)

    result = undo(scene, **history)

    assert result.failed and "use credentials that have it" in result["msg"] and "scope" not in result["msg"]


def test_a_refusal_does_not_show_the_manifest(scene, history):
    expired_pod(scene, history)
    scene.server.inject(method="POST", status=422, message='Pod "it" is invalid: spec.env: Invalid value: "hunter2"')

    result = undo(scene, **history)

    assert "Failed to recreate Pod team/it" in result["msg"] and "spec.env" in result["msg"]
    assert "hunter2" not in json.dumps(result)


@pytest.mark.parametrize("is_queued", [False, True])
def test_a_gangs_suspension_is_undone_from_the_history(scene, history, is_queued):
    job = with_pod(scene, scene.job("it", labels={GANG: "run-1"}))
    holder = create(scene, "Workload", "job-it", {"active": True}, owners=[job]) if is_queued else job
    assert scene.run("gang_teardown", min_age=0, reap=["leader_missing"], **history)["changed"]
    assert scene.api.get(holder)["spec"] != holder["spec"]

    assert refused(scene, undo(scene), "give the history_dir")
    assert undo(scene, **history)["undone"]["action"] == "switch_on"
    assert scene.api.get(holder)["spec"] == holder["spec"] and KEEP in annotations(scene, job)


@pytest.mark.parametrize("is_queued", [False, True])
def test_from_the_notice_through_the_stop_to_an_undo_by_the_name_of_a_pod(scene, history, is_queued):
    job = set_status(scene, SWITCHES["RayJob"][0](scene), {"jobDeploymentStatus": "Running", "jobStatus": "FAILED"})
    holder = create(scene, "Workload", "job-it", {"active": True}, owners=[job]) if is_queued else job
    options = {"reap": ["work_ended"], "notice": "1h", **history}
    stop_pods_when_patched(scene)

    assert scene.sweep(**options).outcomes == {"it": ("work_ended", "warned")} and not record_on(scene, holder)
    time.sleep(2 * 3600)
    assert scene.sweep(**options).outcomes == {"it": ("work_ended", "done")} and record_on(scene, holder)

    assert undo(scene, "team/worker", **history)["undone"]["action"] == "switch_on"
    assert scene.api.get(holder)["spec"] == holder["spec"] and list(annotations(scene, job)) == [KEEP]
    assert not undo(scene, "team/worker", **history)["changed"]
