"""owner_finished, owner_gone, owner_unknown and expired."""

import pytest

from lab import objects
from lab.wait import until
from support.scene import EXPIRES, KEEP, NO_SUCH_UID, OWNER, Scene, conditions, in_seconds, next_second, owner_mark

GPU = objects.GPU
PAST, FUTURE = "2020-01-01T00:00:00Z", "2999-01-01T00:00:00Z"


def test_workers_of_finished_owners_go_and_those_of_running_owners_stay(scene):
    failed, complete, running = scene.pod("failed"), scene.job("complete"), scene.job("running")
    leaks = [
        scene.pod("of-pod", gpus=8, owners=[failed]),
        scene.pod("of-job", gpus=4, owners=[objects.owner_reference(complete, controller=False)]),
        scene.pod("of-mark", gpus=2, annotations=owner_mark(failed)),
        scene.pod("unscheduled", gpus=1, node=None, owners=[failed, complete]),
    ]
    record = scene.pod("record", gpus=8, owners=[complete])
    alive = [
        scene.pod("of-running", gpus=8, owners=[running]),
        scene.pod("of-both", gpus=8, owners=[failed, running]),
        scene.pod("marked-and-owned", owners=[running], annotations=owner_mark(failed)),
        scene.pod("ownerless", gpus=8),
        scene.pod("mirror", owners=[failed], annotations={"kubernetes.io/config.mirror": "x"}),
    ]
    scene.finish(failed, "Failed")
    scene.finish(complete)
    scene.finish(record)

    result = scene.sweep()

    assert result.outcomes == {pod["metadata"]["name"]: ("owner_finished", "done") for pod in leaks}
    assert [finding["name"] for finding in result["findings"]] == ["of-pod", "of-job", "of-mark", "unscheduled"]
    assert result["summary"]["accelerators_freed"] == {GPU: 14}
    assert result.finding("of-pod")["evidence"].startswith(f"Pod {scene.namespace}/failed has been Failed for ")
    assert (result["changed"], result["converged"], result["server"]) == (True, True, scene.lab.server)
    assert scene.gone(*leaks)
    assert scene.untouched(*alive, record, failed, complete)
    assert not scene.sweep()["changed"]


def test_owners_that_have_not_ended_for_good_keep_their_workers(scene):
    owners = {name: scene.job(name) for name in ("failing", "succeeding", "suspended", "retrying")}
    for name, condition in (
        ("failing", "FailureTarget"),
        ("succeeding", "SuccessCriteriaMet"),
        ("suspended", "Suspended"),
    ):
        scene.api.set_status(owners[name], {"conditions": conditions(condition)})
    owners["attempt"] = scene.pod("attempt", owners=[owners["retrying"]])
    owners["deleting"] = scene.pod("deleting", finalizers=["example.com/hold"])
    metadata = {"namespace": scene.namespace, "name": "unfamiliar"}
    owners["unfamiliar"] = scene.api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})
    owners["node"] = scene.api.list("v1", "Node")[0]
    for name, owner in owners.items():
        scene.pod(f"of-{name}", gpus=1, owners=[owner])
    scene.finish(owners["attempt"], "Failed")
    scene.finish(owners["deleting"])
    scene.api.delete(owners["deleting"])

    result = scene.sweep()

    assert (result["findings"], result["converged"]) == ([], True)


def test_a_pod_made_after_its_owner_ended_belongs_to_a_later_run(scene):
    owner = scene.finish(scene.pod("owner"), at=in_seconds(-60))
    scene.pod("later", owners=[owner])

    assert scene.sweep()["findings"] == []


def test_a_cycle_of_owners_is_alive(scene):
    first = scene.pod("first")
    second = scene.pod("second", owners=[first])
    scene.api.patch(first, {"metadata": {"ownerReferences": [objects.owner_reference(second)]}})

    assert scene.sweep()["findings"] == []


def test_the_highest_live_child_goes_so_that_nothing_respawns(live):
    dead, alive = live.pod("dead", script="sleep 4; exit 1" if live.lab.kubelets == "real" else None), live.pod("alive")
    leaked = live.workload("Deployment", "leaked", annotations=owner_mark(dead), gpus=2)
    job = live.job("leaked-job", owners=[dead], gpus=1)
    working = live.workload("Deployment", "working", owners=[alive], gpus=2)
    if live.lab.kubelets != "real":
        live.await_running(5)
        live.finish(dead, "Failed")
    until(lambda: live.api.get(dead)["status"]["phase"] == "Failed")
    live.await_running(4)

    result = live.sweep()

    assert result.outcomes == {"leaked": ("owner_finished", "done"), "leaked-job": ("outlived_owner", "reported")}
    assert result["summary"]["accelerators_freed"] == {GPU: 2}
    assert live.untouched(job)
    assert live.sweep(reap=["outlived_owner"]).outcomes == {"leaked-job": ("outlived_owner", "done")}
    assert live.gone(leaked, job)
    assert live.untouched(working, dead)
    assert sorted(pod["metadata"]["name"].split("-")[0] for pod in live.pods()) == ["alive", "dead", "working"]


def test_a_leaked_pod_gets_its_whole_grace_period(real, tmp_path):
    definition = objects.pod(
        real.namespace,
        "slow",
        annotations=real.gone_owner(),
        script="trap 'sleep 2; echo saved > /out/state; exit 0' TERM; echo > /out/up; while :; do sleep 9 & wait; done",
        grace=30,
    )
    definition["spec"]["volumes"] = [{"name": "out", "hostPath": {"path": str(tmp_path)}}]
    definition["spec"]["containers"][0]["volumeMounts"] = [{"name": "out", "mountPath": "/out"}]
    real.api.create(definition)
    until((tmp_path / "up").exists)

    assert real.sweep().outcomes == {"slow": ("owner_gone", "done")}
    assert (tmp_path / "state").read_text() == "saved\n"


def test_pods_of_absent_or_replaced_owners_go(scene):
    deleted, replaced, alive = scene.job("deleted"), scene.pod("replaced"), scene.pod("alive")
    leaks = [
        scene.pod("by-reference", owners=[deleted]),
        scene.pod("by-mark", annotations=scene.gone_owner()),
        scene.pod("by-uid", annotations=owner_mark(replaced, cluster="prod")),
    ]
    elsewhere = Scene(scene.lab).pod("elsewhere")
    spared = [
        scene.pod("of-alive", annotations=owner_mark(alive)),
        scene.pod("of-elsewhere", annotations=owner_mark(elsewhere)),
        scene.pod("wrong-name-right-uid", annotations=scene.gone_owner("hostname", alive["metadata"]["uid"].upper())),
    ]
    spared.append(
        scene.pod("wrong-name-elsewhere", annotations=owner_mark({"metadata": {**elsewhere["metadata"], "name": "x"}}))
    )
    scene.api.delete(deleted)
    scene.api.delete(replaced)
    next_second()
    spared.append(scene.pod("replaced"))

    result = scene.sweep(cluster_name="prod")

    assert result.outcomes == {pod["metadata"]["name"]: ("owner_gone", "done") for pod in leaks}
    assert "replaced by another" in result.finding("by-uid")["evidence"]
    assert not result.finding("by-mark")["since_exact"]
    assert scene.gone(*leaks)
    assert scene.untouched(*spared)


def test_marks_that_cannot_be_resolved_are_suspects_and_spoil_nothing(scene):
    marks = [
        "",
        " ",
        "pod:./ns/name/$(POD_UID)",
        f"pod:other/ns/name/{NO_SUCH_UID}",
        f"pod:./no-such-namespace/name/{NO_SUCH_UID}",
        "run:airflow/7",
        "x" * 9000,
    ]
    suspects = [scene.pod(f"marked-{number}", annotations={OWNER: mark}) for number, mark in enumerate(marks)]
    invented = {"apiVersion": "example.com/v1", "kind": "Invented", "name": "x", "uid": NO_SUCH_UID}
    suspects.append(scene.pod("invented-kind", owners=[invented]))
    for number, name in enumerate(["..", "a/b", "a%2Fb"]):
        suspects.append(
            scene.pod(f"odd-{number}", owners=[{**invented, "apiVersion": "batch/v1", "kind": "Job", "name": name}])
        )
    suspects.append(scene.pod("bad-expiry", annotations={EXPIRES: "tomorrow"}))
    suspects.append(scene.pod("zero-expiry", annotations={EXPIRES: "0001-01-01T00:00:00Z"}))
    leak = scene.pod("leak", annotations=scene.gone_owner())

    result = scene.sweep()

    expected = {pod["metadata"]["name"]: ("owner_unknown", "reported") for pod in suspects}
    assert result.outcomes == {**expected, "leak": ("owner_gone", "done")}
    assert result["converged"]
    assert scene.gone(leak)
    assert scene.untouched(*suspects)


def test_expired_work_goes_at_the_level_that_does_not_respawn(scene):
    leak = scene.pod("past", gpus=1, annotations={EXPIRES: "2020-01-01T02:00:00+02:00"})
    job = scene.job("job", annotations={EXPIRES: PAST})
    templated = scene.workload("ReplicaSet", "templated", pod_annotations={EXPIRES: PAST})
    extended = scene.job("extended", annotations={EXPIRES: PAST})
    service = scene.workload("ReplicaSet", "service")
    scene.pod("of-job", owners=[job])
    scene.pod("of-templated", owners=[templated], annotations={EXPIRES: PAST})
    scene.pod("of-extended", owners=[extended], annotations={EXPIRES: FUTURE})
    scene.pod("of-service", owners=[service], annotations={EXPIRES: PAST})
    future = scene.pod("future", annotations={EXPIRES: FUTURE})

    assert scene.sweep(check=True).outcomes == {
        **dict.fromkeys(["past", "job", "templated"], ("expired", "planned")),
        "of-service": ("expired", "reported"),
    }
    for workload in (job, templated):
        scene.annotate(workload, {KEEP: "true"})
    assert scene.sweep().finding("past")["outcome"] == "done"
    assert scene.gone(leak)
    assert scene.untouched(future, extended, service)


@pytest.mark.parametrize("status", [403, 404, 500])
def test_an_owner_that_cannot_be_read_stops_only_what_depends_on_it(scene, proxy, status):
    owner = scene.job("owner")
    spared = [scene.pod("worker", owners=[owner]), scene.pod("expired", owners=[owner], annotations={EXPIRES: PAST})]
    unrelated = scene.pod("unrelated", annotations=scene.gone_owner())
    scene.finish(owner)
    proxy.inject(path="/jobs/owner", status=status)

    result = scene.sweep(via=proxy)

    assert (result.failed, result["converged"]) == (True, False)
    assert [unknown["what"] for unknown in result["unknown"]] == [f"Job {scene.namespace}/owner"]
    assert scene.untouched(*spared)
    assert scene.gone(unrelated)


def test_a_marked_owner_that_cannot_be_read_spares_its_pod(scene, proxy):
    other = Scene(scene.lab)
    pod = scene.pod("helper", annotations=other.gone_owner())

    proxy.inject(path=other.namespace, status=403)
    forbidden = scene.sweep(via=proxy)
    proxy.clear()
    proxy.inject(path=other.namespace, status=503)
    broken = scene.sweep(via=proxy)

    assert (forbidden.outcomes, forbidden.failed) == ({"helper": ("owner_unknown", "reported")}, False)
    assert (broken["findings"], broken.failed) == ([], True)
    assert scene.untouched(pod)


def test_kinds_assumed_alive_are_not_read(scene, proxy):
    owner = {"apiVersion": "v1", "kind": "Secret", "name": "gone", "uid": NO_SUCH_UID}
    pod = scene.pod("worker", owners=[owner])

    result = scene.sweep(via=proxy, assume_alive=["Secret"])

    assert (result["findings"], result["converged"]) == ([], True)
    assert not [request for request in proxy.requests if "secrets" in request.path]
    assert scene.untouched(pod)


def test_an_owner_mark_on_a_pod_template_speaks_for_the_workload(scene):
    for name, marks in (("leak", scene.gone_owner()), ("alive", owner_mark(scene.pod("dispatcher")))):
        scene.pod(f"of-{name}", annotations=marks, owners=[scene.workload("ReplicaSet", name, pod_annotations=marks)])

    assert scene.sweep(check=True).outcomes == {"leak": ("owner_gone", "planned")}
