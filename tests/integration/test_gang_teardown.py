import pytest

from lab import objects
from lab.wait import until
from support.kube_cases import GANG, LEADER, discover, member, named
from support.running import run_playbook


def names(scene):
    return sorted(pod["metadata"]["name"] for pod in scene.pods())


def test_a_named_gang_goes_now_except_its_leader(live):
    leader = live.job("run-orch", labels={GANG: "run"})
    workers = [live.job("run-train", labels={GANG: "run"}, gpus=2), member(live, "run", "bare", gpus=1)]
    other = live.job("run2-train", labels={GANG: "run2"}, gpus=2)
    live.await_running(4)

    assert named(live, "run", check=True)["summary"]["planned"] == 2
    result = named(live, "run")

    assert result.outcomes == dict.fromkeys(["run-train", "run-bare"], ("teardown_requested", "done"))
    assert result["summary"]["accelerators_freed"] == {objects.GPU: 3}
    assert live.gone(*workers)
    assert [name.rpartition("-")[0] for name in names(live)] == ["run-orch", "run2-train"]
    assert not named(live, "run")["changed"]
    assert named(live, "run", remove_leader=True).outcomes == {"run-orch": ("teardown_requested", "done")}
    assert live.gone(leader)
    assert live.untouched(other)


def test_without_waiting_it_returns_while_pods_remain_and_the_next_run_waits(real):
    real.job("run-train", labels={GANG: "run"}, script="trap '' TERM; sleep 600", grace=8)
    real.await_running(1)

    at_once = named(real, "run", wait=False)

    assert (at_once["changed"], at_once["converged"], at_once.failed) == (True, False, False)
    assert len(real.pods()) == 1
    waited = named(real, "run")
    assert (waited["changed"], waited["converged"], real.pods()) == (False, True, [])


def test_a_member_is_stopped_where_it_will_not_respawn_and_only_if_it_is_all_in_the_gang(live):
    def labelled_pods_only(name):
        job = objects.job(live.namespace, name)
        job["spec"]["template"]["metadata"]["labels"] = {GANG: "run"}
        return live.api.create(job)

    leader, worker = labelled_pods_only("run-orch"), labelled_pods_only("run-train")
    service = live.workload("ReplicaSet", "service")
    live.api.patch(service, {"spec": {"replicas": 2}})
    replica = next(pod for pod in live.await_running(4) if pod["metadata"]["name"].startswith("service"))
    live.api.patch(replica, {"metadata": {"labels": {GANG: "run"}}})

    result = named(live, "run")

    assert result.outcomes == {
        "run-train": ("teardown_requested", "done"),
        "service": ("teardown_requested", "blocked"),
    }
    assert "also runs pods that are not of this gang" in result["msg"]
    assert live.gone(worker)
    assert live.untouched(leader, service, replica)


def test_partial_and_leaderless_gangs_are_suspects_and_reaping_suspends_them(live):
    partial = [
        live.job(f"partial-{name}", labels={GANG: "partial"}, gpus=gpus)
        for name, gpus in (("orch", 1), ("train", 1000))
    ]
    leaderless, bare = (
        live.job("leaderless-train", labels={GANG: "leaderless"}, gpus=1),
        member(live, "leaderless", "bare"),
    )
    whole = [live.job(f"whole-{name}", labels={GANG: "whole"}, gpus=1) for name in ("orch", "train")]
    queued = [live.job(f"queued-{name}", labels={GANG: "queued"}, gpus=1000) for name in ("orch", "train")]
    live.await_running(5)
    rules = {"partial-orch": "partial_gang", "partial-train": "partial_gang"}
    rules.update({"leaderless-train": "leader_missing", "leaderless-bare": "leader_missing"})

    until(lambda: discover(live).outcomes == {name: (rule, "reported") for name, rule in rules.items()})
    result = discover(live, reap=["partial_gang", "leader_missing"])

    assert result.outcomes == {name: (rule, "done") for name, rule in rules.items()}
    assert [live.api.get(job)["spec"]["suspend"] for job in (*partial, leaderless, *whole, *queued)] == [True] * 3 + [
        False
    ] * 4
    assert live.gone(bare)
    assert discover(live, reap=["partial_gang", "leader_missing"])["findings"] == []


def test_a_kind_that_cannot_be_read_could_hide_a_live_leader(scene, proxy):
    leader, worker, leaderless = (
        member(scene, "run", "orch"),
        member(scene, "run", "worker"),
        member(scene, "other", "worker"),
    )
    scene.finish(leader)

    for run in (lambda: discover(scene, via=proxy, reap=["leader_missing"]), lambda: named(scene, "run", via=proxy)):
        proxy.clear()
        proxy.inject(path="/statefulsets", status=403, after=1)
        result = run()
        assert (result.failed, result["changed"]) == (True, False)
    assert scene.untouched(worker, leaderless)


@pytest.mark.parametrize(
    "options",
    [
        *({"gang_id": gang_id} for gang_id in ("", " ", "a,b", "a!=b", "*", "a\n", 1.10, 8, True, ["a"], None)),
        {"gang_id": "a", "namespace": ""},
        {"gang_id": "a", "namespace": None},
        {"gang_id": "a", "gang_label": "x,y"},
        {"gang_id": "a", "leader": ""},
        {"gang_id": "a", "namespaces": ["another"]},
        {"namespace": None, "remove_leader": True},
    ],
    ids=str,
)
def test_a_blank_or_malformed_name_is_refused_before_any_read(scene, proxy, options):
    result = scene.run("gang_teardown", via=proxy, **{"namespace": scene.namespace, **options})

    assert result.failed
    assert any(option in result["msg"] for option in ("gang_id", *options))
    assert proxy.requests == []


def test_cleanup_yml_finds_gangs_and_tears_down_the_named_ones(scene, proxy):
    leader, leak = member(scene, "crashed", "orch"), member(scene, "crashed", "worker")
    asked_for = member(scene, "named", "worker")
    spared = [member(scene, "named", "orch"), member(scene, "alive", "orch"), member(scene, "alive", "worker")]
    scene.finish(leader, "Failed")
    variables = {"noleak_namespaces": [scene.namespace], "noleak_min_age": 0, "noleak_kubeconfig": proxy.kubeconfig}

    found = run_playbook("cleanup.yml", env=scene.lab.env(), variables=variables)

    assert (found.returncode, "leader_ended" in found.stdout) == (0, True), found.stdout
    lists = [request for request in proxy.requests if request.path.endswith("/pods?limit=500")]
    assert sum("PartialObjectMetadata" not in str(request.headers) for request in lists) == 1
    assert scene.gone(leak)
    variables["noleak_gangs"] = [{"namespace": scene.namespace, "gang_id": "named"}]
    variables["gang_teardown_wrapper_namespaces"] = [scene.namespace]
    assert run_playbook("cleanup.yml", env=scene.lab.env(), variables=variables).returncode == 0
    assert scene.gone(asked_for)
    assert scene.untouched(*spared)


def test_a_live_leader_with_a_slip_in_either_label_saves_its_workers(scene):
    slips = {
        "in-gang": {"scheduling.x-k8s.io/gang_id": "in-gang", **LEADER},
        "in-role": {GANG: "in-role", "noleak.cluster/role": "leeder"},
    }
    leaders = [scene.pod(f"{gang}-second", labels=labels) for gang, labels in slips.items()]
    workers = [scene.pod(f"{gang}-worker", labels={GANG: gang}) for gang in (*slips, "ended")]
    for gang in (*slips, "ended"):
        scene.finish(scene.pod(f"{gang}-first", labels={GANG: gang, **LEADER}))

    result = scene.sweep(gangs=True)

    assert result.outcomes["ended-worker"] == ("leader_ended", "done")
    assert result.outcomes["in-gang-worker"] == result.outcomes["in-role-worker"] == ("leader_ended", "reported")
    assert scene.untouched(*leaders, *workers[:2])
