"""What the columns of the kind table mean for a sweep, besides the states that test_kind_table.py has."""

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.kind_table import BUILT_IN_KINDS
from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.resources import Key
from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.settings import Settings

from support.custom_kinds import KINDS, create, set_status
from support.kube_cases import GANG, LEADER, discover, exited
from support.rule_table import cases, goes, kept, reported, stays
from support.scene import EXPIRES, KEEP, in_seconds, owner_mark
from support.workload_states import CLEANS, SHUTS_DOWN, STATES, app_wrapper, paddle, with_conditions

KNATIVE = ("KnativeService", "Configuration", "Revision")


def chain(scene, *kinds, pod=None, **marks):
    """A workload of each kind under the one before, and a pod. The first has `marks`."""
    made = []
    for kind in kinds:
        spec = STATES[kind][0] if kind in STATES else None
        made.append(create(scene, kind, kind.lower(), spec, **({"owners": made[-1:]} if made else marks)))
    return [*made, scene.pod("worker", gpus=1, owners=made[-1:], **(pod or {}))]


def ended(scene, kinds, at, status=None, **options):
    """What is right under the workload number `at`, which has ended."""
    made = chain(scene, *kinds, **options)
    set_status(scene, made[at], (status or STATES[kinds[at]][1][0])())
    return made[at + 1]


def podless_paddle_job(scene, phase):
    job = create(scene, "PaddleFlowJob", "fit")
    group = create(scene, "VolcanoGroup", "group", owners=[job])
    set_status(scene, job, paddle(phase)())
    return group


def timeless(scene, kind, spec, status):
    owner = set_status(scene, create(scene, kind, "owner", spec), status)
    return exited(scene, scene.pod("driver", gpus=1, owners=[owner]), "main")


def wrapped(scene, kind, labels):
    wrapper = create(scene, "AppWrapper", "wrapper")
    options = {"owners": [wrapper], "labels": labels}
    is_native = kind == "StatefulSet"
    part = scene.workload(kind, "part", **options) if is_native else create(scene, kind, "part", **options)
    scene.pod("worker", gpus=1, owners=[part])
    set_status(scene, wrapper, app_wrapper("Failed")())
    return part


def helper_of_a_failed_pod(scene, kinds, *, has_ended=False):
    """The pod is under workloads that never end, and those are under the first of `kinds`."""
    top, *_, pod = chain(scene, *kinds)
    helper = scene.pod("helper", gpus=1, annotations=owner_mark(pod))
    scene.finish(pod, "Failed")
    if has_ended:
        set_status(scene, top, STATES[kinds[0]][1][0]())
    return helper


COMPONENT = {"workload.codeflare.dev/appwrapper": "wrapper"}
DASK = ("DaskJob", "DaskCluster", "DaskWorkerGroup")
COMPLETED = {"applicationState": {"state": "COMPLETED"}}
DEBUGGED = {"workload.codeflare.dev.appwrapper/deletionOnFailureGracePeriodDuration": "1h"}


@cases(
    {
        "a DaskJob's cluster": goes(
            lambda s: ended(s, ("DaskJob", "DaskCluster", "DaskWorkerGroup"), 0), needs=["/daskjobs", "/daskclusters"]
        ),
        "it has a kept worker": kept(
            lambda s: ended(s, ("DaskJob", "DaskCluster", "DaskWorkerGroup"), 0, pod={"annotations": {KEEP: "true"}})
        ),
        "a PipelineRun's task": goes(lambda s: ended(s, ("PipelineRun", "TaskRun"), 0), needs=["/pipelineruns"]),
        "an AppWrapper's job": goes(lambda s: wrapped(s, "PyTorchJob", COMPONENT), needs=["/appwrappers"]),
        "its service": goes(lambda s: wrapped(s, "StatefulSet", COMPONENT)),
        "the AppWrapper may retry that job": stays(lambda s: ended(s, ("AppWrapper", "PyTorchJob"), 1)),
        "a run of a RayCronJob": goes(lambda s: ended(s, ("RayCronJob", "RayJob", "RayCluster"), 1)),
        "a run of Volcano's CronJob": goes(lambda s: ended(s, ("VolcanoCronJob", "VolcanoJob"), 1)),
        "a finished step of a JobFlow": goes(lambda s: ended(s, ("JobFlow", "VolcanoJob"), 1)),
        "another branch of a failed JobFlow": stays(
            lambda s: ended(s, ("JobFlow", "VolcanoJob"), 0, STATES["JobFlow"][2][0])
        ),
        "only a container says when it ended": goes(lambda s: timeless(s, "SparkApplication", {}, COMPLETED)),
    }
)
def test_own_work(scene, case):
    case.check(scene, "owner_finished")


@cases(
    {
        "a failed AppWrapper is being debugged": reported(
            lambda s: ended(s, ("AppWrapper",), 0, app_wrapper("Failed"), annotations=DEBUGGED)
        ),
        "nothing says when its TTL began": reported(
            lambda s: timeless(
                s, "RayJob", {**SHUTS_DOWN, "ttlSecondsAfterFinished": 1}, {"jobDeploymentStatus": "Complete"}
            )
        ),
    }
)
def test_policies(scene, case):
    case.check(scene, "kept_by_policy")


@cases(
    {
        "a RayJob may try again": stays(lambda s: helper_of_a_failed_pod(s, ("RayJob", "RayCluster"))),
        "so may a DaskJob": stays(lambda s: helper_of_a_failed_pod(s, DASK)),
        "and an AppWrapper": stays(lambda s: helper_of_a_failed_pod(s, ("AppWrapper", "RayCluster"))),
        "the DaskJob has ended": goes(lambda s: helper_of_a_failed_pod(s, DASK, has_ended=True), needs=["/daskjobs"]),
        "a RayService never ends": goes(lambda s: helper_of_a_failed_pod(s, ("RayService", "RayCluster"))),
        "a Workflow only made the cluster": goes(lambda s: helper_of_a_failed_pod(s, ("Workflow", "RayCluster"))),
    }
)
def test_a_failed_pod_has_not_ended_while_a_job_further_up_goes_on(scene, case):
    case.check(scene, "owner_finished")


def follow_up_pipeline(scene):
    first = create(scene, "PipelineRun", "build")
    second = create(scene, "PipelineRun", "train", owners=[first])
    scene.pod("worker", gpus=1, owners=[create(scene, "TaskRun", "step", owners=[second])])
    set_status(scene, first, STATES["PipelineRun"][1][0]())
    return second


@cases(
    {
        "a pipeline's model": reported(lambda s: ended(s, ("PipelineRun", "InferenceService"), 0)),
        "a pipeline that a step has started": reported(follow_up_pipeline),
        "a service that is no part of its AppWrapper": reported(lambda s: wrapped(s, "StatefulSet", {})),
        "a part of another": reported(lambda s: wrapped(s, "PyTorchJob", dict.fromkeys(COMPONENT, "other"))),
        "a job that is none": reported(lambda s: wrapped(s, "PyTorchJob", {})),
    }
)
def test_what_a_run_has_installed(scene, case):
    case.check(scene, "outlived_owner")


@cases(
    {
        "Completed": goes(lambda s: podless_paddle_job(s, "Completed"), needs=["/paddlejobs"]),
        "Pending": stays(lambda s: podless_paddle_job(s, "Pending")),
    }
)
def test_the_podgroup_of_a_paddlejob(scene, case):
    case.check(scene, "podgroup_left")


def expiring(scene, *kinds, after=-60):
    return chain(scene, *kinds, annotations={EXPIRES: in_seconds(after)})[0]


def with_an_expired_canary(scene):
    template = {"template": {"metadata": {"annotations": {EXPIRES: in_seconds(-60)}}}}
    service = create(scene, "KnativeService", "model", template)
    scene.pod("of-an-older-revision", gpus=1, owners=[service])
    return service


@cases(
    {
        "a Notebook": goes(lambda s: expiring(s, "Notebook"), needs=["/notebooks"]),
        "it has an hour left": stays(lambda s: expiring(s, "Notebook", after=3600)),
        "it is assumed alive": stays(lambda s: expiring(s, "Notebook"), assume_alive=["Notebook.kubeflow.org"]),
        "an InferenceService on Knative": goes(lambda s: expiring(s, "InferenceService", *KNATIVE)),
        "a RayService": goes(lambda s: expiring(s, "RayService", "RayCluster")),
        "only the newest revision has expired": stays(with_an_expired_canary),
    }
)
def test_marks(scene, case):
    case.check(scene, "expired")


def test_a_leak_of_unknown_age_says_what_to_do(scene):
    scene.pod("driver", gpus=1, owners=[set_status(scene, create(scene, "SparkApplication", "etl"), COMPLETED)])

    finding = scene.sweep().finding("driver")

    assert finding["outcome"] == "too_young" and "remove it by hand" in finding["detail"]


@pytest.mark.parametrize("kinds", [("PipelineRun", "TaskRun"), ("JobFlow", "VolcanoJob"), ("Notebook", "RayCluster")])
def test_one_pod_does_not_bring_a_whole_pipeline_or_notebook_into_a_gang(scene, kinds):
    top = chain(scene, *kinds, pod={"labels": {GANG: "run"}})[0]
    scene.finish(scene.job("leader", labels={GANG: "run", **LEADER}))
    name = top["metadata"]["name"]

    assert discover(scene).outcomes == {name: ("leader_ended", "reported")}
    scene.api.patch(top, {"metadata": {"labels": {GANG: "run"}}})
    assert discover(scene).outcomes == {name: ("leader_ended", "done")}


def test_a_worker_that_a_live_notebook_also_owns_stays(scene):
    notebook = create(scene, "Notebook", "notebook")
    worker = scene.pod("worker", gpus=1, labels={GANG: "run"}, owners=[notebook])
    reference = {**worker["metadata"]["ownerReferences"][0], "controller": False}
    scene.api.patch(worker, {"metadata": {"ownerReferences": [reference]}})
    scene.finish(scene.job("leader", labels={GANG: "run", **LEADER}))

    assert discover(scene).outcomes == {"worker": ("leader_ended", "reported")}


@pytest.mark.parametrize("kind", ["Notebook", "InferenceService", "RayService"])
def test_reaping_a_gang_does_not_delete_what_its_user_can_stop(scene, kind):
    chain(scene, kind, labels={GANG: "run"})

    assert discover(scene, reap=["leader_missing"]).outcomes == {kind.lower(): ("leader_missing", "reported")}


def test_kinds_that_the_cluster_does_not_serve_cost_no_request(scene):
    job = create(scene, "PyTorchJob", "job", CLEANS)
    scene.pod("worker", gpus=1, owners=[job], labels={GANG: "run"})
    set_status(scene, job, with_conditions("Failed")())

    assert scene.sweep(gangs=True)["summary"]["done"] == 1
    groups = {request.path.split("/")[2] for request in scene.server.requests if request.path.startswith("/apis/")}
    assert groups <= {"apps", "batch", "kubeflow.org", "resource.k8s.io"}
    assert not [request for request in scene.server.requests if "notebooks" in request.path]


def test_a_finished_run_under_a_launcher_that_the_role_does_not_cover_does_not_fail_the_task(scene):
    ended(scene, ("RayCronJob", "RayJob", "RayCluster"), 1)
    scene.server.inject(path="/raycronjobs", status=403)

    result = scene.sweep()

    assert not result.failed and not scene.server.writes and "raycronjobs" in str(result["warnings"])


def test_every_row_passes_the_checks_that_workload_kinds_must_pass():
    assert len(Settings.parse({"workload_kinds": BUILT_IN_KINDS}).kinds.added) == len(BUILT_IN_KINDS)


def facts(kind, annotations=None, **fields):
    api_version, name = KINDS[kind][:2] if kind in KINDS else ("apps/v1", kind)
    metadata = {"name": "a", "uid": "1", "resourceVersion": "1", "annotations": annotations}
    raw = {"apiVersion": api_version, "metadata": metadata, **fields}
    return Settings.parse({}).kinds.reduce(api_version.split("/")[0], name, raw).facts


@pytest.mark.parametrize(
    ("kind", "stopped", "running"),
    [
        ("Deployment", {"spec": {"replicas": 0}}, {"spec": {"replicas": 1}}),
        ("StatefulSet", {"spec": {"replicas": 0}}, {}),
        ("LeaderWorkerSet", {"spec": {"replicas": 0}}, {}),
        ("DaskWorkerGroup", {"spec": {"worker": {"replicas": 0}}}, {}),
        ("Notebook", {"annotations": {"kubeflow-resource-stopped": ""}}, {}),
        ("InferenceService", *({"annotations": {"serving.kserve.io/stop": value}} for value in ("true", "false"))),
    ],
)
def test_scaled_to_zero(kind, stopped, running):
    assert [facts(kind, **fields)["scaled_to_zero"] for fields in (stopped, running)] == [True, False]


@pytest.mark.parametrize(
    ("kind", "status", "reason", "passing"),
    [
        ("RayJob", lambda word: {"jobDeploymentStatus": word}, "ValidationFailed", "Initializing"),
        ("RayService", lambda word: with_conditions("!Ready", reason=word)(), "InitializingTimeout", "Initializing"),
        ("TrainJob", lambda word: with_conditions("Failed", reason=word)(), "TrainingRuntimeNotSupported", "Other"),
        ("DaskCluster", lambda word: {"phase": word}, "Error", "Pending"),
    ],
)
def test_cannot_start(kind, status, reason, passing):
    assert [facts(kind, status=status(word))["cannot_start"] for word in (reason, passing)] == [reason, ""]


def test_the_pods_of_a_jobset_are_ranks_and_those_of_a_job_need_not_be():
    names = [("jobset.x-k8s.io", "JobSet"), ("kubeflow.org", "JAXJob"), ("batch", "Job"), ("example.com", "Other")]

    assert [Settings.parse({}).kinds.has_ranks(Key(*name, "", "")) for name in names] == [True, True, False, False]
