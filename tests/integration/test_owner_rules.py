"""Deletions on a real cluster. The rules themselves are tested in tests/unit."""

from lab import objects
from lab.wait import until
from support.kube_cases import PAST, workers_of_finished_and_running_owners
from support.scene import EXPIRES, NO_SUCH_UID, OWNER, owner_mark

GPU = objects.GPU


def test_workers_of_finished_owners_go_and_those_of_running_owners_stay(scene):
    leaks, staying = workers_of_finished_and_running_owners(scene)

    result = scene.sweep()

    assert result.outcomes == {pod["metadata"]["name"]: ("owner_finished", "done") for pod in leaks}
    assert [finding["name"] for finding in result["findings"]] == ["of-pod", "of-job", "of-mark", "unscheduled"]
    assert result["summary"]["accelerators_freed"] == {GPU: 14}
    assert result.finding("of-pod")["evidence"].startswith(f"Pod {scene.namespace}/failed has been Failed for ")
    assert (result["changed"], result["converged"], result["server"]) == (True, True, scene.lab.server)
    assert scene.gone(*leaks)
    assert scene.untouched(*staying)
    assert not scene.sweep()["changed"]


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


def test_an_owner_that_cannot_be_read_stops_only_what_depends_on_it(scene, proxy):
    owner = scene.job("owner")
    spared = [scene.pod("worker", owners=[owner]), scene.pod("expired", owners=[owner], annotations={EXPIRES: PAST})]
    unrelated = scene.pod("unrelated", annotations=scene.gone_owner())
    scene.finish(owner)
    proxy.inject(path="/jobs/owner", status=403)

    result = scene.sweep(via=proxy)

    assert (result.failed, result["converged"]) == (True, False)
    assert [unknown["what"] for unknown in result["unknown"]] == [f"Job {scene.namespace}/owner"]
    assert scene.untouched(*spared)
    assert scene.gone(unrelated)
