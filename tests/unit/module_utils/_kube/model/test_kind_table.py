import pytest

from support import custom_kinds
from support.custom_kinds import create, set_status
from support.kind_checks import check_can_suspend, check_policies_that_keep_workers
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
    check_policies_that_keep_workers(scene)


def test_can_suspend_holds_only_where_the_controller_would_obey(scene):
    check_can_suspend(scene)
