"""The states in which each workload kind has ended, and those that only look so."""

from support.custom_kinds import create, set_status
from support.scene import in_seconds

CLEANS = {"runPolicy": {"cleanPodPolicy": "Running"}}
SHUTS_DOWN = {"shutdownAfterJobFinishes": True}


def with_conditions(*types):
    def status():
        stamp = {"lastTransitionTime": in_seconds(0), "reason": "Test", "message": "set by a test"}
        return {"conditions": [{"type": t.lstrip("!"), "status": str(not t.startswith("!")), **stamp} for t in types]}

    return status


def ray(state, job="SUCCEEDED"):
    return lambda: {"jobDeploymentStatus": state, "jobStatus": job, "endTime": in_seconds(0)}


def volcano(phase):
    return lambda: {"state": {"phase": phase, "lastTransitionTime": in_seconds(0)}}


def argo(phase):
    return lambda: {"phase": phase, "finishedAt": in_seconds(0)}


def spark(state):
    return lambda: {"applicationState": {"state": state}, "terminationTime": in_seconds(0)}


KUBEFLOW = (
    CLEANS,
    [with_conditions("Created", "!Running", "Succeeded"), with_conditions("Restarting", "Failed")],
    [with_conditions(*t) for t in (["Running"], ["Restarting"], ["Suspended"], ["!Failed"], ["Failed", "Restarting"])],
)
# kind: (spec, the states in which it has ended, the look-alikes)
STATES = {
    "JobSet": (
        {},
        [*map(with_conditions, ["Completed", "Failed"])],
        [*map(with_conditions, ["Suspended", "!Failed"]), lambda: {"restarts": 2}],
    ),
    "PyTorchJob": KUBEFLOW,
    "TFJob": KUBEFLOW,
    "MPIJob": KUBEFLOW,
    "TrainJob": (
        {},
        [*map(with_conditions, ["Complete", "Failed"])],
        [*map(with_conditions, ["Suspended", "!Complete"])],
    ),
    "RayJob": (
        SHUTS_DOWN,
        [ray("Complete"), ray("Failed", "FAILED")],
        [ray("Retrying", "FAILED"), ray("Running"), ray("Suspended")],
    ),
    "VolcanoJob": (
        {},
        [*map(volcano, ["Completed", "Failed", "Terminated"])],
        [*map(volcano, ["Aborted", "Restarting", "Completing"])],
    ),
    "Workflow": ({}, [*map(argo, ["Succeeded", "Failed", "Error"])], [*map(argo, ["Running", "Unheard"])]),
    "SparkApplication": ({}, [*map(spark, ["COMPLETED", "FAILED"])], [*map(spark, ["FAILING", "PENDING_RERUN"])]),
    "RayCluster": ({}, [], [lambda: {"state": "failed"}]),
    "LeaderWorkerSet": ({}, [], [with_conditions("Failed")]),
}


def owner_with_worker(scene, kind, name, spec, status):
    owner = create(scene, kind, f"{name}-owner", spec)
    worker = scene.pod(name, gpus=1, owners=[owner])
    set_status(scene, owner, status())
    return worker
