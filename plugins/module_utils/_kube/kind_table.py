"""The workload kinds that are known without configuration, in the form that `workload_kinds` takes."""

from __future__ import annotations

from typing import Any


def _one_of(field: str, *values: str) -> str:
    return "(" + " || ".join(f"{field} == '{value}'" for value in values) + ")"


def _ends_on_conditions(
    *final: str, unless_followed_by: tuple[str, ...] = ("Restarting", "Suspended")
) -> dict[str, str]:
    last = f"(status.conditions[?status == 'True' && {_one_of('type', *final, *unless_followed_by)}] | [-1])"
    return {
        "ended": _one_of(f"{last}.type", *final),
        "state": f"{last}.type",
        "ended_at": f"{last}.lastTransitionTime || {last}.lastUpdateTime || status.completionTime",
    }


def _ends_in_phase(field: str, *final: str, at: str) -> dict[str, str]:
    return {"ended": _one_of(field, *final), "state": field, "ended_at": at}


_SUSPENDS = {"suspend": {"spec": {"suspend": True}}}

# MPIJob v1 also has the policy directly in its spec.
_KEEPS_PODS = "(spec.runPolicy.cleanPodPolicy || spec.cleanPodPolicy || 'None') == 'None'"
_KUBEFLOW = {
    **_ends_on_conditions("Succeeded", "Failed"),
    "keeps_workers": _KEEPS_PODS,
    "keeps_workers_for": f"{_KEEPS_PODS} && spec.runPolicy.ttlSecondsAfterFinished",
    "suspend": {"spec": {"runPolicy": {"suspend": True}}},
}

_ENDS_CLUSTER = ("DeleteCluster", "DeleteSelf")
_RAY_RULES = "spec.deletionStrategy.deletionRules"


def _ray_rule_ends_cluster(field: str, value: str) -> str:
    rules = f"{_RAY_RULES}[?condition.{field} == '{value}' && {_one_of('policy', *_ENDS_CLUSTER)}]"
    return f"(status.{field} == '{value}' && {rules})"


_RAY_ENDS_CLUSTER = " || ".join(
    (
        "(spec.shutdownAfterJobFinishes && !(spec.deletionStrategy))",
        f"(status.jobStatus == 'SUCCEEDED' && {_one_of('spec.deletionStrategy.onSuccess.policy', *_ENDS_CLUSTER)})",
        f"(status.jobStatus == 'FAILED' && {_one_of('spec.deletionStrategy.onFailure.policy', *_ENDS_CLUSTER)})",
        _ray_rule_ends_cluster("jobStatus", "SUCCEEDED"),
        _ray_rule_ends_cluster("jobStatus", "FAILED"),
        _ray_rule_ends_cluster("jobDeploymentStatus", "Failed"),
    )
)
_RAY_LONGEST_TTL = f"max([`0`, spec.ttlSecondsAfterFinished, {_RAY_RULES}[].condition.ttlSeconds][])"

BUILT_IN_KINDS: tuple[dict[str, Any], ...] = (
    {"kind": "Job.batch", **_ends_on_conditions("Complete", "Failed", unless_followed_by=()), **_SUSPENDS},
    {
        "kind": "JobSet.jobset.x-k8s.io",
        **_ends_on_conditions("Completed", "Failed"),
        "runs": ["Job.batch"],
        **_SUSPENDS,
    },
    {"kind": "PyTorchJob.kubeflow.org", **_KUBEFLOW},
    {"kind": "TFJob.kubeflow.org", **_KUBEFLOW},
    {"kind": "MPIJob.kubeflow.org", **_KUBEFLOW, "runs": ["Job.batch"]},
    {
        "kind": "TrainJob.trainer.kubeflow.org",
        **_ends_on_conditions("Complete", "Failed"),
        "runs": ["JobSet.jobset.x-k8s.io"],
        **_SUSPENDS,
    },
    {
        "kind": "RayJob.ray.io",
        **_ends_in_phase("status.jobDeploymentStatus", "Complete", "Failed", at="status.endTime"),
        "keeps_workers": f"!({_RAY_ENDS_CLUSTER})",
        "keeps_workers_for": f"({_RAY_ENDS_CLUSTER}) && {_RAY_LONGEST_TTL} || `null`",
        "borrows": {"kind": "RayCluster.ray.io", "name": 'spec.clusterSelector."ray.io/cluster"'},
        "runs": ["RayCluster.ray.io", "Job.batch"],
        **_SUSPENDS,
        "can_suspend": "spec.shutdownAfterJobFinishes == `true` && !(spec.clusterSelector)",
    },
    {"kind": "RayCluster.ray.io", **_SUSPENDS},
    {"kind": "LeaderWorkerSet.leaderworkerset.x-k8s.io", "runs": ["StatefulSet.apps"]},
    {
        "kind": "Job.batch.volcano.sh",
        **_ends_in_phase(
            "status.state.phase", "Completed", "Failed", "Terminated", at="status.state.lastTransitionTime"
        ),
    },
    {
        "kind": "Workflow.argoproj.io",
        **_ends_in_phase("status.phase", "Succeeded", "Failed", "Error", at="status.finishedAt"),
        "launcher": True,
    },
    {"kind": "CronWorkflow.argoproj.io", "runs": ["Workflow.argoproj.io"], "launcher": True},
    {
        "kind": "SparkApplication.sparkoperator.k8s.io",
        **_ends_in_phase("status.applicationState.state", "COMPLETED", "FAILED", at="status.terminationTime"),
    },
    {
        "kind": "ScheduledSparkApplication.sparkoperator.k8s.io",
        "runs": ["SparkApplication.sparkoperator.k8s.io"],
        "launcher": True,
    },
    {"kind": "CronJob.batch", "runs": ["Job.batch"], "launcher": True},
    {"kind": "Deployment.apps", "runs": ["ReplicaSet.apps"]},
    {"kind": "ReplicaSet.apps"},
    {"kind": "StatefulSet.apps"},
    {"kind": "DaemonSet.apps"},
    {"kind": "ReplicationController"},
)
