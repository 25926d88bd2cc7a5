"""A delete that was cut off between the server's two writes leaves a pod that only another delete removes."""

from support.rule_table import cases, goes, stays
from support.scene import EXPIRES, in_seconds


def half_deleted(scene, status=None, **options):
    pod = scene.pod("it", gpus=1, **options)
    return scene.api.delete_halfway(scene.api.set_status(pod, status or {}))


@cases(
    {
        "its owner has finished": goes(
            lambda s: half_deleted(s, owners=[s.finish(s.job("job"))]), needs=["/jobs"], rule="owner_finished"
        ),
        "its owner runs": stays(lambda s: half_deleted(s, owners=[s.job("job")]), rule="owner_finished"),
        "it has expired": goes(lambda s: half_deleted(s, annotations={EXPIRES: in_seconds(-60)}), rule="expired"),
        "a node has rejected it": goes(
            lambda s: half_deleted(s, {"phase": "Failed", "reason": "UnexpectedAdmissionError"}),
            rule="admission_failed",
        ),
        "its node is fenced": goes(
            lambda s: half_deleted(s, node="lost"),
            action="force_delete",
            fenced_nodes=["lost"],
            rule="stuck_terminating",
        ),
    }
)
def test_the_next_run_finishes_it(scene, case):
    options = dict(case.options)
    rule = options.pop("rule")
    case._replace(options=options).check(scene, rule)
