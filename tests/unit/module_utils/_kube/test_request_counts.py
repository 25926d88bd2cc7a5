"""What a real run over many namespaces reads, and that sharing one list between them hides nothing."""

import pytest

from support import spread_leaks
from support.kube_cases import GANG, LEADER

ALL_JOBS = r"^/apis/batch/v1/jobs\?"


def namespaces(scene, count):
    return [scene.neighbour(f"team-{number}") for number in range(count)]


def sweep(scene, **options):
    scene.server.requests.clear()
    return scene.sweep(**{"namespaces": None, "gangs": True, "max_owners": 1000, "max_fleet_percent": 100, **options})


def reads(scene):
    return [request.path for request in scene.server.requests if request.method == "GET"]


def gangs(scene):
    scenes = namespaces(scene, 12)
    return scenes, [spread_leaks.gang_of_bare_pods(each)[0] for each in scenes]


def at_the_second_look(scene, change):
    """`change` happens once the metadata has been listed again, as the gangs' pods are about to be."""
    scene.server.inject(path=r"pods\?labelSelector", times=1, before=lambda request: change())


@pytest.mark.parametrize("oversight", [False, True], ids=["plain", "with history and notices"])
def test_a_run_reads_at_most_three_times_for_each_namespace_with_a_finding(scene, clock, tmp_path, oversight):
    count = 50
    planted = [spread_leaks.plant(each, number) for number, each in enumerate(namespaces(scene, count))]
    options = {"history_dir": str(tmp_path / "history"), "notice": "1h"} if oversight else {}

    for _run in range(1 + oversight):
        result = sweep(scene, **options)
        assert not result.failed, result["msg"]
        assert len(reads(scene)) <= 3 * count, "\n".join(reads(scene))
        clock.advance(3700)

    assert all(scene.gone(*leaks) and scene.untouched(live) for leaks, live in planted)


def test_a_few_namespaces_of_a_small_cluster_share_their_lists_of_workloads(scene):
    for each in namespaces(scene, 3):
        spread_leaks.gang_of_bare_pods(each)

    assert sweep(scene, check=True)["summary"]["planned"] == 3
    assert not [path for path in reads(scene) if "/namespaces/" in path and "/deployments" in path]


def test_a_new_leader_in_a_shared_list_saves_its_own_gang_and_no_other(scene):
    scenes, workers = gangs(scene)
    at_the_second_look(scene, lambda: scenes[3].pod("new-leader", labels={GANG: "run", **LEADER}))

    sweep(scene)

    assert scene.untouched(workers.pop(3)) and scene.gone(*workers)
    assert not [path for path in reads(scene) if "/namespaces/" in path and "?" in path]


@pytest.mark.parametrize("status", [403, 404])
def test_if_the_shared_list_fails_only_a_namespace_that_cannot_be_read_is_left_alone(scene, status):
    _scenes, workers = gangs(scene)
    at_the_second_look(scene, lambda: scene.server.inject(path=f"{ALL_JOBS}|/team-3/jobs", status=status))

    result = sweep(scene)

    assert result.failed
    assert scene.untouched(workers.pop(3)) and scene.gone(*workers)


def test_a_run_that_names_its_namespaces_lists_nothing_outside_them(scene, tmp_path):
    scenes, workers = gangs(scene)

    sweep(scene, namespaces=[each.namespace for each in scenes], history_dir=str(tmp_path / "history"))

    assert scene.gone(*workers)
    assert not [path for path in reads(scene) if "limit=" in path and "/namespaces/" not in path]


def test_the_pods_of_a_large_cluster_are_not_all_fetched_again_for_a_few_namespaces(scene):
    _scenes, workers = gangs(scene)
    for number in range(501):
        scene.pod(f"bystander-{number}")

    sweep(scene)

    assert scene.gone(*workers)
    assert sum("/namespaces/" in path and "pods?labelSelector" in path for path in reads(scene)) == len(workers)
