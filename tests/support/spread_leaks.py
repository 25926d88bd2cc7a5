"""Leaks of several sorts, one sort to a namespace, each beside live work. They show what a namespace costs."""

from support.custom_kinds import KINDS, create
from support.kube_cases import GANG, LEADER

CUSTOM_KINDS = [KINDS[name] for name in ("VolcanoGroup", "Workload", "JobSet", "PyTorchJob", "RayJob", "RayCluster")]


def pod_of_a_finished_job(scene):
    job = scene.job("train")
    pod = scene.pod("train-0", gpus=1, owners=[job])
    scene.finish(job, "Failed")
    return [pod]


def pod_of_a_gone_owner(scene):
    return [scene.pod("worker", gpus=1, annotations=scene.gone_owner())]


def quota_of_a_finished_job(scene):
    job = scene.job("train")
    group = create(scene, "VolcanoGroup", "train", {"minResources": {"nvidia.com/gpu": "8"}}, owners=[job])
    scene.finish(job)
    return [group]


def gang_of_a_finished_leader(scene):
    job = scene.job("workers", labels={GANG: "run"})
    scene.finish(scene.pod("leader", labels={GANG: "run", **LEADER}))
    return [job]


def gang_of_bare_pods(scene):
    worker = scene.pod("worker", gpus=1, labels={GANG: "run"})
    scene.finish(scene.pod("leader", labels={GANG: "run", **LEADER}))
    return [worker]


SORTS = (
    pod_of_a_finished_job,
    pod_of_a_gone_owner,
    quota_of_a_finished_job,
    gang_of_a_finished_leader,
    gang_of_bare_pods,
)


def plant(scene, number):
    """The leaks in the namespace with this number, and its live pod."""
    live = scene.pod("live-0", gpus=1, owners=[scene.job("live")])
    return SORTS[number % len(SORTS)](scene), live
