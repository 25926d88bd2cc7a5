from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.resources import pod_key

from lab import objects
from support.custom_kinds import create
from support.kube_cases import deleted
from support.scene import owner_mark
from support.stopped_clock import START


def test_a_cycle_of_owners_is_alive(scene):
    first = scene.pod("first")
    second = scene.pod("second", owners=[first])
    scene.api.patch(first, {"metadata": {"ownerReferences": [objects.owner_reference(second)]}})

    assert scene.sweep()["findings"] == []


def judged(scene, pod):
    """The lineage that a sweep sees, and the pod in it."""
    snapshot = scene.snapshot()
    return snapshot.lineage, snapshot.store.get(pod_key(scene.namespace, pod["metadata"]["name"]))


def chain_below(scene, owner, length):
    for number in range(length):
        owner = scene.pod(f"link-{number}", owners=[owner])
    return owner


def test_the_top_is_the_highest_running_ancestor_under_the_finished_owner(scene):
    lineage, lowest = judged(scene, chain_below(scene, scene.finish(scene.job("job")), 3))

    (branch,) = lineage.abandoned(lowest)

    assert branch.top.key.name == "link-0"
    assert [each.key.name for each in lineage.descendants(branch.top)] == ["link-1", "link-2"]
    assert [key.name for key in lineage.ancestor_keys([lowest])] == ["link-1", "link-0", "job"]
    assert lineage.ending_of_owners(branch.top) and not lineage.ending_of_owners(lowest)


def test_several_owners_have_ended_when_the_last_of_them_has(scene, clock):
    first, last = scene.job("first"), scene.job("last")
    pod = scene.pod("it", owners=[first, last, deleted(scene, scene.job("gone"))])
    for job in (first, last):
        clock.advance(60)
        scene.finish(job)
    lineage, pod = judged(scene, pod)

    ending = lineage.ending_of_owners(pod)

    assert (ending.since, ending.absent) == (START + 120, True)


def test_a_failed_attempt_has_ended_only_since_its_job_gave_up(scene, clock):
    job = scene.job("job")
    pod = scene.pod("it", owners=[scene.finish(scene.pod("attempt", owners=[job]), "Failed")])
    clock.advance(60)
    scene.finish(job, "Failed")
    lineage, pod = judged(scene, pod)

    assert lineage.ending_of_owners(pod).since == START + 60


def test_a_finished_job_of_a_cronjob_has_ended(scene):
    cronjob = create(scene, ("batch/v1", "CronJob", "cronjobs", {}), "nightly")
    lineage, pod = judged(scene, scene.pod("it", owners=[scene.finish(scene.job("job", owners=[cronjob]))]))

    assert lineage.ending_of_owners(pod).evidence == "Job team/job has been Complete for 0s"


def test_an_owner_that_cannot_be_read_has_not_ended(scene):
    pod = scene.pod("it", owners=[deleted(scene, scene.job("job"))])
    scene.server.inject(path="/jobs", status=403)
    lineage, pod = judged(scene, pod)

    assert lineage.abandoned(pod) == ()


def test_a_chain_that_is_too_long_counts_as_alive(scene):
    lineage, lowest = judged(scene, chain_below(scene, scene.finish(scene.job("job")), 60))

    assert lineage.abandoned(lowest) == ()
    assert "longer than 50" in lineage.unresolvable(lowest)


def test_a_marked_owner_that_runs_is_alive_even_if_it_is_a_leak_itself(scene):
    owner = scene.pod("owner", owners=[scene.finish(scene.job("job"))])
    lineage, pod = judged(scene, scene.pod("it", annotations=owner_mark(owner)))

    assert lineage.abandoned(pod) == ()
