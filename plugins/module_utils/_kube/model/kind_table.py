"""The workload kinds that are known without configuration, in the form that `workload_kinds` takes."""

from __future__ import annotations

from typing import Any


def _one_of(field: str, *values: str) -> str:
    return "(" + " || ".join(f"{field} == '{value}'" for value in values) + ")"


def _ends_on_conditions(
    *final: str, unless_followed_by: tuple[str, ...] = ("Restarting", "Suspended"), unless: str = ""
) -> dict[str, str]:
    last = f"(status.conditions[?status == 'True' && {_one_of('type', *final, *unless_followed_by)}] | [-1])"
    return {
        "ended": _one_of(f"{last}.type", *final) + (f" && !({unless})" if unless else ""),
        "state": f"{last}.type",
        "ended_at": f"{last}.lastTransitionTime || {last}.lastUpdateTime || status.completionTime",
    }


def _ends_in_phase(field: str, *final: str, at: str) -> dict[str, str]:
    return {"ended": _one_of(field, *final), "state": field, "ended_at": at}


def _managed_by(*own_controllers: str, field: str = "spec.managedBy") -> str:
    """A kind's own controller skips an object that names another manager, and so ignores its suspension."""
    return f"(!({field}) || {_one_of(field, *own_controllers)})"


def _suspends_if(*requirements: str) -> dict[str, Any]:
    return {"suspend": {"spec": {"suspend": True}}, "can_suspend": " && ".join(requirements)}


_FAILURE = "(status.conditions[?status == 'True' && type == 'Failed'] | [-1])"

# MPIJob v1 also has the policy directly in its spec.
_KEEPS_PODS = "(spec.runPolicy.cleanPodPolicy || spec.cleanPodPolicy || 'None') == 'None'"
_KUBEFLOW = {
    **_ends_on_conditions("Succeeded", "Failed"),
    "keeps_workers": _KEEPS_PODS,
    "keeps_workers_for": f"{_KEEPS_PODS} && spec.runPolicy.ttlSecondsAfterFinished",
    "suspend": {"spec": {"runPolicy": {"suspend": True}}},
    "can_suspend": _managed_by(
        "kubeflow.org/training-operator", "kubeflow.org/mpi-operator", field="spec.runPolicy.managedBy"
    ),
}

_MPI_V1 = "apiVersion == 'kubeflow.org/v1'"
# An eviction sets Failed, but the job goes on.
_MPI_V1_GOES_ON = f"{_MPI_V1} && {_FAILURE}.reason == 'MPIJobEvicted'"
_MPI_V2_GOES_ON = f"!({_MPI_V1}) && {_FAILURE} && !(status.completionTime)"
_MPI = {
    **_KUBEFLOW,
    **_ends_on_conditions("Succeeded", "Failed", unless=f"({_MPI_V1_GOES_ON}) || ({_MPI_V2_GOES_ON})"),
    # Failed keeps the time of an earlier eviction.
    "ended_at": f"status.completionTime || {_KUBEFLOW['ended_at']}",
    # In v2beta1 the TTL removes only the launcher Job.
    "keeps_workers_for": f"{_MPI_V1} && {_KUBEFLOW['keeps_workers_for']}",
}

_ENDS_CLUSTER = ("DeleteCluster", "DeleteSelf")
_RAY_RULES = "spec.deletionStrategy.deletionRules"


def _ray_rule_ends_cluster(field: str, value: str) -> str:
    rules = f"{_RAY_RULES}[?condition.{field} == '{value}' && {_one_of('policy', *_ENDS_CLUSTER)}]"
    return f"(status.{field} == '{value}' && {rules})"


_RAY_ENDS_CLUSTER = " || ".join(
    (
        "(spec.shutdownAfterJobFinishes && !(spec.deletionStrategy) && !(spec.deletionPolicy))",
        _one_of("spec.deletionPolicy", *_ENDS_CLUSTER),
        f"(status.jobStatus == 'SUCCEEDED' && {_one_of('spec.deletionStrategy.onSuccess.policy', *_ENDS_CLUSTER)})",
        f"(status.jobStatus == 'FAILED' && {_one_of('spec.deletionStrategy.onFailure.policy', *_ENDS_CLUSTER)})",
        _ray_rule_ends_cluster("jobStatus", "SUCCEEDED"),
        _ray_rule_ends_cluster("jobStatus", "FAILED"),
        _ray_rule_ends_cluster("jobDeploymentStatus", "Failed"),
    )
)
_RAY_LONGEST_TTL = f"max([`0`, spec.ttlSecondsAfterFinished, {_RAY_RULES}[].condition.ttlSeconds][])"
_RAY_MANAGES = _managed_by("ray.io/kuberay-operator")

# Above each row is the source that decides it: repository, file and functions.
BUILT_IN_KINDS: tuple[dict[str, Any], ...] = (
    # kubernetes/kubernetes pkg/controller/job/util/utils.go: FinishedCondition
    {
        "kind": "Job.batch",
        **_ends_on_conditions("Complete", "Failed", unless_followed_by=()),
        **_suspends_if(_managed_by("kubernetes.io/job-controller")),
    },
    # kubernetes-sigs/jobset pkg/controllers/jobset_controller.go: reconcile, jobSetFinished
    {
        "kind": "JobSet.jobset.x-k8s.io",
        **_ends_on_conditions("Completed", "Failed"),
        "runs": ["Job.batch"],
        **_suspends_if(_managed_by("jobset.sigs.k8s.io/jobset-controller")),
    },
    # Both: kubeflow/trainer v1.9 pkg/controller.v1/common/job.go: ReconcileJobs, DeletePodsAndServices, CleanupJob
    {"kind": "PyTorchJob.kubeflow.org", **_KUBEFLOW},
    {"kind": "TFJob.kubeflow.org", **_KUBEFLOW},
    # v2beta1: kubeflow/mpi-operator pkg/controller/mpi_job_controller.go: syncHandler, updateMPIJobStatus
    # v1: as PyTorchJob, or kubeflow/mpi-operator v0.3 pkg/controllers/v1/mpi_job_controller.go: syncHandler
    {"kind": "MPIJob.kubeflow.org", **_MPI, "runs": ["Job.batch"]},
    # kubeflow/trainer pkg/controller/trainjob_controller.go: Reconcile
    {
        "kind": "TrainJob.trainer.kubeflow.org",
        # This failure is the controller's own. It stops no JobSet, and version 2.1 clears it again.
        **_ends_on_conditions("Complete", "Failed", unless=f"{_FAILURE}.reason == 'TrainingRuntimeNotSupported'"),
        "runs": ["JobSet.jobset.x-k8s.io"],
        **_suspends_if(_managed_by("trainer.kubeflow.org/trainjob-controller")),
    },
    # ray-project/kuberay ray-operator/controllers/ray/rayjob_controller.go: Reconcile (v1.3 for deletionPolicy),
    # handleDeletionRules, handleLegacyDeletionPolicy; utils/validation.go: ValidateRayJobSpec
    {
        "kind": "RayJob.ray.io",
        **_ends_in_phase("status.jobDeploymentStatus", "Complete", "Failed", at="status.endTime"),
        "keeps_workers": f"!({_RAY_ENDS_CLUSTER})",
        "keeps_workers_for": f"({_RAY_ENDS_CLUSTER}) && {_RAY_LONGEST_TTL} || `null`",
        "borrows": {"kind": "RayCluster.ray.io", "name": 'spec.clusterSelector."ray.io/cluster"'},
        "runs": ["RayCluster.ray.io", "Job.batch"],
        **_suspends_if(
            _RAY_MANAGES,
            "spec.shutdownAfterJobFinishes == `true`",
            "!(spec.clusterSelector)",
            # In these states KubeRay does not look at spec.suspend.
            f"!{_one_of('status.jobDeploymentStatus', 'Waiting', 'ValidationFailed')}",
        ),
    },
    # ray-project/kuberay ray-operator/controllers/ray/raycluster_controller.go: reconcilePods
    {"kind": "RayCluster.ray.io", **_suspends_if(_RAY_MANAGES)},
    # kubernetes-sigs/lws pkg/controllers/leaderworkerset_controller.go: SSAWithStatefulset
    {"kind": "LeaderWorkerSet.leaderworkerset.x-k8s.io", "runs": ["StatefulSet.apps"]},
    # volcano-sh/volcano pkg/controllers/job/state/factory.go: NewState; finished.go and aborted.go: Execute
    {
        "kind": "Job.batch.volcano.sh",
        **_ends_in_phase(
            "status.state.phase", "Completed", "Failed", "Terminated", at="status.state.lastTransitionTime"
        ),
    },
    # argoproj/argo-workflows workflow/controller/operator.go: markWorkflowPhase, executeResource
    {
        "kind": "Workflow.argoproj.io",
        **_ends_in_phase("status.phase", "Succeeded", "Failed", "Error", at="status.finishedAt"),
        "launcher": True,
    },
    # argoproj/argo-workflows workflow/cron/operator.go: run
    {"kind": "CronWorkflow.argoproj.io", "runs": ["Workflow.argoproj.io"], "launcher": True},
    # kubeflow/spark-operator pkg/util/sparkapplication.go: IsTerminated, ShouldRetry
    {
        "kind": "SparkApplication.sparkoperator.k8s.io",
        **_ends_in_phase("status.applicationState.state", "COMPLETED", "FAILED", at="status.terminationTime"),
    },
    # kubeflow/spark-operator internal/controller/scheduledsparkapplication/controller.go: createSparkApplication
    {
        "kind": "ScheduledSparkApplication.sparkoperator.k8s.io",
        "runs": ["SparkApplication.sparkoperator.k8s.io"],
        "launcher": True,
    },
    # kubernetes/kubernetes pkg/controller/cronjob/utils.go: getJobFromTemplate
    {"kind": "CronJob.batch", "runs": ["Job.batch"], "launcher": True},
    # kubernetes/kubernetes pkg/controller/deployment/sync.go: getNewReplicaSet
    {"kind": "Deployment.apps", "runs": ["ReplicaSet.apps"]},
    # kubernetes/kubernetes pkg/controller/replicaset/replica_set.go: manageReplicas
    {"kind": "ReplicaSet.apps"},
    # kubernetes/kubernetes pkg/controller/statefulset/stateful_set_control.go: processReplica
    {"kind": "StatefulSet.apps"},
    # kubernetes/kubernetes pkg/controller/daemon/daemon_controller.go: podsShouldBeOnNode
    {"kind": "DaemonSet.apps"},
    # kubernetes/kubernetes pkg/controller/replication/replication_controller.go: NewReplicationManager
    {"kind": "ReplicationController"},
)
