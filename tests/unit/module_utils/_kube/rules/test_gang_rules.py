import pytest

from support.custom_kinds import create
from support.kube_cases import GANG, LEADER, PAST, discover, member, named, reserving
from support.rule_table import cases, goes, reported, stays
from support.scene import KEEP, conditions, in_seconds, owner_mark


def test_members_go_only_when_every_leader_has_ended_for_good(scene):
    def gang(gang_id, *leaders):
        return member(scene, gang_id, "worker", gpus=1), [
            scene.job(f"{gang_id}-{n}", labels={GANG: gang_id, **LEADER}) for n in leaders
        ]

    gangs = {
        name: gang(name, "a") for name in ("complete", "failed", "running", "suspended", "failing", "reused", "kept")
    }
    gangs.update(both=gang("both", "a", "b"), half=gang("half", "a", "b"))
    finished_pod = scene.finish(member(scene, "complete", "finished-pod"))
    elsewhere = member(scene.neighbour(), "complete", "worker")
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
    assert scene.untouched(*spared, finished_pod, elsewhere, retrying, *gangs["complete"][1])
    assert named(scene, "reused").outcomes == {"reused-worker": ("teardown_requested", "reported")}


@pytest.mark.parametrize("after", [0, 1], ids=["first look", "second look"])
def test_a_kind_that_cannot_be_read_could_hide_a_live_leader(scene, after):
    leader, worker, leaderless = (
        member(scene, "run", "orch"),
        member(scene, "run", "worker"),
        member(scene, "other", "worker"),
    )
    scene.finish(leader)

    for run in (
        lambda: discover(scene, reap=["leader_missing"]),
        lambda: named(
            scene,
            "run",
        ),
    ):
        scene.server.clear()
        scene.server.inject(path="/statefulsets", status=403, after=after)
        result = run()
        assert (result.failed, result["changed"]) == (True, False)
    assert scene.untouched(worker, leaderless)


def test_a_leader_that_starts_again_before_the_second_look_saves_its_gang(scene):
    leader, worker = member(scene, "run", "orch"), member(scene, "run", "worker")
    scene.finish(leader)
    scene.server.inject(
        path="/statefulsets", after=1, times=1, before=lambda _: scene.job("second-orch", labels={GANG: "run"})
    )

    assert discover(
        scene,
    ).outcomes == {"run-worker": ("leader_ended", "kept")}
    assert scene.untouched(worker)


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


IN_GANG = {GANG: "run"}


def worker_of(*leaders):
    def plant(s):
        for leader in leaders:
            leader(s)
        return member(s, "run", "worker", gpus=1)

    return plant


def ended_leader(s, at=None):
    return s.finish(s.job("ended", labels={**IN_GANG, **LEADER}), at=at)


def live_leader(s):
    return s.job("alive", labels={**IN_GANG, **LEADER})


@cases(
    {
        "the leader has ended": goes(worker_of(ended_leader), needs=["/jobs", "/pods", "/statefulsets"]),
        "the leader is alive": stays(worker_of(live_leader)),
        "one of two leaders is alive": stays(worker_of(ended_leader, live_leader)),
        "it was made after the leader ended": stays(worker_of(lambda s: ended_leader(s, at=in_seconds(-1)))),
        "a live member has a leader's name": reported(
            worker_of(ended_leader, lambda s: member(s, "run", "orch")), says="has a leader's name"
        ),
    }
)
def test_leader_ended(scene, case):
    case.check(scene, "leader_ended", gangs=True)


def job_with_pod(s, kind=None, spec=None):
    """No controller runs here, so the test ends the pod when the job is suspended."""
    job = create(s, kind, "it", spec, labels=IN_GANG) if kind else s.job("it", labels=IN_GANG)
    pod = s.pod("rank", gpus=1, owners=[job])
    s.server.inject(method="PATCH", before=lambda _: s.api.delete(pod))
    return job


def job_of_kueue(s, workloads=1):
    job = job_with_pod(s)
    for number in range(workloads):
        reserving(s, f"workload-{number}", owners=[job])
    return job


REAP = {"reap": ["leader_missing", "partial_gang"]}


@cases(
    {
        "there is no leader": reported(worker_of(), says="has no leader"),
        "a pod is deleted": goes(worker_of(), needs=["/jobs", "/statefulsets"], **REAP),
        "a Job is suspended": goes(job_with_pod, action="suspend", needs=["/statefulsets"], **REAP),
        "Kueue's Workload is deactivated": goes(job_of_kueue, action="deactivate", needs=["/workloads"], **REAP),
        "a kind with no suspension is deleted": goes(lambda s: job_with_pod(s, "VolcanoJob"), **REAP),
        "Kueue has two Workloads for it": reported(lambda s: job_of_kueue(s, 2), says="several Workloads", **REAP),
        "suspending it would stop nothing": reported(
            lambda s: job_with_pod(s, "RayJob"), says="would not free", **REAP
        ),
        "it has no pod yet": stays(lambda s: s.job("it", labels=IN_GANG), **REAP),
        "there is a leader": stays(worker_of(live_leader), **REAP),
    }
)
def test_leader_missing(scene, case):
    case.check(scene, "leader_missing", gangs=True)


UNSCHEDULABLE = {
    "conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "lastTransitionTime": PAST}]
}


def unschedulable(s, name="waiting", gpus=1):
    return s.api.set_status(member(s, "run", name, gpus=gpus, node=None), UNSCHEDULABLE)


def all_unschedulable(s):
    unschedulable(s, "orch")
    return unschedulable(s)


@cases(
    {
        "a rank cannot be scheduled": reported(
            worker_of(live_leader, unschedulable), says="1 pod on accelerators and 1 unschedulable"
        ),
        "the gang waits as a whole": stays(all_unschedulable, **REAP),
        "what waits asks for no accelerator": stays(worker_of(live_leader, lambda s: unschedulable(s, gpus=0)), **REAP),
    }
)
def test_partial_gang(scene, case):
    case.check(scene, "partial_gang", gangs=True)


def test_a_reaped_partial_gang_goes_with_its_leader_unless_a_read_fails(scene):
    pods = [member(scene, "run", "orch", gpus=1), unschedulable(scene)]
    scene.server.inject(path=r"/pods\?", after=1, status=403)
    assert discover(scene, **REAP).failed and scene.untouched(*pods)
    scene.server.clear()

    assert discover(scene, **REAP).outcomes == dict.fromkeys(["run-orch", "run-waiting"], ("partial_gang", "done"))
    assert scene.gone(*pods)


def test_a_named_gang_goes_at_any_age_and_its_leader_only_when_asked(scene):
    leader, worker, other = (
        member(scene, "run", "orch"),
        member(scene, "run", "worker"),
        member(scene, "run2", "worker"),
    )

    assert named(scene, "run").outcomes == {"run-worker": ("teardown_requested", "done")}
    assert scene.gone(worker) and scene.untouched(leader)
    assert named(scene, "run", remove_leader=True).outcomes == {"run-orch": ("teardown_requested", "done")}
    assert scene.gone(leader) and scene.untouched(other)


def test_a_rank_that_is_scheduled_before_the_second_look_saves_its_gang(scene):
    leader = member(scene, "run", "orch", gpus=1)
    # The rank has no label and is not planned, so only a new list of all pods shows its change.
    job = scene.job("kept", labels=IN_GANG, annotations={KEEP: "true"})
    rank = scene.pod("rank", gpus=1, node=None, owners=[job])
    scene.api.set_status(rank, UNSCHEDULABLE)
    scene.server.inject(
        path=r"/pods\?limit", after=1, times=1, before=lambda _: scene.api.patch(rank, {"spec": {"nodeName": "gpu-1"}})
    )

    assert discover(scene, **REAP).finding("run-orch")["detail"] == "no longer true at the second look"
    assert scene.untouched(leader)


@pytest.mark.parametrize(
    ("marks", "outcome"),
    [
        ({"labels": {GANG: "run", "noleak.cluster/role": "Leader"}}, "reported"),
        ({"labels": {GANG: "run"}, "annotations": LEADER}, "reported"),
        ({"labels": {GANG: "run", "noleak/role": "leader"}}, "reported"),
        ({"labels": {GANG: "run"}, "annotations": {"noleak.cluster/Roles": "leader"}}, "reported"),
        ({"labels": {GANG: "run", "noleak.cluster/role": "laeder"}}, "reported"),
        ({"labels": {GANG: "run", "noleak.cluster/role": "leeder"}}, "reported"),
        ({"labels": {GANG: "run", "noleak.cluster/role": "loader"}}, "done"),
        ({"labels": {GANG: "run", "noleak.cluster/role": "worker"}}, "done"),
    ],
)
def test_a_gang_stays_while_a_member_has_the_leaders_mark_with_a_slip(scene, marks, outcome):
    first_step = member(scene, "run", "orch")
    scene.pod("main", **marks)
    scene.finish(first_step)

    assert [finding["outcome"] for finding in discover(scene)["findings"]] == [outcome]


def test_the_end_of_a_member_with_the_leaders_mark_as_an_annotation_proves_nothing(scene):
    worker = member(scene, "run", "worker")
    scene.finish(scene.pod("main", labels={GANG: "run"}, annotations=LEADER))

    discover(scene)

    assert scene.untouched(worker)


@pytest.mark.parametrize(
    ("labels", "outcome"),
    [
        ({"scheduling.x-k8s.io/gang_id": "run", **LEADER}, "reported"),
        ({"scheduling.k8s.io/gang-id": "run", **LEADER}, "reported"),
        ({"scheduling.x-k8s.io/gang_id": "other", **LEADER}, "done"),
        ({"scheduling.x-k8s.io/gang_id": "run"}, "done"),
        ({"app": "run", **LEADER}, "done"),
    ],
)
@pytest.mark.parametrize("kind", ["pod", "job"])
def test_a_gang_stays_while_a_live_leader_has_a_slip_in_the_gang_label(scene, kind, labels, outcome):
    first_step, _worker = member(scene, "run", "orch"), member(scene, "run", "worker")
    getattr(scene, kind)("main", labels=labels)
    scene.finish(first_step)

    assert scene.sweep(gangs=True).outcomes == {"run-worker": ("leader_ended", outcome)}
