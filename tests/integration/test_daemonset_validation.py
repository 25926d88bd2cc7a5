"""state: validated, and the example validator. The tests write the conditions that a validator's pods would."""

import signal
import subprocess
import sys

import pytest

from lab import objects
from lab.kubeconfig import write_kubeconfig
from lab.proxy import FaultProxy
from lab.wait import until
from support.daemonsets import daemonset, deploy, report
from support.running import ROOT, result_of, start_module
from support.scene import KEEP, Scene

EXAMPLE = ROOT / "examples/validator"


def status_of(scene, node, name):
    found = scene.api.get({"apiVersion": "v1", "kind": "Node", "metadata": {"name": node}})["status"]["conditions"]
    return next((each["status"] for each in found if each["type"] == name), None)


def validate(scene, reports, **options):
    definition = daemonset(scene.namespace)
    given = {"definition": definition, "state": "validated", "auxiliary_pods": [{"name_pattern": "helper"}], **options}
    running = start_module("daemonset_redeploy", given, scene.lab.env())
    scene.await_running(2)
    scene.pod("helper")
    for node, statuses in reports.items():
        report(scene, node, **statuses)
    result = result_of(running)
    assert (scene.gone(definition), scene.pods()) == (True, [])
    return result, {node: each["verdict"] for node, each in result["nodes"].items()}


def test_each_node_gets_a_verdict_and_the_validator_is_removed_either_way(live):
    healthy, faulty = {"Gpu": "False", "Disk": "False"}, {"Gpu": "True", "Disk": "False"}
    options = {"node_conditions": ["Gpu", "Disk"]}

    failed, verdicts = validate(live, {"gpu-1": healthy, "gpu-2": faulty}, **options)
    assert (failed["msg"], verdicts) == (
        "1 node reported a fault: gpu-2 (Gpu).",
        {"gpu-1": "healthy", "gpu-2": "faulty"},
    )
    assert failed["nodes"]["gpu-2"]["faults"] == {"Gpu": "Xid 79"}

    tolerated, verdicts = validate(live, {"gpu-1": faulty, "gpu-2": healthy}, fail_on=["silent"], **options)
    assert (tolerated.failed, verdicts) == (False, {"gpu-1": "faulty", "gpu-2": "healthy"})


def test_an_earlier_report_is_silence_even_from_a_clock_that_runs_ahead(live):
    report(live, "gpu-1", Old="False")
    report(live, "gpu-2", heartbeat=3600, Old="False")

    result, verdicts = validate(
        live, {"gpu-1": {"New": "False"}}, node_conditions=["Old", "New"], results_timeout=8, mark_silent_unknown=True
    )

    assert "2 nodes did not report in time: gpu-1, gpu-2." in result["msg"]
    assert verdicts == {"gpu-1": "silent", "gpu-2": "silent"}
    assert [status_of(live, node, name) for node in live.lab.nodes for name in ("Old", "New")] == [
        "Unknown",
        "False",
        "Unknown",
        "Unknown",
    ]


def test_nodes_that_cannot_be_read_stop_the_validation_and_it_still_cleans_up(live):
    definition = daemonset(live.namespace)
    with FaultProxy(live.lab) as proxy:
        proxy.inject(path=r"/nodes\?", status=403, after=2)
        result = deploy(live, definition, via=proxy, state="validated", node_conditions=["Gpu"], grace_period=1)

    assert result["msg"].startswith("Could not read the nodes")
    assert (live.gone(definition), live.pods()) == (True, [])


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_the_example_validator_leaves_no_helper_however_it_ends(live, tmp_path, how):
    live.lab.kubectl("apply", "--validate=strict", "-f", str(EXAMPLE / "rbac.yaml"))
    assert deploy(live, src=EXAMPLE / "daemonset.yaml", check=True)["daemonset"]["action"] == "create"
    scene = Scene(live.lab)
    scene.namespace = "validation"
    until(
        lambda: scene.api.get(
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"namespace": "validation", "name": "default"}}
        )
    )
    itself, token = scene.pod(f"validator-{how}"), live.lab.service_account_token("validation", "gpu-validator")
    env = {
        **live.lab.env(),
        "KUBECONFIG": str(write_kubeconfig(tmp_path / "kubeconfig", live.lab.server, live.lab.ca_file, token)),
        **{f"POD_{field.upper()}": itself["metadata"][field] for field in ("namespace", "name", "uid")},
        "NODE_NAME": "gpu-1",
        "CHECK_IMAGE": objects.IMAGE,
    }

    def start(command):
        return subprocess.Popen([sys.executable, EXAMPLE / "validator.py"], env={**env, "CHECK_COMMAND": command})

    helper = objects.pod("validation", "gpu-check-gpu-1")
    validator = start(objects.RUN_UNTIL_SIGTERM)
    try:
        until(lambda: (scene.api.get(helper) or {}).get("status", {}).get("phase") == "Running")
        assert scene.sweep()["findings"] == []
    finally:
        validator.send_signal(how)
    assert validator.wait(30) == (143 if how == signal.SIGTERM else -9)
    if how == signal.SIGKILL:
        scene.api.delete(itself, grace=0)
        assert scene.sweep().outcomes == {"gpu-check-gpu-1": ("owner_gone", "done")}
    until(lambda: scene.gone(helper))
    if how == signal.SIGKILL:
        validator = start("exit 1")
        try:
            until(lambda: status_of(live, "gpu-1", "GpuFault") == "True")
        finally:
            validator.kill()
            validator.wait()


def test_validating_no_node_fails_and_a_kept_namespace_is_refused_at_once(live):
    options = {"state": "validated", "node_conditions": ["Gpu"]}
    kept = Scene(live.lab, annotations={KEEP: "true"})

    assert (
        "nothing was validated"
        in deploy(live, daemonset(live.namespace, spec={"nodeSelector": {"a": "b"}}), **options)["msg"]
    )
    assert not deploy(kept, daemonset(kept.namespace), **options)["changed"]
