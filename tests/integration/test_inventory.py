"""examples/inventory.yml, and inventories that do not say what was meant."""

import threading

import yaml

from lab.proxy import FaultProxy
from support.running import ROOT, run_playbook
from support.scene import Scene

EXAMPLE = ROOT / "examples/inventory.yml"


def test_two_of_its_clusters_are_swept_at_the_same_time(still_lab, tmp_path):
    example = yaml.safe_load(EXAMPLE.read_text())["kubernetes_clusters"]["hosts"]
    # Neither deletion gets through until the other has arrived.
    both_deleting = threading.Barrier(2, timeout=45)
    hosts, leaks = {}, []

    with FaultProxy(still_lab) as first, FaultProxy(still_lab) as second:
        for name, proxy in (("production", first), ("ci", second)):
            scene = Scene(still_lab)
            leaks.append(scene.pod("leak", annotations=scene.gone_owner()))
            proxy.inject("DELETE", times=1, before=lambda _: both_deleting.wait())
            own = {"noleak_kubeconfig": str(proxy.kubeconfig), "noleak_namespaces": [scene.namespace]}
            hosts[name] = {**example[name], **own, "noleak_min_age": 0}
        (tmp_path / "hosts.yml").write_text(yaml.safe_dump({"kubernetes_clusters": {"hosts": hosts}}))

        done = run_playbook("cleanup.yml", "-i", tmp_path / "hosts.yml", env=still_lab.env())

    assert (done.returncode, scene.gone(*leaks)) == (0, True), done.stdout


def test_an_empty_file_sweeps_the_current_context_with_a_warning(scene, tmp_path):
    leak = scene.pod("leak", annotations=scene.gone_owner())
    (tmp_path / "hosts.yml").touch()
    variables = {"noleak_namespaces": [scene.namespace], "noleak_min_age": 0}
    env = {**scene.lab.env(), "NOLEAK_SKIP": "owner_gone"}

    done = run_playbook("cleanup.yml", "-i", tmp_path / "hosts.yml", env=env, variables=variables)

    assert done.returncode == 0 and scene.gone(leak), done.stdout
    assert done.stdout.count("[WARNING]: The inventory") == 1 and "is empty" in " ".join(done.stdout.split())
    assert "[WARNING]: The environment variable NOLEAK_SKIP sets nothing" in done.stdout
