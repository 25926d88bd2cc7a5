"""The CronJob and the systemd units in examples/, and runs that overlap."""

import json
import shutil
import subprocess
import threading

import pytest
import yaml

from support.running import BIN, ROOT, result_of, run_playbook, start_module
from support.scene import EXPIRES, in_seconds

EXAMPLES = ROOT / "examples"


def test_the_api_server_accepts_the_cronjob_even_where_pods_are_restricted(scene):
    claim, cronjob = yaml.safe_load_all((EXAMPLES / "cronjob.yaml").read_text())
    exporter = yaml.safe_load((EXAMPLES / "cronjob-metrics.yaml").read_text())
    pod = cronjob["spec"]["jobTemplate"]["spec"]["template"]["spec"]
    rbac = yaml.safe_load_all((EXAMPLES / "rbac/acting.yaml").read_text())
    account = {
        "kind": "ServiceAccount",
        "namespace": cronjob["metadata"]["namespace"],
        "name": pod["serviceAccountName"],
    }
    assert any(account in document.get("subjects", ()) for document in rbac)
    assert cronjob["spec"]["concurrencyPolicy"] == "Forbid"

    serving = exporter["spec"]["template"]["spec"]
    assert pod["volumes"] == serving["volumes"]
    assert pod["volumes"][0]["persistentVolumeClaim"]["claimName"] == claim["metadata"]["name"]
    folder = serving["containers"][0]["args"][-1].removeprefix("--collector.textfile.directory=")
    assert f"--extra-vars=noleak_report_dir={folder}" in pod["containers"][0]["args"]

    for each in (claim, cronjob, exporter):
        each["metadata"]["namespace"] = scene.namespace
    scene.lab.kubectl("label", "namespace", scene.namespace, "pod-security.kubernetes.io/warn=restricted")
    strictly = ("--validate=strict", "--warnings-as-errors", "--dry-run=server")
    scene.lab.kubectl("create", *strictly, "--filename=-", input=yaml.safe_dump_all([claim, cronjob, exporter]))


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_accepts_the_units(tmp_path):
    for unit in (EXAMPLES / "systemd").iterdir():
        (tmp_path / unit.name).write_text(unit.read_text().replace("/opt/noleak/.venv/bin", str(BIN)))
    done = subprocess.run(
        ["systemd-analyze", "verify", *tmp_path.iterdir()], capture_output=True, text=True, check=False
    )
    # An unknown key is only a warning.
    assert done.returncode == 0 and "noleak" not in done.stderr, done.stderr


def test_a_run_that_is_overtaken_succeeds_and_spares_work_that_took_a_leaks_name(scene, proxy):
    leaks = [scene.pod(f"leak-{number}", gpus=1, annotations={EXPIRES: in_seconds(-60)}) for number in range(3)]
    live = scene.pod("live", gpus=1)
    deleting, released = threading.Event(), threading.Event()
    proxy.inject(method="DELETE", before=lambda request: (deleting.set(), released.wait(120)))
    options = {"namespaces": [scene.namespace], "min_age": 0, "timeout": "2m"}
    slow = start_module("orphan_sweep", options, {**scene.lab.env(), "KUBECONFIG": str(proxy.kubeconfig)})
    try:
        assert deleting.wait(60)
        fast = scene.sweep()
        assert scene.gone(*leaks)
        successor = scene.pod("leak-0", gpus=1)
    finally:
        released.set()
        overtaken = result_of(slow)

    assert fast["converged"] and overtaken["converged"] and not overtaken.failed
    assert scene.untouched(live, successor)
    assert fast["summary"]["accelerators_freed"] == {"nvidia.com/gpu": 3}
    assert overtaken["summary"]["accelerators_freed"] == {}


def test_the_systemd_unit_gives_the_notice_that_the_settings_ask_for(scene, tmp_path):
    leak = scene.pod("leak", annotations={EXPIRES: in_seconds(-60)})
    settings = {"noleak_notice": "2h", "noleak_min_age": 0, "noleak_namespaces": [scene.namespace]}
    (tmp_path / "sweep.yml").write_text(yaml.safe_dump(settings))
    (tmp_path / "inventory.yml").write_text("kubernetes_clusters: {hosts: {lab: }}")
    command = (EXAMPLES / "systemd/noleak-cleanup.service").read_text().partition("ExecStart=")[2].splitlines()[0]
    for path, ours in {"/etc/noleak": tmp_path, "${STATE_DIRECTORY}": tmp_path}.items():
        command = command.replace(path, str(ours))

    done = run_playbook(*command.split()[1:], env=scene.lab.env())

    assert done.returncode == 0, done.stdout
    assert json.loads((tmp_path / "report.json").read_text())["summary"]["warned"] == 1
    assert scene.untouched(leak)
