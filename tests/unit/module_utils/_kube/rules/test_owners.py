import pytest

from lab.objects import GPU
from support.custom_kinds import create, set_status
from support.kube_cases import PAST, deleted, workers_of_finished_and_running_owners
from support.rule_table import cases, goes, reported, stays
from support.scene import EXPIRES, NO_SUCH_UID, OWNER, conditions, in_seconds, next_second, owner_mark
from support.workload_states import owner_with_worker, with_conditions


def test_workers_of_finished_owners_go_and_those_of_running_owners_stay(scene):
    leaks, staying = workers_of_finished_and_running_owners(scene)

    result = scene.sweep()

    assert result.outcomes == {pod["metadata"]["name"]: ("owner_finished", "done") for pod in leaks}
    assert [finding["name"] for finding in result["findings"]] == ["of-pod", "of-job", "of-mark", "unscheduled"]
    assert result["summary"]["accelerators_freed"] == {GPU: 14}
    assert result.finding("of-pod")["evidence"].startswith(f"Pod {scene.namespace}/failed has been Failed for ")
    assert (result["changed"], result["converged"]) == (True, True)
    assert scene.gone(*leaks)
    assert scene.untouched(*staying)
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


def test_pods_of_absent_or_replaced_owners_go(scene):
    deleted, replaced, alive = scene.job("deleted"), scene.pod("replaced"), scene.pod("alive")
    leaks = [
        scene.pod("by-reference", owners=[deleted]),
        scene.pod("by-mark", annotations=scene.gone_owner()),
        scene.pod("by-uid", annotations=owner_mark(replaced, cluster="prod")),
    ]
    elsewhere = scene.neighbour().pod("elsewhere")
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


@pytest.mark.parametrize("status", [403, 404, 500])
def test_an_owner_that_cannot_be_read_stops_only_what_depends_on_it(scene, status):
    owner = scene.job("owner")
    spared = [scene.pod("worker", owners=[owner]), scene.pod("expired", owners=[owner], annotations={EXPIRES: PAST})]
    unrelated = scene.pod("unrelated", annotations=scene.gone_owner())
    scene.finish(owner)
    scene.server.inject(path="/jobs/owner", status=status)

    result = scene.sweep()

    assert (result.failed, result["converged"]) == (True, False)
    assert [unknown["what"] for unknown in result["unknown"]] == [f"Job {scene.namespace}/owner"]
    assert scene.untouched(*spared)
    assert scene.gone(unrelated)


def test_a_marked_owner_that_cannot_be_read_spares_its_pod(scene):
    other = scene.neighbour()
    pod = scene.pod("helper", annotations=other.gone_owner())

    scene.server.inject(path=other.namespace, status=403)
    forbidden = scene.sweep()
    scene.server.clear()
    scene.server.inject(path=other.namespace, status=503)
    broken = scene.sweep()

    assert (forbidden.outcomes, forbidden.failed) == ({"helper": ("owner_unknown", "reported")}, False)
    assert (broken["findings"], broken.failed) == ([], True)
    assert scene.untouched(pod)


def test_an_owner_mark_on_a_pod_template_speaks_for_the_workload(scene):
    for name, marks in (("leak", scene.gone_owner()), ("alive", owner_mark(scene.pod("dispatcher")))):
        scene.pod(f"of-{name}", annotations=marks, owners=[scene.workload("ReplicaSet", name, pod_annotations=marks)])

    assert scene.sweep(check=True).outcomes == {"leak": ("owner_gone", "planned")}


def of_finished_job(s, **options):
    return s.pod("it", owners=[s.finish(s.job("job"))], **options)


def of_ended(kind, spec, status):
    return lambda s: owner_with_worker(s, kind, "it", spec, status)


def service_of(s, owner, **options):
    service = s.workload("ReplicaSet", "it", owners=[owner], **options)
    s.pod("replica", owners=[service])
    return service


def worker_of_attempt(s, above):
    return s.pod("it", owners=[s.finish(s.pod("attempt", owners=[above]), "Failed")])


def job_of_finished_jobset(s):
    jobset = set_status(s, create(s, "JobSet", "set"), with_conditions("Completed")())
    s.pod("rank", owners=[job := s.job("it", owners=[jobset])])
    return job


def with_service_below(s):
    service_of(s, pod := of_finished_job(s))
    return pod


@cases(
    {
        "its Job has finished": goes(of_finished_job, needs=["/jobs", "/pods", "/namespaces/team$"]),
        "its marked owner has finished": goes(lambda s: s.pod("it", annotations=owner_mark(s.finish(s.pod("owner"))))),
        "the owner's own work goes as a whole": goes(job_of_finished_jobset, needs=["/jobsets"]),
        "a workload with an owner mark": goes(
            lambda s: service_of(s, owner := s.finish(s.pod("owner")), annotations=owner_mark(owner))
        ),
        "a finished pod of a ReplicaSet is not run again": goes(
            lambda s: worker_of_attempt(s, s.workload("ReplicaSet", "r"))
        ),
        "a failed pod of a finished Job": goes(lambda s: worker_of_attempt(s, s.finish(s.job("job"), "Failed"))),
        "a failed pod of a Job that still retries": stays(lambda s: worker_of_attempt(s, s.job("job"))),
        "one of two owners is alive": stays(lambda s: s.pod("it", owners=[s.finish(s.job("ended")), s.job("alive")])),
        "it has finished itself": stays(lambda s: s.finish(of_finished_job(s))),
        "the rule is skipped": stays(of_finished_job, skip=["owner_finished"]),
    }
)
def test_owner_finished(scene, case):
    case.check(scene, "owner_finished")


def of_deleted_job(s, **options):
    return s.pod("it", owners=[deleted(s, s.job("job"))], **options)


def of_replaced_pod(s, *, dependent_is_older=True, **successor):
    marks = owner_mark(deleted(s, s.pod("owner")))
    pod = s.pod("it", annotations=marks)
    if dependent_is_older:
        next_second()
    s.pod("owner", **successor)
    return pod


RESTORED = {"velero.io/restore-name": "nightly"}


@cases(
    {
        "by reference": goes(of_deleted_job, needs=["/jobs"], says="Job team/job does not exist"),
        "by a mark that names another namespace": goes(
            lambda s: s.pod("it", annotations=s.neighbour().gone_owner()), needs=["/other/pods"]
        ),
        "a newer pod has the owner's name": goes(of_replaced_pod, says="replaced by another"),
        "another owner is alive": stays(lambda s: s.pod("it", owners=[deleted(s, s.job("gone")), s.job("alive")])),
        "the garbage collector is stopping it": stays(lambda s: deleted(s, of_deleted_job(s, grace=600))),
        "it was restored": reported(lambda s: of_deleted_job(s, labels=RESTORED), says="restored from a backup"),
        "the namesake was restored": reported(
            lambda s: of_replaced_pod(s, labels=RESTORED), says="may be the same owner"
        ),
        "it is not older than the namesake": reported(
            lambda s: of_replaced_pod(s, dependent_is_older=False), says="not older"
        ),
    }
)
def test_owner_gone(scene, case):
    case.check(scene, "owner_gone")


REAP_OUTLIVED = {"reap": ["outlived_owner"]}


@cases(
    {
        "an installer's service": reported(lambda s: service_of(s, s.finish(s.job("installer"))), says="meant to stay"),
        "a leftover pod that owns a service": reported(with_service_below),
        "reaped": goes(lambda s: service_of(s, s.finish(s.job("installer"))), needs=["/jobs"], **REAP_OUTLIVED),
        "its owner is alive": stays(lambda s: service_of(s, s.job("installer")), **REAP_OUTLIVED),
    }
)
def test_outlived_owner(scene, case):
    case.check(scene, "outlived_owner")


FAILED, REAP_KEPT = with_conditions("Failed"), {"reap": ["kept_by_policy"]}


@cases(
    {
        "the policy keeps workers": reported(of_ended("PyTorchJob", {}, FAILED), says="keeps its workers"),
        "reaped": goes(of_ended("PyTorchJob", {}, FAILED), needs=["/pytorchjobs"], **REAP_KEPT),
        "a TTL is running": reported(
            of_ended("TFJob", {"runPolicy": {"ttlSecondsAfterFinished": 60}}, FAILED),
            says="until 2030-01-01T00:01:00Z",
            **REAP_KEPT,
        ),
        "the owner runs": stays(of_ended("PyTorchJob", {}, with_conditions("Running")), **REAP_KEPT),
    }
)
def test_kept_by_policy(scene, case):
    case.check(scene, "kept_by_policy")


def test_workers_that_a_ttl_kept_are_as_old_as_the_end_of_the_ttl(scene, clock):
    of_ended("TFJob", {"runPolicy": {"ttlSecondsAfterFinished": 3600}}, FAILED)(scene)
    clock.advance(3660)

    assert scene.sweep(min_age="2m").outcomes == {"it": ("owner_finished", "too_young")}
    assert scene.sweep(min_age="1m").outcomes == {"it": ("owner_finished", "done")}


def marked(mark):
    return lambda s: s.pod("it", annotations={OWNER: mark})


INVENTED = {"apiVersion": "example.com/v1", "kind": "Invented", "name": "x", "uid": NO_SUCH_UID}


@cases(
    {
        "a blank mark": reported(marked("")),
        "a variable that was not filled in": reported(marked("pod:./team/name/$(POD_UID)")),
        "another cluster": reported(marked(f"pod:other/team/name/{NO_SUCH_UID}")),
        "another system": reported(marked("run:airflow/7")),
        "no such namespace": reported(marked(f"pod:./typo/name/{NO_SUCH_UID}"), says="'typo', which does not exist"),
        "no such kind": reported(lambda s: s.pod("it", owners=[INVENTED]), says="nothing that this cluster can hold"),
        "an unreadable expiry": reported(lambda s: s.pod("it", annotations={EXPIRES: "tomorrow"}), says="RFC 3339"),
        "a live owner of an unknown kind": stays(lambda s: s.pod("it", owners=[create(s, "Experiment", "owner")])),
    }
)
def test_owner_unknown(scene, case):
    case.check(scene, "owner_unknown")


@cases(
    {
        "its pod": goes(lambda s: s.pod("it", owners=s.pods()), needs=["/pods"]),
        "its Job that has no pod yet": goes(lambda s: s.job("it", annotations=owner_mark(*s.pods())), needs=["/jobs"]),
        "a service that it installed": reported(lambda s: service_of(s, *s.pods())),
        "another owner is alive": stays(lambda s: s.pod("it", owners=[*s.pods(), s.job("alive")])),
        "the leak of another owner": stays(of_finished_job),
    }
)
def test_owner_finalized(scene, case):
    """Each case begins with one pod, the running owner that declares its end."""
    case.check(scene, "owner_finalized", owner=owner_mark(scene.pod("dispatcher"))[OWNER], min_age="1h")


@pytest.mark.parametrize(
    ("history", "outcome"), [({}, "done"), ({"deployment.kubernetes.io/revision-history": "1"}, "reported")]
)
def test_an_owner_mark_that_a_rollback_may_have_brought_back_proves_nothing(scene, history, outcome):
    deployment = scene.workload("Deployment", "it", annotations=scene.gone_owner())
    revision = scene.workload("ReplicaSet", "it-1", owners=[deployment], annotations={**scene.gone_owner(), **history})
    scene.pod("it-1-0", owners=[revision])

    assert scene.sweep().outcomes == {"it": ("owner_gone", outcome)}


def test_work_whose_mark_has_the_uid_of_a_running_workload_stays_until_that_is_gone(scene):
    job = scene.job("boss")
    pod = scene.pod("boss-0", owners=[job])
    scene.pod("it", annotations=owner_mark(job))

    result = scene.sweep()

    assert result.outcomes == {"it": ("owner_unknown", "reported")}
    assert f"Job {scene.namespace}/boss, which is not a pod" in result.finding("it")["evidence"]
    scene.api.delete(pod)
    scene.api.delete(job)
    assert scene.sweep().outcomes == {"it": ("owner_gone", "done")}


def test_a_zero_time_of_expiry_is_not_called_malformed(scene):
    scene.pod("it", annotations={EXPIRES: "1970-01-01T00:00:00Z"})

    assert scene.sweep().finding("it")["evidence"].endswith("a time that was never set")
