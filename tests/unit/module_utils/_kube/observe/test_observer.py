import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.resources import Key
from ansible_collections.noleak.cluster.plugins.module_utils._kube.model.store import Gap, Search, Unreadable
from ansible_collections.noleak.cluster.plugins.module_utils._kube.rule import Need, Rule


def test_the_whole_cluster_is_swept_except_what_is_excluded(scene):
    scenes = [scene.neighbour(name) for name in [*(f"team-{n}" for n in range(10)), "infra-1"]]
    for each in scenes:
        for number in range(4):
            each.pod(f"worker-{number}", owners=[owner := each.job(f"job-{number}")])
            if number:
                each.finish(owner)
    system = scene.neighbour("kube-system").pod("system", annotations=scene.gone_owner())

    assert scene.sweep(namespaces=["kube-system"], check=True).outcomes == {"system": ("owner_gone", "planned")}
    assert scene.sweep(namespaces=None, check=True)["summary"]["planned"] == 33
    assert scene.sweep(namespaces=None, exclude_namespaces=["infra-*", "kube-system"])["summary"]["done"] == 30
    assert [len(each.pods()) for each in scenes] == [1] * 10 + [4]
    assert scene.untouched(system)


def reading(*reads, **options):
    return Rule(lambda cluster: (), needs=lambda cluster: [Need(read, **options) for read in reads])


JOBS, JOB = Search("batch", "Job", "team"), Key("batch", "Job", "team", "job")


def test_what_no_rule_needs_is_not_read_and_stays_unknown(scene):
    assert isinstance(scene.snapshot().store.get(JOB), Unreadable)
    assert scene.snapshot(reading(JOBS)).store.get(JOB) is Gap.ABSENT


def test_rules_are_asked_for_their_needs_until_nothing_is_new(scene):
    for number in range(5):
        scene.job(f"job-{number}", labels={"next": f"job-{number + 1}"})

    def needs(cluster):
        names = ["job-0", *(job.labels["next"] for job in cluster.objects(JOB[:2]))]
        return [Need(JOB._replace(name=name)) for name in names]

    assert len(scene.snapshot(Rule(lambda cluster: (), needs=needs)).objects(JOB[:2])) == 5


@pytest.mark.parametrize(("if_allowed", "status", "unknown"), [(False, 403, 1), (True, 403, 0), (True, 500, 1)])
def test_a_failed_read_is_reported_unless_it_is_optional_and_forbidden(scene, if_allowed, status, unknown):
    scene.server.inject(path="/jobs", status=status)

    assert len(scene.snapshot(reading(JOBS, if_allowed=if_allowed)).unknown) == unknown


def test_a_namespace_that_does_not_exist_is_an_error(scene):
    assert scene.sweep(namespaces=["taem"])["msg"].startswith("There is no namespace 'taem'")
