import jmespath
import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.kind_table import BUILT_IN_KINDS

from lab import objects
from support import custom_kinds
from support.custom_kinds import create, set_status
from support.scene import in_seconds
from support.workload_states import (
    CLEANS,
    EVICTED,
    KUBEFLOW,
    SHUTS_DOWN,
    STATES,
    check_states,
    completed,
    owner_with_worker,
    ray,
    with_conditions,
)


def test_an_mpijob_needs_no_completion_time_but_goes_on_after_an_eviction(scene):
    alive = [*KUBEFLOW[2], EVICTED, completed(EVICTED)]
    check_states(scene, custom_kinds.MPI_V1, {"cleanPodPolicy": "All"}, KUBEFLOW[1], alive)


def test_the_ttl_of_an_mpijob_ends_the_keeping_of_its_workers(scene):
    spec = {"runPolicy": {"ttlSecondsAfterFinished": 0}}
    check_states(scene, custom_kinds.MPI_V1, spec, [completed(with_conditions("Failed"))], [])


def test_the_deletion_policy_of_a_rayjob_wins_over_its_shutdown(scene):
    kept = {
        "workers": {**SHUTS_DOWN, "deletionPolicy": "DeleteWorkers"},
        "none": {**SHUTS_DOWN, "deletionPolicy": "DeleteNone"},
        "pending": {"deletionPolicy": "DeleteCluster", "ttlSecondsAfterFinished": 3600},
    }
    leaks = {"cluster": {"deletionPolicy": "DeleteCluster"}, "self": {"deletionPolicy": "DeleteSelf"}}
    heads = {
        name: owner_with_worker(scene, "RayJob", name, spec, ray("Complete"))
        for name, spec in {**kept, **leaks}.items()
    }

    assert scene.sweep().outcomes == {
        **dict.fromkeys(kept, ("kept_by_policy", "reported")),
        **dict.fromkeys(leaks, ("owner_finished", "done")),
    }
    assert scene.untouched(*(heads[name] for name in kept))


@pytest.mark.parametrize("kind", STATES)
def test_workers_go_in_each_ended_state_and_stay_in_each_look_alike(scene, kind):
    check_states(scene, kind, *STATES[kind])


def test_an_mpijob_that_outlived_an_eviction_has_ended_at_its_completion_time(scene):
    eviction = {**EVICTED()["conditions"][-1], "lastTransitionTime": in_seconds(-86400)}
    job = create(scene, "MPIJob", "job", CLEANS)
    replacement = scene.pod("replacement", gpus=1, owners=[job])
    end = in_seconds(0)
    set_status(scene, job, {"conditions": [eviction], "completionTime": end})

    assert scene.sweep().finding("replacement")["since"] == end
    assert scene.gone(replacement)


def test_workers_that_the_owners_policy_keeps_are_suspects_and_a_ttl_is_respected(scene):
    def rule(policy, ttl=0):
        return {
            "deletionStrategy": {
                "deletionRules": [{"policy": policy, "condition": {"jobStatus": "SUCCEEDED", "ttlSeconds": ttl}}]
            }
        }

    failed, complete = with_conditions("Failed"), ray("Complete")
    on_end = {"onSuccess": {"policy": "DeleteNone"}, "onFailure": {"policy": "DeleteCluster"}}
    keeps_head = {"onSuccess": {"policy": "DeleteWorkers"}, "onFailure": {"policy": "DeleteWorkers"}}
    kept = {
        "default": ("PyTorchJob", {}, failed),
        "none": ("MPIJob", {"runPolicy": {"cleanPodPolicy": "None"}}, completed(failed)),
        "launchers-ttl": ("MPIJob", {"runPolicy": {"ttlSecondsAfterFinished": 0}}, completed(failed)),
        "ray-stopped": ("RayJob", {"deletionStrategy": on_end}, ray("Complete", "STOPPED")),
        "ray-other-rule": ("RayJob", rule("DeleteCluster"), ray("Failed", "FAILED")),
        "ray-keeps-head": ("RayJob", {**SHUTS_DOWN, "deletionStrategy": keeps_head}, complete),
        "ray-default": ("RayJob", {}, complete),
        "ray-on-success": ("RayJob", {"deletionStrategy": on_end}, complete),
        "ray-rule": ("RayJob", rule("DeleteWorkers"), complete),
    }
    pending = {
        "ttl": ("TFJob", {"runPolicy": {"ttlSecondsAfterFinished": 3600}}, failed),
        "ray-ttl": ("RayJob", {**SHUTS_DOWN, "ttlSecondsAfterFinished": 3600}, complete),
        "ray-rule-ttl": ("RayJob", rule("DeleteCluster", 3600), complete),
    }
    leaks = {
        "ttl-over": ("TFJob", {"runPolicy": {"ttlSecondsAfterFinished": 0}}, failed),
        "ray-on-failure": ("RayJob", {"deletionStrategy": on_end}, ray("Failed", "FAILED")),
        "ray-rule-over": ("RayJob", rule("DeleteSelf"), complete),
    }
    for name, (kind, spec, status) in {**kept, **pending, **leaks}.items():
        owner_with_worker(scene, kind, name, spec, status)
    reported = ("kept_by_policy", "reported")

    assert scene.sweep().outcomes == {
        **dict.fromkeys([*kept, *pending], reported),
        **dict.fromkeys(leaks, ("owner_finished", "done")),
    }
    assert scene.sweep(reap=["kept_by_policy"]).outcomes == {
        **dict.fromkeys(pending, reported),
        **dict.fromkeys(kept, ("kept_by_policy", "done")),
    }


def test_can_suspend_holds_only_where_the_controller_would_obey(scene):
    def can_suspend(obj):
        name = f"{obj['kind']}.{obj['apiVersion'].split('/')[0]}"
        return jmespath.search(next(row["can_suspend"] for row in BUILT_IN_KINDS if row["kind"] == name), obj)

    def managed(kind, name, manager):
        if kind == "Job":
            job = objects.job(scene.namespace, name)
            return scene.api.create({**job, "spec": {**job["spec"], "managedBy": manager}})
        spec = {"managedBy": manager, **(SHUTS_DOWN if kind == "RayJob" else {})}
        return create(scene, kind, name, {"runPolicy": spec} if kind in ("PyTorchJob", "TFJob", "MPIJob") else spec)

    own_controllers = {
        "Job": "kubernetes.io/job-controller",
        "JobSet": "jobset.sigs.k8s.io/jobset-controller",
        "PyTorchJob": "kubeflow.org/training-operator",
        "TFJob": "kubeflow.org/training-operator",
        "MPIJob": "kubeflow.org/mpi-operator",
        "TrainJob": "trainer.kubeflow.org/trainjob-controller",
        "RayJob": "ray.io/kuberay-operator",
        "RayCluster": "ray.io/kuberay-operator",
    }
    for kind, controller in own_controllers.items():
        assert can_suspend(managed(kind, "own", controller)) is True, kind
        assert can_suspend(managed(kind, "remote", "kueue.x-k8s.io/multikueue")) is False, kind

    ray_jobs = {
        "running": (SHUTS_DOWN, "Running"),
        "waiting": (SHUTS_DOWN, "Waiting"),
        "invalid": (SHUTS_DOWN, "ValidationFailed"),
        "keeps-cluster": ({}, "Running"),
        "borrower": ({**SHUTS_DOWN, "clusterSelector": {"ray.io/cluster": "shared"}}, "Running"),
    }
    stored = {
        name: set_status(scene, create(scene, "RayJob", name, spec), {"jobDeploymentStatus": state})
        for name, (spec, state) in ray_jobs.items()
    }
    assert [name for name, job in stored.items() if can_suspend(job)] == ["running"]
