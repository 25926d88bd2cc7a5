from support.kube_cases import TRACKING, deleted, reserving
from support.rule_table import cases, goes, stays


def test_kueues_pod_finalizer_goes_only_when_its_workload_is_over(scene):
    reserving(scene, "running")
    reserving(scene, "finished", "Finished")
    for group in ("running", "finished", "absent"):
        pod = scene.pod(
            f"of-{group}", labels={"kueue.x-k8s.io/pod-group-name": group}, finalizers=["kueue.x-k8s.io/managed"]
        )
        scene.api.delete(scene.finish(pod))

    assert scene.sweep().outcomes == dict.fromkeys(["of-finished", "of-absent"], ("stale_finalizer", "done"))


def held(s, *owners, finalizers=(TRACKING,), **options):
    return deleted(s, s.finish(s.pod("it", owners=owners, finalizers=finalizers, **options)))


def held_for_kueue(s, *workload_conditions):
    reserving(s, "group", *workload_conditions)
    return held(s, finalizers=["kueue.x-k8s.io/managed"], labels={"kueue.x-k8s.io/pod-group-name": "group"})


REMOVED = {"action": "remove_finalizer"}


@cases(
    {
        "its Job has finished": goes(lambda s: held(s, s.finish(s.job("job"))), needs=["/jobs"], **REMOVED),
        "its Job is gone": goes(lambda s: held(s, deleted(s, s.job("job"))), needs=["/jobs"], **REMOVED),
        "its Workload has finished": goes(lambda s: held_for_kueue(s, "Finished"), needs=["/workloads"], **REMOVED),
        "its Job runs": stays(lambda s: held(s, s.job("job"))),
        "its Workload runs": stays(held_for_kueue),
        "it has another finalizer too": stays(lambda s: held(s, finalizers=[TRACKING, "example.com/backup"])),
        "it was not deleted": stays(lambda s: s.finish(s.pod("it", finalizers=[TRACKING]))),
        "its containers have not ended": stays(lambda s: deleted(s, s.pod("it", finalizers=[TRACKING]))),
    }
)
def test_stale_finalizer(scene, case):
    case.check(scene, "stale_finalizer", skip=["workload_left"])
