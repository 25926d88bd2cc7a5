from lab import objects
from support.custom_kinds import create, set_status
from support.kube_cases import GROUPS, deleted, reserving
from support.rule_table import cases, goes, reported, stays
from support.scene import KEEP
from support.workload_states import with_conditions


def test_quota_that_a_podless_workload_still_names_stays(scene):
    holders = [
        reserving(scene, "prebuilt", annotations=scene.gone_owner()),
        create(scene, "CoschedulingGroup", "group", annotations=scene.gone_owner()),
    ]
    job = objects.job(scene.namespace, "waiting", labels={"kueue.x-k8s.io/prebuilt-workload-name": "prebuilt"})
    job["spec"]["template"]["metadata"]["labels"] = {"scheduling.x-k8s.io/pod-group": "group"}
    scene.api.create(job)

    assert scene.sweep()["findings"] == []
    assert scene.untouched(*holders)


def group(kind, *, user=None, owner=lambda s: s.finish(s.job("job"))):
    """`user` is given a pod that names the group."""

    def plant(s):
        if user:
            user(s, s.pod("member", **GROUPS[kind]("it")))
        return create(s, kind, "it", owners=filter(None, [owner(s)]))

    return plant


def running(s, pod):
    return pod


def finished(s, pod):
    return s.finish(pod)


@cases(
    {
        **{f"{kind} has no pod": goes(group(kind), needs=["/podgroups", "/pods", "/jobs"]) for kind in GROUPS},
        **{f"{kind} has a running pod": stays(group(kind, user=running)) for kind in GROUPS},
        "a finished pod names Volcano's group": goes(group("VolcanoGroup", user=finished)),
        "a finished pod names KAI's group": stays(group("KaiGroup", user=finished)),
        "its owner is alive": stays(group("VolcanoGroup", owner=lambda s: s.job("job"))),
        "it has no owner": stays(group("VolcanoGroup", owner=lambda s: None)),
    }
)
def test_podgroup_left(scene, case):
    case.check(scene, "podgroup_left")


def test_a_group_goes_after_its_leaked_pods_and_stays_with_a_kept_one(scene):
    job = scene.finish(scene.job("job"))
    for name, marks in (("leaked", {}), ("kept", {KEEP: "true"})):
        create(scene, "CoschedulingGroup", name, owners=[job])
        scene.pod(f"{name}-member", owners=[job], annotations=marks, **GROUPS["CoschedulingGroup"](name))

    assert scene.sweep()["converged"]
    deletions = [request.path for request in scene.server.writes if request.method == "DELETE"]
    assert [path.rpartition("/")[2] for path in deletions] == ["leaked-member", "leaked"]


def of_deleted_job(s):
    return reserving(s, "it", owners=[deleted(s, s.job("job"))])


def named_by_a_pod(s):
    s.pod("replacement", labels={"kueue.x-k8s.io/pod-group-name": "it"})
    return of_deleted_job(s)


@cases(
    {
        "its owner is gone": goes(of_deleted_job, needs=["/workloads", "/jobs", "/pods", "/statefulsets"]),
        "only Kueue's finalizer still holds it": goes(lambda s: deleted(s, of_deleted_job(s))),
        "its owner has only finished": stays(lambda s: reserving(s, "it", owners=[s.finish(s.job("job"))])),
        "it is prebuilt": stays(lambda s: reserving(s, "it")),
        "a running pod names it": stays(named_by_a_pod),
    }
)
def test_workload_left(scene, case):
    case.check(scene, "workload_left")


def evicted_and_released(s):
    return set_status(s, create(s, "Workload", "it"), with_conditions("!QuotaReserved", "Evicted")())


@cases(
    {
        "it still reserves quota": reported(lambda s: reserving(s, "it", "Evicted"), says="still reserves quota"),
        "it has released its quota": stays(evicted_and_released),
        "it has finished": stays(lambda s: reserving(s, "it", "Evicted", "Finished")),
        "it was not evicted": stays(lambda s: reserving(s, "it")),
    }
)
def test_evicted_reserving(scene, case):
    case.check(scene, "evicted_reserving")
