"""A delete that was cut off between the server's two writes leaves a pod that only another delete removes."""

from support.rule_table import cases, goes, stays
from support.scene import EXPIRES, in_seconds


def half_deleted(scene, status=None, **options):
    pod = scene.pod("it", gpus=1, **options)
    return scene.api.delete_halfway(scene.api.set_status(pod, status or {}))


@cases(
    {
        "its owner has finished": goes(lambda s: half_deleted(s, owners=[s.finish(s.job("job"))]), needs=["/jobs"]),
        "its owner runs": stays(lambda s: half_deleted(s, owners=[s.job("job")])),
    }
)
def test_the_next_run_finishes_it_only_if_its_owner_has_ended(scene, case):
    case.check(scene, "owner_finished")


def test_an_expired_one_goes(scene):
    goes(lambda s: half_deleted(s, annotations={EXPIRES: in_seconds(-60)})).check(scene, "expired")


def test_one_that_a_node_has_rejected_goes(scene):
    rejected = {"phase": "Failed", "reason": "UnexpectedAdmissionError"}
    goes(lambda s: half_deleted(s, rejected)).check(scene, "admission_failed")


def test_one_on_a_fenced_node_is_forced(scene):
    forced = goes(lambda s: half_deleted(s, node="lost"), action="force_delete", fenced_nodes=["lost"])
    forced.check(scene, "stuck_terminating")
