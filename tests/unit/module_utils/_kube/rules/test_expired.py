from support.kube_cases import FUTURE, PAST
from support.rule_table import cases, goes, kept, reported, stays
from support.scene import EXPIRES, KEEP, in_seconds


def test_expired_work_goes_at_the_level_that_does_not_respawn(scene):
    leak = scene.pod("past", gpus=1, annotations={EXPIRES: "2020-01-01T02:00:00+02:00"})
    job = scene.job("job", annotations={EXPIRES: PAST})
    templated = scene.workload("ReplicaSet", "templated", pod_annotations={EXPIRES: PAST})
    extended = scene.job("extended", annotations={EXPIRES: PAST})
    service = scene.workload("ReplicaSet", "service")
    scene.pod("of-job", owners=[job])
    scene.pod("of-templated", owners=[templated], annotations={EXPIRES: PAST})
    scene.pod("of-extended", owners=[extended], annotations={EXPIRES: FUTURE})
    scene.pod("of-service", owners=[service], annotations={EXPIRES: PAST})
    future = scene.pod("future", annotations={EXPIRES: FUTURE})

    assert scene.sweep(check=True).outcomes == {
        **dict.fromkeys(["past", "job", "templated"], ("expired", "planned")),
        "of-service": ("expired", "reported"),
    }
    for workload in (job, templated):
        scene.annotate(workload, {KEEP: "true"})
    assert scene.sweep().finding("past")["outcome"] == "done"
    assert scene.gone(leak)
    assert scene.untouched(future, extended, service)


def expired_job(s, pod_marks=None):
    job = s.job("it", annotations={EXPIRES: PAST})
    s.pod("worker", owners=[job], annotations=pod_marks)
    return job


@cases(
    {
        "a pod": goes(lambda s: s.pod("it", annotations={EXPIRES: PAST}), needs=["/pods", "/namespaces/team$"]),
        "a Job, with its pod": goes(expired_job, needs=["/jobs"]),
        "it expires now": goes(lambda s: s.pod("it", annotations={EXPIRES: in_seconds(0)})),
        "it expires in a second": stays(lambda s: s.pod("it", annotations={EXPIRES: in_seconds(1)})),
        "one of its pods expires later": stays(lambda s: expired_job(s, {EXPIRES: FUTURE})),
        "its controller would replace it": reported(
            lambda s: s.pod("it", owners=[s.job("job")], annotations={EXPIRES: PAST})
        ),
    }
)
def test_expired(scene, case):
    case.check(scene, "expired")


def test_what_was_made_after_its_expiry_is_as_old_as_itself(scene, clock):
    scene.pod("it", annotations={EXPIRES: PAST})

    assert scene.sweep(min_age="5m").outcomes == {"it": ("expired", "too_young")}
    clock.advance(300)
    assert scene.sweep(min_age="5m").outcomes == {"it": ("expired", "done")}


def deployment(s, old_revision, **options):
    it = s.workload("Deployment", "it", **options)
    revision = s.workload("ReplicaSet", "it-1", owners=[it], annotations=old_revision)
    s.pod("it-1-0", owners=[revision])
    return it


ROLLED_BACK = {"deployment.kubernetes.io/revision-history": "1"}


@cases(
    {
        "never rolled back": goes(lambda s: deployment(s, {EXPIRES: PAST}, annotations={EXPIRES: PAST})),
        "rolled back to a revision without the mark": goes(
            lambda s: deployment(s, ROLLED_BACK, annotations={EXPIRES: PAST}), needs=["/replicasets"]
        ),
        "rolled back to a revision with the mark": reported(
            lambda s: deployment(s, {EXPIRES: PAST, **ROLLED_BACK}, annotations={EXPIRES: PAST}), says="rolled back"
        ),
    }
)
def test_a_mark_that_a_rollback_may_have_brought_back_proves_nothing(scene, case):
    case.check(scene, "expired")


def changed(s, kind, template_marks, **options):
    it = s.workload(kind, "it", pod_annotations={EXPIRES: PAST}, **options)
    for generation, value in enumerate(template_marks, 2):
        template = {"metadata": {"annotations": {EXPIRES: value}}}
        s.api.patch(it, {"metadata": {"generation": generation}, "spec": {"template": template}})
    s.pod("it-0", owners=[it], annotations={EXPIRES: PAST})
    return s.api.get(it)


@cases(
    {
        "never changed": goes(lambda s: changed(s, "StatefulSet", [])),
        "a StatefulSet": reported(lambda s: changed(s, "StatefulSet", [None, PAST]), says="a rollback"),
        "a DaemonSet": reported(lambda s: changed(s, "DaemonSet", [None, PAST]), says="a rollback"),
        "marked itself": goes(lambda s: changed(s, "StatefulSet", [None, PAST], annotations={EXPIRES: PAST})),
    }
)
def test_a_mark_on_a_template_that_may_have_been_rolled_back_proves_nothing(scene, case):
    case.check(scene, "expired")


def expired_by_a_template_with(s, name):
    it = s.workload("StatefulSet", "it", pod_annotations={EXPIRES: PAST, name: "true"})
    s.pod("it-0", owners=[it])
    return it


def expired_with(name, value, place="annotations"):
    marks = {"annotations": {EXPIRES: PAST}, "labels": {}}
    marks[place][name] = value
    return lambda s: s.pod("it", **marks)


@cases(
    {
        "a capital": kept(expired_with("noleak.cluster/Keep", "true"), says=f"rename it to {KEEP}"),
        "a short prefix, as a label": kept(expired_with("noleak/keep", "true", "labels")),
        "swapped letters": kept(expired_with("noleak.clutser/keep", "true")),
        "a missing letter": kept(expired_with("noleak.cluster/kep", "true")),
        "a doubled letter": kept(expired_with("noleak.cluster/keeep", "true")),
        "a hyphen": kept(expired_with("no-leak.cluster/keep", "true")),
        "a wrong letter": kept(expired_with("noleak.cluster/kerp", "true")),
        "as a variable": kept(expired_with("NOLEAK_KEEP", "true")),
        "on a template": kept(lambda s: expired_by_a_template_with(s, "noleak_keep"), says="on a template of"),
        "keep-until": kept(expired_with("noleak.cluster/keep-until", FUTURE)),
        "keep-until that has run out": goes(expired_with("noleak.cluster/keep-until", PAST)),
        "another tool's mark": goes(expired_with("example.com/keep", "true")),
    }
)
def test_a_misspelt_keep_mark_keeps(scene, case):
    case.check(scene, "expired")
