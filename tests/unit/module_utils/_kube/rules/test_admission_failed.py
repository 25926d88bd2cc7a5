from support.custom_kinds import create
from support.kube_cases import GANG, LEADER, rejected
from support.rule_table import cases, goes, stays
from support.scene import owner_mark


def test_a_flood_of_rejected_pods_goes_without_using_a_cap(scene):
    replicas, counting, finished = (
        scene.workload("ReplicaSet", "replicas"),
        scene.job("counting"),
        scene.job("finished"),
    )
    flood = [rejected(scene, f"flood-{number}", owners=[replicas], node="gpu-2") for number in range(40)]
    flood.append(rejected(scene, "of-finished", owners=[finished]))
    spared = [
        rejected(scene, "counted", owners=[counting]),
        scene.finish(scene.pod("crashed", owners=[replicas]), "Failed"),
        scene.api.set_status(scene.finish(scene.pod("ran-before"), "Failed"), {"reason": "UnexpectedAdmissionError"}),
    ]
    scene.finish(finished, "Failed")

    result = scene.sweep(max_owners=0)

    assert result.outcomes == {pod["metadata"]["name"]: ("admission_failed", "done") for pod in flood}
    assert result.finding("flood-0")["evidence"] == "node gpu-2 rejected it (UnexpectedAdmissionError), 40 pods in all"
    assert result["summary"]["accelerators_freed"] == {}
    assert scene.gone(*flood)
    assert scene.untouched(*spared, replicas)


def owning_a_pod(s):
    s.finish(s.pod("dependent", owners=[pod := rejected(s, "it")]))
    return pod


@cases(
    {
        "it has no owner": goes(lambda s: rejected(s, "it"), needs=["/pods"], says="node gpu-1 rejected it"),
        "its Job has finished": goes(lambda s: rejected(s, "it", owners=[s.finish(s.job("job"))]), needs=["/jobs"]),
        "its Job still counts it": stays(lambda s: rejected(s, "it", owners=[s.job("job")])),
        "an owner of an unknown kind may count it": stays(
            lambda s: rejected(s, "it", owners=[create(s, "Experiment", "e")])
        ),
        "its marked owner is alive": stays(lambda s: rejected(s, "it", annotations=owner_mark(s.pod("owner")))),
        "it has run": stays(lambda s: s.api.set_status(s.finish(s.pod("it"), "Failed"), {"reason": "OutOfcpu"})),
        "it is in a gang": stays(lambda s: rejected(s, "it", labels={GANG: "run"})),
        "it is a leader": stays(lambda s: rejected(s, "it", labels=LEADER)),
        "it is an owner": stays(owning_a_pod),
    }
)
def test_admission_failed(scene, case):
    case.check(scene, "admission_failed")
