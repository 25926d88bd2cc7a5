import pytest

from lab import objects
from lab.wait import until
from support.running import run_playbook
from support.scene import KEEP, Scene, conditions, in_seconds, owner_mark

GANG, LEADER = "scheduling.x-k8s.io/gang-id", {"noleak.cluster/role": "leader"}


def discover(scene, **options):
    return scene.run("gang_teardown", **{"namespaces": [scene.namespace], "min_age": 0, **options})


def named(scene, gang_id, **options):
    return scene.run("gang_teardown", namespace=scene.namespace, gang_id=gang_id, **options)


def member(scene, gang_id, name, labels=None, **options):
    return scene.pod(f"{gang_id}-{name}", labels={GANG: gang_id, **(labels or {})}, **options)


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


def test_members_go_only_when_every_leader_has_ended_for_good(scene):
    def gang(gang_id, *leaders):
        return member(scene, gang_id, "worker", gpus=1), [
            scene.job(f"{gang_id}-{n}", labels={GANG: gang_id, **LEADER}) for n in leaders
        ]

    gangs = {
        name: gang(name, "a") for name in ("complete", "failed", "running", "suspended", "failing", "reused", "kept")
    }
    gangs.update(both=gang("both", "a", "b"), half=gang("half", "a", "b"))
    record = scene.finish(member(scene, "complete", "record"))
    elsewhere = member(Scene(scene.lab), "complete", "worker")
    attempt = member(scene, "retrying", "orch", owners=[scene.job("retrying")])
    retrying = member(scene, "retrying", "worker")
    scene.finish(attempt, "Failed")
    for name in ("complete", "both", "half", "kept"):
        scene.finish(gangs[name][1][0])
    scene.finish(gangs["both"][1][1], "Failed")
    scene.finish(gangs["failed"][1][0], "Failed")
    scene.finish(gangs["reused"][1][0], at=in_seconds(-60))
    scene.annotate(gangs["kept"][1][0], {KEEP: "true"})
    scene.api.set_status(gangs["suspended"][1][0], {"conditions": conditions("Suspended")})
    scene.api.set_status(gangs["failing"][1][0], {"conditions": conditions("FailureTarget")})

    assert discover(scene, min_age=None)["summary"]["too_young"] == 3
    result = discover(scene, namespaces=[scene.namespace, elsewhere["metadata"]["namespace"]], skip=["leader_missing"])

    assert result.outcomes == {
        **{f"{name}-worker": ("leader_ended", "done") for name in ("complete", "failed", "both")},
        "kept-worker": ("leader_ended", "kept"),
    }
    spared = [gangs[name][0] for name in ("running", "suspended", "failing", "reused", "kept", "half")]
    assert scene.untouched(*spared, record, elsewhere, retrying, *gangs["complete"][1])
    assert named(scene, "reused").outcomes == {"reused-worker": ("teardown_requested", "reported")}


def test_the_label_and_the_leaders_name_can_be_chosen_and_a_gang_counts_once(scene):
    leader = scene.pod("launcher-7", labels={"run": "7"})
    workers = [scene.pod(f"rank-{rank}", labels={"run": "7"}) for rank in range(3)]
    scene.finish(leader)

    assert discover(scene)["findings"] == []
    assert discover(scene, gang_label="run", leader="launcher-*", max_owners=1)["summary"]["done"] == 3
    assert scene.gone(*workers)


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


def test_pods_that_the_leader_owns_are_members_and_a_member_that_owns_the_leader_stays(scene):
    submitter = member(scene, "run", "submitter")
    leader = member(scene, "run", "orch", owners=[submitter])
    member(scene, "run", "executor", owners=[leader])

    assert {name: outcome for name, (_, outcome) in named(scene, "run").outcomes.items()} == {
        "run-executor": "done",
        "run-submitter": "blocked",
    }
    assert scene.untouched(leader, submitter)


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


@pytest.mark.parametrize("after", [0, 1], ids=["first look", "second look"])
def test_a_kind_that_cannot_be_read_could_hide_a_live_leader(scene, proxy, after):
    leader, worker, leaderless = (
        member(scene, "run", "orch"),
        member(scene, "run", "worker"),
        member(scene, "other", "worker"),
    )
    scene.finish(leader)

    for run in (lambda: discover(scene, via=proxy, reap=["leader_missing"]), lambda: named(scene, "run", via=proxy)):
        proxy.clear()
        proxy.inject(path="/statefulsets", status=403, after=after)
        result = run()
        assert (result.failed, result["changed"]) == (True, False)
    assert scene.untouched(worker, leaderless)


def test_a_leader_that_starts_again_before_the_second_look_saves_its_gang(scene, proxy):
    leader, worker = member(scene, "run", "orch"), member(scene, "run", "worker")
    scene.finish(leader)
    proxy.inject(
        path="/statefulsets", after=1, times=1, before=lambda _: scene.job("second-orch", labels={GANG: "run"})
    )

    assert discover(scene, via=proxy).outcomes == {"run-worker": ("leader_ended", "kept")}
    assert scene.untouched(worker)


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


def test_a_suspended_leader_that_is_labelled_only_on_its_template_is_alive(scene):
    ended, worker = member(scene, "run", "a-orch"), member(scene, "run", "worker")
    suspended = objects.job(scene.namespace, "run-b-orch", labels={"team": "a"})
    suspended["spec"].update(suspend=True)
    suspended["spec"]["template"]["metadata"]["labels"] = {GANG: "run"}
    scene.api.create(suspended)
    scene.finish(ended)

    assert discover(scene)["findings"] == []
    assert scene.untouched(worker)


def test_membership_follows_the_labels_and_not_only_the_owners(scene):
    leader = scene.job("run-orch", labels={GANG: "run"})
    scene.job("made-by-the-leader", labels={GANG: "run"}, owners=[leader])
    host = scene.job("runs-another-gang", labels={GANG: "run"})
    scene.pod("of-another-gang", owners=[scene.job("other-orch", labels={GANG: "other"}, owners=[host])])
    scene.workload("ReplicaSet", "old", labels={GANG: "run"}, owners=[scene.workload("Deployment", "moved-on")])

    assert {name: outcome for name, (_, outcome) in named(scene, "run", check=True).outcomes.items()} == {
        "made-by-the-leader": "planned",
        "runs-another-gang": "blocked",
    }


def test_a_name_that_finds_no_gang_or_no_leader_is_warned_of(scene):
    member(scene, "run", "launcher")

    assert "Nothing has the label" in str(named(scene, "rnu")["warnings"])
    assert "so none is spared" in str(named(scene, "run", check=True)["warnings"])


def test_a_member_stays_for_a_live_owner_that_is_not_the_leaders_too(scene):
    dispatcher, other = scene.pod("dispatcher"), scene.pod("other")
    leader = member(scene, "run", "orch", annotations=owner_mark(dispatcher))
    member(scene, "run", "dispatched", annotations=owner_mark(dispatcher))
    shared = [
        member(scene, "run", "marked", annotations=owner_mark(other)),
        member(scene, "run", "owned", owners=[other]),
    ]
    scene.finish(leader, "Failed")

    assert discover(scene).outcomes == {
        "run-dispatched": ("leader_ended", "done"),
        **dict.fromkeys(("run-marked", "run-owned"), ("leader_ended", "reported")),
    }
    assert scene.untouched(*shared)
