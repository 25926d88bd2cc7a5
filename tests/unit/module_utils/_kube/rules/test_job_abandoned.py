from support.kube_cases import deleted, orphan_of
from support.rule_table import cases, goes, reported, stays


def of_deleted_job(s):
    return orphan_of(s, "it", deleted(s, s.job("job")))


def restored(s):
    return s.api.patch(of_deleted_job(s), {"metadata": {"labels": {"velero.io/restore-name": "nightly"}}})


REAP = {"reap": ["job_abandoned"]}


@cases(
    {
        "its Job is gone": reported(of_deleted_job, says="was deleted without its pods"),
        "reaped": goes(of_deleted_job, needs=["/jobs"], **REAP),
        "its Job exists": stays(lambda s: orphan_of(s, "it", s.job("job")), **REAP),
        "it has finished": stays(lambda s: s.finish(of_deleted_job(s)), **REAP),
        "it was restored from a backup": reported(restored, **REAP),
    }
)
def test_job_abandoned(scene, case):
    case.check(scene, "job_abandoned")
