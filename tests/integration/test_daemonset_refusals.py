"""What a redeploy refuses before its first change, and what it says of the changes that it has made."""

import importlib
import json

import pytest

from lab import objects
from support import custom_kinds
from support.daemonsets import daemonset, deploy, uid
from support.forking import MODULES, fork_module
from support.scene import KEEP, Scene, in_seconds

AGAIN = {"state": "redeployed", "grace_period": 0, "wait": False}


@pytest.fixture
def old(scene):
    return scene.api.create(daemonset(scene.namespace))


def refusal(scene, **options):
    """The message, which check mode gives too."""
    results = [deploy(scene, daemonset(scene.namespace), check=c, **{**AGAIN, **options}) for c in (True, False)]
    assert [(result.failed, result["changed"]) for result in results] == [(True, False)] * 2, results
    assert results[0]["msg"] == results[1]["msg"]
    assert "DaemonSet" not in [finding["kind"] for finding in results[1]["findings"]]
    return results[1]["msg"]


def test_a_keep_mark_on_anything_that_would_go_with_it_stops_the_task(scene, old):
    own, owners = scene.pod("validator-0", owners=[old]), [objects.owner_reference(old, False)]
    job = scene.job("soak", owners=owners)
    dependents = [scene.pod("burn-in", owners=owners), job, scene.pod("soak-0", owners=[job])]
    bystander = scene.pod("bystander", annotations={KEEP: "true"})

    for dependent in dependents:
        scene.annotate(dependent, {KEEP: "true"})
        for state in ("redeployed", "absent"):
            assert f"/{dependent['metadata']['name']}, so " in refusal(scene, state=state)
        scene.annotate(dependent, {KEEP: None})
    template = scene.workload("Deployment", "idle", owners=owners, pod_annotations={KEEP: "true"})
    assert "/idle" in refusal(scene)
    assert scene.untouched(old, own, *dependents)

    scene.api.delete(template)
    assert deploy(scene, daemonset(scene.namespace), **AGAIN).outcomes == {"validator-0": ("old_generation", "done")}
    assert scene.untouched(bystander)


def test_a_keep_mark_on_one_of_the_workload_kinds_stops_it_too(scene, old):
    kind = ("example.com/v1", "Soak", "soaks", {})
    custom_kinds.install(scene.api, [kind])
    marks = {"annotations": {KEEP: "true"}}
    options = {"workload_kinds": [{"kind": "Soak.example.com"}]}

    for spec, own in (({}, marks), ({"template": {"metadata": marks}}, {})):
        soak = custom_kinds.create(scene, kind, "queued", spec, owners=[objects.owner_reference(old, False)], **own)
        assert "/queued" in refusal(scene, **options)
        assert scene.untouched(old, soak)
        scene.api.delete(soak)

    assert deploy(scene, daemonset(scene.namespace), **AGAIN, **options)["changed"]


def test_the_owners_of_auxiliary_pods_may_be_of_the_workload_kinds(scene, old, proxy):
    kind = ("example.com/v1", "Check", "checks", {})
    custom_kinds.install(scene.api, [kind])
    over, running = (custom_kinds.create(scene, kind, name) for name in ("over", "running"))
    leak, live = (scene.pod(f"helper-{each['metadata']['name']}", owners=[each]) for each in (over, running))
    custom_kinds.set_status(scene, over, {"phase": "Done", "at": in_seconds(0)})
    kinds = [{"kind": "Check.example.com", "ended": "status.phase == 'Done'", "ended_at": "status.at"}]
    options = {"via": proxy, "auxiliary_pods": [{"name_pattern": "helper-*"}], "workload_kinds": kinds}

    fault = proxy.inject(path="/checks", status=404)
    assert "Could not read" in refusal(scene, **options)
    fault.times = 0

    # The example role has no right for the kind, and noleak_workload_kinds may be set only for the sweep.
    fault = proxy.inject(path="/checks", status=403)
    result = deploy(scene, daemonset(scene.namespace), **AGAIN, **options)
    assert not result.failed, result["msg"]
    assert result["changed"] and scene.untouched(leak, live)
    (warning,) = result["warnings"]
    assert "may not read Check.example.com" in str(warning) and "resources: [checks]" in str(warning)
    fault.times = 0

    result = deploy(scene, daemonset(scene.namespace), **AGAIN, **options)
    assert result.outcomes == {"helper-over": ("auxiliary_pod", "done")}
    assert scene.gone(leak) and scene.untouched(live)


def test_dependents_that_cannot_be_read_or_are_marked_meanwhile_keep_the_daemonset(scene, old, proxy):
    scene.pod("validator-0", owners=[old])
    job = scene.job("soak", owners=[objects.owner_reference(old, False)])
    proxy.inject(path=r"/jobs\?", status=400)
    assert "Could not read" in refusal(scene, via=proxy)

    proxy.clear()
    proxy.inject(method="DELETE", path="/pods/validator-0", before=lambda _: scene.annotate(job, {KEEP: "true"}))
    result = deploy(scene, daemonset(scene.namespace), via=proxy, **AGAIN)

    assert "/soak" in result["msg"]
    assert uid(scene, old) == old["metadata"]["uid"]


def test_what_cannot_finish_in_time_or_for_lack_of_a_right_is_refused(scene, old, proxy):
    own, away = scene.pod("validator-0", owners=[old]), Scene(scene.lab)
    slow, helper = scene.pod("slow-helper", grace=90), away.pod("helper")

    for pod, options in (
        ("validator-0", {"grace_period": "2m"}),
        ("slow-helper", {"auxiliary_pods": [{"name_pattern": "slow-*"}]}),
    ):
        warned = deploy(scene, daemonset(scene.namespace), check=True, **{**AGAIN, **options})
        assert not warned.failed and f"grace period of Pod {scene.namespace}/{pod} is " in str(warned["warnings"])
    proxy.inject(method="DELETE", path="/pods/helper", status=403)
    elsewhere = [{"namespace": away.namespace, "name_pattern": "helper"}]
    assert "The server refuses to delete Pod" in refusal(scene, via=proxy, auxiliary_pods=elsewhere)
    patient = daemonset(scene.namespace, "patient", grace=90)
    patient["spec"]["minReadySeconds"] = 90
    assert "minReadySeconds" in deploy(scene, patient)["msg"]
    assert deploy(scene, daemonset(scene.namespace), check=True, auxiliary_pods=elsewhere, **AGAIN)["changed"]

    assert scene.untouched(old, own, slow, helper)
    assert scene.gone(patient)


def test_a_node_that_only_lacks_its_network_or_has_left_the_cluster_does_not_count(scene, old):
    node = scene.api.create({"apiVersion": "v1", "kind": "Node", "metadata": {"generateName": "node-"}})
    scene.pod("validator-0", owners=[old], node=node["metadata"]["name"], grace=1)
    no_network = "container runtime network not ready: NetworkReady=false"

    def say(message):
        scene.api.set_status(node, {"conditions": [{"type": "Ready", "status": "False", "message": message}]})

    say(f"[container runtime is down, {no_network}]")
    assert "1 lost node" in refusal(scene)
    say(no_network)
    checked = deploy(scene, daemonset(scene.namespace), check=True, **AGAIN)
    assert (checked.failed, checked["daemonset"]["lost_nodes"]) == (False, [])

    scene.api.delete(node)
    result = deploy(scene, daemonset(scene.namespace), **AGAIN)
    assert (result["converged"], result["daemonset"]["lost_nodes"]) == (True, [node["metadata"]["name"]])


def test_without_nodes_only_a_kubelet_that_does_not_answer_counts_as_lost(scene, old, proxy):
    proxy.inject(path="/nodes", status=403)
    scheduled = {"type": "PodScheduled", "status": "True", "lastTransitionTime": in_seconds(-300)}
    contained = {"type": "ContainersReady", "status": "True"}
    unready = {"type": "Ready", "status": "False"}
    statuses = {
        "marked": [contained, unready],
        "gated": [contained, {**unready, "reason": "ReadinessGatesNotReady"}],
        "crashing": [{**unready, "reason": "ContainersNotReady"}],
        "recovered": [contained, unready],
    }
    for node, said in statuses.items():
        pod = scene.pod(node, owners=[old], node=node)
        scene.api.set_status(pod, {"startTime": in_seconds(-300), "conditions": [scheduled, *said]})
    scene.api.set_status(scene.pod("neighbour", node="recovered"), {"conditions": [{**unready, "status": "True"}]})
    scene.api.set_status(scene.pod("unanswered", owners=[old], node="unanswered"), {"conditions": [scheduled]})
    scene.pod("new", owners=[old], node="new")

    assert "(marked, unanswered)" in refusal(scene, via=proxy)


def test_absent_names_the_auxiliary_pods_of_a_daemonset_that_never_existed(scene):
    helper, kept = scene.pod("helper-1"), scene.pod("helper-2", annotations={KEEP: "true"})
    options = {"name": "valdiator", "namespace": scene.namespace, "auxiliary_pods": [{"name_pattern": "helper-*"}]}

    for check, verb in ((True, "would be"), (False, "are")):
        warnings = str(deploy(scene, state="absent", check=check, **options)["warnings"])
        assert "valdiator does not exist" in warnings
        assert f"auxiliary pods {verb} removed: {scene.namespace}/helper-1." in warnings
        assert scene.gone(helper) is not check
    assert scene.untouched(kept)


def break_creation():
    package = MODULES.removesuffix("modules")
    importlib.import_module(f"{package}module_utils._kube.daemonset.server").Server.create = None


def test_an_unexpected_error_keeps_the_record_of_changes(scene, old, tmp_path):
    scene.pod("validator-0", owners=[old])
    output, errors = tmp_path / "output", tmp_path / "errors"
    output.touch()
    errors.touch()
    options = {"definition": daemonset(scene.namespace), **AGAIN}

    fork_module("daemonset_redeploy", options, scene.lab.env(), output, errors, break_creation).join(120)

    result = json.loads(output.read_text())
    assert "unexpected TypeError" in result["msg"]
    assert (result["changed"], result["daemonset"]["action"], result["summary"]["done"]) == (True, "redeploy", 1)
    assert "redeploy DaemonSet" in result["diff"]["prepared"]
    assert "in _create" in result["traceback"]


def test_a_fenced_node_that_nothing_mentions_gives_a_warning(scene, old):
    result = deploy(scene, daemonset(scene.namespace), check=True, fenced_nodes=["gpu-1", "gpu-l"], **AGAIN)

    assert "fenced_nodes has gpu-l, which no node or pod" in str(result["warnings"])
