"""Many redeploys in a row, and runs that are killed."""

import json

from lab.proxy import FaultProxy
from lab.wait import until
from support.daemonsets import daemonset, deploy, uid
from support.running import start_module

ONE_NODE = {"nodeSelector": {"kubernetes.io/hostname": "gpu-1"}}


def test_twenty_redeploys_meet_no_409_on_create_and_never_overlap(real, tmp_path):
    log = tmp_path / "gpu-1"
    with FaultProxy(real.lab) as proxy:
        for version in range(21):
            definition = daemonset(real.namespace, version=str(version), log_to=tmp_path, grace=0, spec=ONE_NODE)
            assert deploy(real, definition, via=proxy, wait=False)["changed"]
            until(lambda version=version: log.exists() and log.read_text().count("start") > version)
        creations = [
            r.status
            for r in proxy.requests
            if r.method == "POST" and r.path.endswith("daemonsets?fieldValidation=Strict")
        ]

    assert creations == [201] * 21
    assert log.read_text().split()[::2] == ["start", "stop"] * 20 + ["start"]


def test_a_run_killed_after_any_change_is_completed_by_the_next_without_a_definition(live):
    definition = daemonset(live.namespace, version="precious", spec=ONE_NODE)
    deploy(live, definition)
    spec = live.api.get(definition)["spec"]
    by_name = {"namespace": live.namespace, "name": "validator", "auxiliary_pods": [{"name_pattern": "helper"}]}
    # The request that never arrives, and so the change before it that was the run's last.
    steps = [("DELETE", "/daemonsets/", 0), ("DELETE", "/pods/validator", 0), ("PATCH", "/daemonsets/", 1)]
    steps += [("DELETE", "/pods/helper", 0), ("POST", r"daemonsets\?field", 0), ("DELETE", "/configmaps/", 0)]

    for method, path, after in steps:
        helper, old = live.pod("helper"), uid(live, definition)
        with FaultProxy(live.lab) as proxy:
            running = []
            proxy.inject(method=method, path=path, after=after, fault="reset", before=lambda _, r=running: r[0].kill())
            env = {**live.lab.env(), "KUBECONFIG": str(proxy.kubeconfig)}
            running.append(start_module("daemonset_redeploy", {**by_name, "state": "redeployed"}, env))
            running[0].communicate(timeout=60)
            assert running[0].returncode == -9, path

        assert deploy(live, **by_name)["converged"], path

        restored = live.api.get(definition)
        assert (restored["spec"], restored["status"]["numberReady"]) == (spec, 1)
        assert restored["metadata"]["uid"] != old
        assert "finalizers" not in restored["metadata"]
        assert live.gone(helper)
        assert live.api.list("v1", "ConfigMap", live.namespace, "noleak.cluster/saved-daemonset") == []


def test_a_definition_saved_in_format_1_is_restored_and_a_damaged_one_is_reported(scene):
    definition = daemonset(scene.namespace)
    metadata = {
        "namespace": scene.namespace,
        "name": "noleak-saved-validator",
        "labels": {"noleak.cluster/saved-daemonset": "true"},
    }
    by_name = {"namespace": scene.namespace, "name": "validator", "wait": False}
    assert "does not exist, and no definition of it was saved" in deploy(scene, **by_name)["msg"]
    saved = scene.api.create(
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"format": "1", "definition": "{"}}
    )
    assert "is damaged" in deploy(scene, **by_name)["msg"]

    scene.api.patch(saved, {"data": {"definition": json.dumps(definition)}})

    assert deploy(scene, **by_name)["daemonset"]["action"] == "create"
    assert scene.api.get(definition)
    assert scene.gone(saved)


def test_a_foreign_finalizer_is_named_and_nothing_is_created(scene):
    definition = daemonset(scene.namespace)
    old = scene.api.create({**definition, "metadata": {**definition["metadata"], "finalizers": ["example.com/hold"]}})

    result = deploy(scene, definition, state="redeployed", timeout=3)

    assert "held by the finalizer example.com/hold. Nothing was created." in result["msg"]
    assert uid(scene, definition) == old["metadata"]["uid"]


def test_a_lost_reply_to_the_create_and_a_namesake_made_meanwhile_are_harmless(scene, proxy):
    definition = daemonset(scene.namespace)
    proxy.inject(method="POST", path=r"daemonsets\?field", fault="lose_reply", times=1)
    assert deploy(scene, definition, via=proxy, wait=False)["converged"]

    def replace(_):
        scene.api.delete(definition)
        made.extend([scene.api.create(daemonset(scene.namespace, version="theirs")), scene.pod("helper")])

    made = []
    proxy.inject(method="PATCH", path="/daemonsets/", times=1, before=replace)
    result = deploy(scene, definition, via=proxy, state="redeployed", auxiliary_pods=[{"name_pattern": "helper"}])

    assert "something else has created it meanwhile" in result["msg"]
    assert scene.untouched(*made)
