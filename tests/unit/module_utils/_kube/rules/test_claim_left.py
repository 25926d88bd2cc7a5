from support.custom_kinds import allocated_claim
from support.kube_cases import deleted, pod_with_claim
from support.rule_table import cases, goes, stays
from support.scene import NO_SUCH_UID


def of_deleted_pod(s, *others):
    return allocated_claim(s, "it", deleted(s, s.pod("gone")), *others)


def wanted_by_the_next_pod(s):
    pod_with_claim(s, "next", "it")
    return of_deleted_pod(s)


def reserved_for_another_kind(s):
    consumer = {"apiGroup": "example.com", "resource": "sandboxes", "name": "box", "uid": NO_SUCH_UID}
    return s.api.set_status(allocated_claim(s, "it"), {"reservedFor": [consumer]})


@cases(
    {
        "its pod is gone": goes(of_deleted_pod, action="deallocate", needs=["/pods", "/resourceclaims"]),
        "its pod has finished": goes(lambda s: allocated_claim(s, "it", s.finish(s.pod("ended"))), action="deallocate"),
        "another of its pods is alive": stays(lambda s: of_deleted_pod(s, s.pod("alive"))),
        "it was allocated ahead": stays(lambda s: allocated_claim(s, "it")),
        "an unfinished pod names it": stays(wanted_by_the_next_pod),
        "its consumer is no pod": stays(reserved_for_another_kind),
    }
)
def test_claim_left(scene, case):
    case.check(scene, "claim_left")
