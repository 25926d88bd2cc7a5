"""The workload kinds as their controllers leave them. Nothing here is taken from the product's own table."""

from typing import NamedTuple

from lab.objects import IMAGE

PLAIN = {"spec": {"containers": [{"name": "main", "image": IMAGE}]}}


class Kind(NamedTuple):
    api_version: str
    kind: str
    # Each makes a spec from a pod template. They differ in where the template goes.
    specs: tuple
    # The kinds that its controller makes.
    runs: tuple = ("Pod",)
    # {state: a function from a time to a status}
    live: dict = {"Running": lambda at: {}}  # noqa: RUF012
    ended: dict = {}  # noqa: RUF012
    # What makes its controller clean up at the end, and what queues it.
    cleans: dict = {}  # noqa: RUF012
    suspends: dict = {}  # noqa: RUF012

    @property
    def qualified(self):
        return ".".join([self.kind, *self.api_version.split("/")[:-1]])


def _conditions(*states, times=()):
    """A state is its conditions in order, joined by "+". One that starts with "!" is False."""

    def status(state):
        return lambda at: {
            **dict.fromkeys(times, at),
            "conditions": [
                {"type": each.lstrip("!"), "status": str(each[0] != "!"), "reason": "Lab", "lastTransitionTime": at}
                for each in state.split("+")
            ],
        }

    return {state: status(state) for state in states}


def _phases(status, *phases):
    return {phase: lambda at, phase=phase: status(phase, at) for phase in phases}


def _volcano(phase, at):
    return {"state": {"phase": phase, "lastTransitionTime": at}}


def _argo(phase, at):
    return {"phase": phase, "startedAt": at, "finishedAt": at if phase in ("Succeeded", "Failed", "Error") else None}


def _spark(state, at):
    # The time of the last attempt's end stays while it is run again.
    return {"applicationState": {"state": state}, "terminationTime": at}


def _ray(state, at):
    deployment, _, job = state.partition("/")
    return {"jobDeploymentStatus": deployment, "jobStatus": job, "endTime": at}


def _experiment(phase, at):
    return {"phase": phase, "finishedAt": at}


def _paddle(phase, at):
    return {"phase": phase, "completionTime": at if phase in ("Completed", "Failed") else None}


def _wrapper(phase, at):
    return {"phase": phase, **_conditions("Unhealthy")["Unhealthy"](at)}


def _tekton(state, at):
    status, _, reason = state.partition("/")
    return {"conditions": [{"type": "Succeeded", "status": status, "reason": reason, "lastTransitionTime": at}]}


def _dask(state, at):
    return {"jobStatus": state, "endTime": at if state in ("Successful", "Failed") else None}


def _tekton_run(kind, spec, runs):
    live = _phases(_tekton, "Unknown/Running", "Unknown/ToBeRetried", "Unknown/StoppedRunningFinally")
    return Kind("tekton.dev/v1", kind, (spec,), runs, live, _phases(_tekton, "True/Succeeded", "False/Failed"))


def _service(api_version, kind, spec, *runs):
    return Kind(api_version, kind, (spec,), runs, _conditions("Ready", "!Ready"))


def _job(template):
    return {"template": {**template, "spec": {**template["spec"], "restartPolicy": "Never"}}}


def _selecting(template):
    return {"selector": {"matchLabels": {"app": template["metadata"]["labels"]["app"]}}, "template": template}


def _ray_head(template):
    return {"headGroupSpec": {"template": template}}


def _ray_workers(template):
    return {**_ray_head(PLAIN), "workerGroupSpecs": [{"groupName": "gpu", "template": template}]}


def _kubeflow(api_version, kind, field, first, runs=("Pod",), more_live=()):
    live = ("Created", "Created+Running", "Restarting", "Suspended", "Running+!Failed", "Failed+Restarting", *more_live)
    return Kind(
        api_version,
        kind,
        (
            lambda t: {field: {"Worker": {"template": PLAIN}, first: {"template": t}}},
            lambda t: {field: {"Worker": {"template": t}}},
        ),
        runs,
        _conditions(*live),
        _conditions("Created+!Running+Succeeded", "Created+!Running+Failed", times=["completionTime"]),
        {"runPolicy": {"cleanPodPolicy": "Running"}},
        {"runPolicy": {"cleanPodPolicy": "Running", "suspend": True}},
    )


def _custom(kind):
    live, ended = _phases(_experiment, "Running", "Paused"), _phases(_experiment, "Done")
    return Kind("example.com/v1", kind, (lambda t: {"template": t},), live=live, ended=ended)


SUSPEND = {"suspend": True}
KINDS = {
    "Job": Kind(
        "batch/v1",
        "Job",
        (_job,),
        live={
            "Retrying": lambda at: {"startTime": at, "failed": 1, "active": 1},
            **_conditions("Suspended", "!Suspended", "FailureTarget", "SuccessCriteriaMet", times=["startTime"]),
        },
        ended={
            **_conditions("SuccessCriteriaMet+Complete", times=["startTime", "completionTime"]),
            **_conditions("FailureTarget+Failed", times=["startTime"]),
        },
        suspends=SUSPEND,
    ),
    "JobSet": Kind(
        "jobset.x-k8s.io/v1alpha2",
        "JobSet",
        (lambda t: {"replicatedJobs": [{"name": "main", "template": {"spec": _job(t)}}]},),
        ("Job",),
        {"Restarted": lambda at: {"restarts": 2}, **_conditions("Suspended", "!Failed", "StartupPolicyCompleted")},
        _conditions("Completed", "Failed"),
        suspends=SUSPEND,
    ),
    "PyTorchJob": _kubeflow("kubeflow.org/v1", "PyTorchJob", "pytorchReplicaSpecs", "Master"),
    "TFJob": _kubeflow("kubeflow.org/v1", "TFJob", "tfReplicaSpecs", "Chief"),
    # An evicted worker makes it Failed, with no completionTime, and it goes on.
    "MPIJob": _kubeflow(
        "kubeflow.org/v2beta1", "MPIJob", "mpiReplicaSpecs", "Launcher", ("Pod", "Job"), ["Created+!Running+Failed"]
    ),
    "TrainJob": Kind(
        "trainer.kubeflow.org/v1alpha1",
        "TrainJob",
        (
            lambda t: {"runtimeRef": {"name": "torch"}, **t["metadata"]},
            lambda t: {"podTemplateOverrides": [{"targetJobs": [{"name": "node"}], "metadata": t["metadata"]}]},
        ),
        ("JobSet",),
        _conditions("Created", "Suspended", "!Complete"),
        _conditions("Complete", "Failed"),
        suspends=SUSPEND,
    ),
    "RayJob": Kind(
        "ray.io/v1",
        "RayJob",
        (
            lambda t: {"rayClusterSpec": _ray_head(t)},
            lambda t: {"rayClusterSpec": _ray_workers(t)},
            lambda t: {"rayClusterSpec": _ray_head(PLAIN), "submitterPodTemplate": t},
        ),
        ("RayCluster", "Job"),
        _phases(_ray, "Initializing", "Waiting", "Running/FAILED", "Retrying/FAILED", "Suspending", "Suspended"),
        _phases(_ray, "Complete/SUCCEEDED", "Failed/FAILED"),
        {"shutdownAfterJobFinishes": True},
        SUSPEND,
    ),
    "RayCluster": Kind(
        "ray.io/v1",
        "RayCluster",
        (_ray_head, _ray_workers),
        live=_phases(lambda state, at: {"state": state}, "ready", "failed", "suspended"),
        suspends=SUSPEND,
    ),
    "LeaderWorkerSet": Kind(
        "leaderworkerset.x-k8s.io/v1",
        "LeaderWorkerSet",
        (
            lambda t: {"leaderWorkerTemplate": {"workerTemplate": t}},
            lambda t: {"leaderWorkerTemplate": {"leaderTemplate": t, "workerTemplate": PLAIN}},
        ),
        ("StatefulSet",),
        _conditions("Available", "Progressing", "UpdateInProgress"),
    ),
    "VolcanoJob": Kind(
        "batch.volcano.sh/v1alpha1",
        "Job",
        (lambda t: {"tasks": [{"name": "side", "template": PLAIN}, {"name": "main", "template": t}]},),
        live=_phases(_volcano, "Pending", "Running", "Restarting", "Aborting", "Aborted", "Completing", "Terminating"),
        ended=_phases(_volcano, "Completed", "Failed", "Terminated"),
    ),
    "Workflow": Kind(
        "argoproj.io/v1alpha1",
        "Workflow",
        (lambda t: {"podMetadata": t["metadata"]}, lambda t: {"templates": [{"name": "a", "metadata": t["metadata"]}]}),
        live=_phases(_argo, "Pending", "Running"),
        ended=_phases(_argo, "Succeeded", "Failed", "Error"),
        suspends=SUSPEND,
    ),
    "SparkApplication": Kind(
        "sparkoperator.k8s.io/v1beta2",
        "SparkApplication",
        (lambda t: {"driver": t["metadata"]}, lambda t: {"driver": {"template": t}}),
        live=_phases(
            _spark, "RUNNING", "FAILING", "SUCCEEDING", "PENDING_RERUN", "SUBMISSION_FAILED", "INVALIDATING", "UNKNOWN"
        ),
        ended=_phases(_spark, "COMPLETED", "FAILED"),
    ),
    "XGBoostJob": _kubeflow("kubeflow.org/v1", "XGBoostJob", "xgbReplicaSpecs", "Master"),
    "JAXJob": _kubeflow("kubeflow.org/v1", "JAXJob", "jaxReplicaSpecs", "Worker"),
    "PaddleJob": _kubeflow("kubeflow.org/v1", "PaddleJob", "paddleReplicaSpecs", "Master"),
    "PaddleFlowJob": Kind(
        "batch.paddlepaddle.org/v1",
        "PaddleJob",
        (lambda t: {"worker": {"template": t}},),
        live=_phases(_paddle, "Pending", "Starting", "Running"),
        ended=_phases(_paddle, "Completed", "Failed"),
        cleans={"cleanPodPolicy": "Always"},
    ),
    "AppWrapper": Kind(
        "workload.codeflare.dev/v1beta2",
        "AppWrapper",
        (lambda t: {"components": [{"template": {"spec": _job(t)}}]},),
        ("Pod", "Job", "PyTorchJob", "RayCluster"),
        _phases(_wrapper, "Resuming", "Running", "Resetting", "Suspending", "Suspended"),
        _phases(_wrapper, "Failed"),
        suspends=SUSPEND,
    ),
    "TaskRun": _tekton_run("TaskRun", lambda t: {"taskSpec": {"metadata": t["metadata"]}}, ("Pod",)),
    "PipelineRun": _tekton_run("PipelineRun", lambda t: {"taskRunSpecs": [{"metadata": t["metadata"]}]}, ("TaskRun",)),
    "DaskJob": Kind(
        "kubernetes.dask.org/v1",
        "DaskJob",
        (lambda t: {"job": t},),
        ("Pod", "DaskCluster"),
        _phases(_dask, "JobCreated", "ClusterCreated", "Running"),
        _phases(_dask, "Successful", "Failed"),
    ),
    "DaskCluster": _service("kubernetes.dask.org/v1", "DaskCluster", lambda t: {"worker": t}, "DaskWorkerGroup"),
    "DaskWorkerGroup": _service("kubernetes.dask.org/v1", "DaskWorkerGroup", lambda t: {"worker": t}, "Deployment"),
    "RayService": _service("ray.io/v1", "RayService", lambda t: {"rayClusterConfig": _ray_head(t)}, "RayCluster"),
    "Notebook": _service("kubeflow.org/v1", "Notebook", lambda t: {"template": t}, "StatefulSet"),
    "InferenceService": _service(
        "serving.kserve.io/v1beta1", "InferenceService", lambda t: {"predictor": t["metadata"]}, "Deployment"
    ),
    "Deployment": Kind("apps/v1", "Deployment", (_selecting,), ("ReplicaSet",), _conditions("!Progressing")),
    "ReplicaSet": Kind("apps/v1", "ReplicaSet", (_selecting,)),
    "StatefulSet": Kind("apps/v1", "StatefulSet", (_selecting,)),
    "DaemonSet": Kind("apps/v1", "DaemonSet", (_selecting,)),
    "ReplicationController": Kind("v1", "ReplicationController", (lambda t: {"template": t},)),
    # The sweeps name this one in `workload_kinds`.
    "Experiment": _custom("Experiment"),
}
WORKLOADS = tuple(KINDS)
CAN_END = tuple(name for name, kind in KINDS.items() if kind.ended)
KINDS |= {
    "CronJob": Kind(
        "batch/v1", "CronJob", (lambda t: {"schedule": "@daily", "jobTemplate": {"spec": _job(t)}},), ("Job",)
    ),
    "CronWorkflow": Kind(
        "argoproj.io/v1alpha1",
        "CronWorkflow",
        (lambda t: {"workflowSpec": {"podMetadata": t["metadata"]}},),
        ("Workflow",),
    ),
    "ScheduledSparkApplication": Kind(
        "sparkoperator.k8s.io/v1beta2",
        "ScheduledSparkApplication",
        (lambda t: {"template": {"driver": t["metadata"]}},),
        ("SparkApplication",),
    ),
    "RayCronJob": _service("ray.io/v1", "RayCronJob", lambda t: {"jobTemplate": {"submitterPodTemplate": t}}, "RayJob"),
    "VolcanoCronJob": _service("batch.volcano.sh/v1alpha1", "CronJob", lambda t: {"jobTemplate": t}, "VolcanoJob"),
    "JobFlow": Kind(
        "flow.volcano.sh/v1alpha1", "JobFlow", (lambda t: {},), ("VolcanoJob",), _phases(_volcano, "Running", "Failed")
    ),
    # No sweep is told about this one, so none of its states means anything.
    "Workbench": _custom("Workbench")._replace(
        runs=("Pod", "StatefulSet", "Job", "RayCluster"), live=_conditions("Ready", "Failed", "Complete"), ended={}
    ),
}
OWNERS = tuple(KINDS)
# The first is named in `workload_kinds` too.
CLUSTER_SCOPED = ("Study", "Tenant")
KINDS |= {name: _custom(name) for name in CLUSTER_SCOPED}

POD_GROUPS = {
    "Volcano": ("scheduling.volcano.sh/v1beta1", "annotations", "scheduling.k8s.io/group-name"),
    "KAI": ("scheduling.run.ai/v2alpha2", "annotations", "pod-group-name"),
    "coscheduling": ("scheduling.x-k8s.io/v1alpha1", "labels", "scheduling.x-k8s.io/pod-group"),
}
KUEUE = "kueue.x-k8s.io/v1beta2"
CUSTOM = (
    *((kind.api_version, kind.kind) for kind in KINDS.values() if "." in kind.api_version),
    *((api_version, "PodGroup") for api_version, _, _ in POD_GROUPS.values()),
    (KUEUE, "Workload"),
)
WORKLOAD_KINDS = [
    {
        "kind": f"{kind}.example.com",
        "ended": "status.phase == 'Done'",
        "ended_at": "status.finishedAt",
        "state": "status.phase",
        "suspend": {"spec": {"paused": True}},
    }
    for kind in ("Experiment", "Study")
]
