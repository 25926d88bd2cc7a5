"""MPIJob v1, and the RayJob of KubeRay 1.3 and 1.4. Neither can be installed beside the newer one."""

from functools import partial

import pytest

from lab.kube import KubeLab
from support import custom_kinds
from support.scene import Scene
from support.workload_states import (
    EVICTED,
    KUBEFLOW,
    SHUTS_DOWN,
    check_states,
    completed,
    owner_with_worker,
    ray,
    with_conditions,
)


@pytest.fixture(scope="module")
def older_lab():
    prepare = partial(custom_kinds.install, kinds=[custom_kinds.MPI_V1, custom_kinds.KINDS["RayJob"]])
    with KubeLab(kubelets="none", controllers=False, prepare=prepare) as lab:
        yield lab


@pytest.fixture
def scene(older_lab):
    return Scene(older_lab)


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
