"""What an interrupted deletion leaves on the real API server, and what the next run makes of it."""

import contextlib

import pytest

from lab.api import ApiError
from lab.wait import until
from support.kube_cases import GANG, member, named
from support.scene import OWNER

ADMISSION = "admissionregistration.k8s.io/v1"


@contextlib.contextmanager
def deletes_cut_off(scene):
    """The server admits each of a delete's two writes. Refusing the second is like a client that goes away."""
    metadata = {"name": scene.namespace}
    pods = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["DELETE"], "resources": ["pods"]}
    here = {"matchLabels": {"kubernetes.io/metadata.name": scene.namespace}}
    specs = {
        "ValidatingAdmissionPolicy": {
            "matchConstraints": {"resourceRules": [pods], "namespaceSelector": here},
            "validations": [{"expression": "!has(oldObject.metadata.deletionTimestamp)"}],
        },
        "ValidatingAdmissionPolicyBinding": {"policyName": scene.namespace, "validationActions": ["Deny"]},
    }
    made = [
        scene.api.create({"apiVersion": ADMISSION, "kind": kind, "metadata": metadata, "spec": spec})
        for kind, spec in specs.items()
    ]
    until(lambda: not goes_when_deleted(scene, scene.pod("probe")), "the policy")
    yield
    for each in made:
        scene.api.delete(each)
    (probe,) = (pod for pod in scene.pods() if pod["metadata"]["name"] == "probe")
    until(lambda: goes_when_deleted(scene, probe), "the end of the policy")


def goes_when_deleted(scene, pod):
    with contextlib.suppress(ApiError):
        scene.api.delete(pod)
    return scene.gone(pod)


def test_a_half_deleted_leak_is_deleted_again(scene, proxy):
    over = scene.job("over")
    leak, live = (scene.pod(name, gpus=1, owners=[job]) for name, job in (("leak", over), ("live", scene.job("runs"))))
    scene.finish(over)
    with deletes_cut_off(scene):
        assert not any(goes_when_deleted(scene, pod) for pod in (leak, live))
    assert all("deletionTimestamp" in scene.api.get(pod)["metadata"] for pod in (leak, live))

    fault = proxy.inject(path="/jobs", status=404)
    assert scene.sweep(via=proxy).failed and scene.api.get(leak)
    fault.times = 0

    assert scene.sweep(via=proxy).outcomes == {"leak": ("owner_finished", "done")}
    assert scene.gone(leak) and scene.api.get(live)


@pytest.mark.parametrize("task", ["gang_teardown", "finalize"])
def test_pods_whose_workload_went_first_are_named_and_a_sweep_releases_them(scene, task):
    def run():
        if task == "gang_teardown":
            return named(scene, "run")
        return scene.sweep(owner="run:ci/7")

    member(scene, "run", "orch")
    job, other = scene.job("train", labels={GANG: "run"}, annotations={OWNER: "run:ci/7"}), scene.job("other")
    stray, live = scene.pod("train-0", gpus=1, owners=[job]), scene.pod("other-0", gpus=1, owners=[other])
    leaving = scene.pod("train-1", gpus=1, owners=[job], grace=3600)
    scene.api.delete(leaving)
    scene.api.delete(job)

    result = run()

    (warning,) = map(str, result["warnings"])
    assert "The workload of 1 pod is gone" in warning and f": {scene.namespace}/train-0." in warning
    assert not result["changed"] and scene.untouched(stray, live)

    assert scene.sweep().outcomes == {"train-0": ("owner_gone", "done")}
    assert not run().get("warnings") and scene.untouched(live)
