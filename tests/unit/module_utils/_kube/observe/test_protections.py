import pytest

from support.custom_kinds import create, set_status
from support.kube_cases import GANG, leaks
from support.rule_table import cases, goes, kept
from support.scene import EXPIRES, KEEP, OWNER, in_seconds, owner_mark
from support.workload_states import SHUTS_DOWN, ray


def test_a_borrowed_ray_cluster_is_never_touched(scene):
    jobs, clusters = {}, {}
    for name in ("own", "lent", "shared"):
        borrows = {"clusterSelector": {"ray.io/cluster": name}} if name == "shared" else {}
        jobs[name] = create(scene, "RayJob", f"{name}-job", {**SHUTS_DOWN, **borrows})
        clusters[name] = create(scene, "RayCluster", name, owners=[] if borrows else [jobs[name]])
        scene.pod(f"{name}-head", gpus=1, owners=[clusters[name]])
    create(scene, "RayJob", "borrower", {"clusterSelector": {"ray.io/cluster": "lent"}})
    for job in jobs.values():
        set_status(scene, job, ray("Complete")())

    assert scene.sweep().outcomes == {"own": ("owner_finished", "done"), "lent": ("owner_finished", "kept")}
    assert scene.untouched(clusters["lent"], clusters["shared"])


def test_a_gangs_ray_cluster_stays_if_its_finished_leader_had_only_borrowed_it(scene):
    leader = create(
        scene, "RayJob", "run-orch", {"clusterSelector": {"ray.io/cluster": "shared"}}, labels={GANG: "run"}
    )
    create(scene, "RayCluster", "shared", labels={GANG: "run"})
    set_status(scene, leader, ray("Complete")())

    assert scene.sweep(gangs=True).outcomes == {"shared": ("leader_ended", "kept")}


def test_keep_marks_count_on_the_object_its_owners_its_pods_and_its_namespace(scene):
    values = {
        "true": "true",
        "until": in_seconds(3600),
        "unreadable": "please",
        "lapsed": in_seconds(-5),
        "false": "false",
    }
    for name, value in values.items():
        scene.pod(name, annotations={**scene.gone_owner(), KEEP: value})
    grandparent = scene.job("grandparent", annotations={KEEP: "true"})
    parent = scene.pod("parent", owners=[grandparent])
    scene.pod("of-kept-owner", annotations=owner_mark(parent))
    scene.pod(
        "kept-pod", owners=[scene.job("above-kept-pod", annotations=scene.gone_owner())], annotations={KEEP: "true"}
    )
    scene.finish(parent)
    scene.finish(grandparent)
    kept_namespace = scene.neighbour(annotations={KEEP: "true"})
    leaks(kept_namespace, 1)

    result = scene.sweep(namespaces=[scene.namespace, kept_namespace.namespace])

    assert {name: outcome for name, (_, outcome) in result.outcomes.items()} == {
        **dict.fromkeys(["true", "until", "unreadable", "of-kept-owner", "above-kept-pod", "leak-0"], "kept"),
        **dict.fromkeys(["lapsed", "false"], "done"),
    }
    assert result["converged"]
    assert "'please', which is neither true nor" in str(result["warnings"])


def test_a_namespace_that_cannot_be_read_might_be_kept(scene):
    pods = [*leaks(scene, 1), scene.pod("expired", annotations={EXPIRES: "2020-01-01T00:00:00Z"})]
    scene.server.inject(path=f"/namespaces/{scene.namespace}$", status=403)

    result = scene.sweep()

    assert (result.failed, result["summary"]["blocked"]) == (True, 2)
    assert scene.untouched(*pods)


@pytest.mark.parametrize("dependent", ["kept podless job", "live marked owner", "unresolvable mark", "late and kept"])
def test_a_leak_stays_if_something_protected_would_be_collected_with_it(scene, dependent):
    (leak,) = leaks(scene, 1)
    marks = {"live marked owner": owner_mark(scene.pod("alive")), "unresolvable mark": {OWNER: "pod:elsewhere"}}

    def plant(_=None):
        if dependent == "kept podless job":
            scene.job("dependent", owners=[leak], annotations={KEEP: "true"})
        else:
            scene.pod("dependent", owners=[leak], annotations=marks.get(dependent, {KEEP: "true"}))

    if dependent == "late and kept":
        scene.server.inject(path=r"/pods\?", after=1, times=1, before=plant)
    else:
        plant()

    assert scene.sweep().finding("leak-0")["outcome"] == "kept"
    assert scene.untouched(leak)


def test_dependents_that_cannot_be_read_block_a_deletion(scene):
    (leak,) = leaks(scene, 1)
    scene.server.inject(path="/statefulsets", status=404)

    assert scene.sweep().outcomes == {"leak-0": ("owner_gone", "blocked")}
    assert scene.untouched(leak)


def test_keep_also_counts_as_a_label(scene):
    scene.pod("labelled", annotations=scene.gone_owner(), labels={KEEP: "true"})

    assert scene.sweep().outcomes == {"labelled": ("owner_gone", "kept")}


KEPT = {KEEP: "true"}


def leak_above(dependent):
    def plant(s):
        dependent(s, leak := s.pod("it", annotations=s.gone_owner()))
        return leak

    return plant


def template(marks, *, finished=False):
    def dependent(s, leak):
        job = s.api.patch(s.job("job", owners=[leak]), {"spec": {"template": {"metadata": {"annotations": marks(s)}}}})
        return s.finish(job) if finished else job

    return leak_above(dependent)


def kept_volume(s, leak):
    create(s, ("v1", "PersistentVolumeClaim", "", {}), "data", owners=[leak], annotations=KEPT)


def kept_pod_under_a_configmap(s, leak):
    s.finish(s.pod("deep", owners=[create(s, ("v1", "ConfigMap", "", {}), "between", owners=[leak])], annotations=KEPT))


@cases(
    {
        "nothing protects its Job": goes(template(lambda s: {}), needs=["/jobs", "/persistentvolumeclaims"]),
        "a keep mark on a template": kept(template(lambda s: KEPT), says="on a template of Job team/job"),
        "a keep mark on the template of a finished Job": goes(template(lambda s: KEPT, finished=True)),
        "a live owner on a template": kept(template(lambda s: owner_mark(s.pod("alive"))), says="may be alive"),
        "a keep mark on a volume": kept(leak_above(kept_volume), says="PersistentVolumeClaim team/data"),
        "a keep mark below a kind that is not listed": kept(
            leak_above(kept_pod_under_a_configmap), says="Pod team/deep"
        ),
    }
)
def test_what_would_be_deleted_with_a_leak_can_protect_it(scene, case):
    case.check(scene, "owner_gone")


def test_no_right_to_list_a_kind_of_dependents_blocks_nothing(scene):
    leaks(scene, 1)
    scene.server.inject(path="/statefulsets", status=403)

    assert scene.sweep().outcomes == {"leak-0": ("owner_gone", "done")}


@pytest.mark.parametrize("name", [["own"], {"name": "own"}])
def test_a_borrower_that_names_no_text_stops_no_sweep(scene, name):
    job = create(scene, "RayJob", "own-job", SHUTS_DOWN)
    scene.pod("head", gpus=1, owners=[create(scene, "RayCluster", "own", owners=[job])])
    create(scene, "RayJob", "odd", {"clusterSelector": {"ray.io/cluster": name}})
    set_status(scene, job, ray("Complete")())

    assert scene.sweep().outcomes == {"own": ("owner_finished", "done")}
