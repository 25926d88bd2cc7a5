"""examples/inventory.yml."""

import json
import os
import subprocess
import threading

import yaml
from ansible_collections.noleak.cluster.plugins.module_utils._ansible.specs import SPECS

from lab.proxy import FaultProxy
from support.running import BIN, ROOT, playbook_env, run_playbook
from support.scene import Scene

EXAMPLE = ROOT / "examples/inventory.yml"


def test_ansible_parses_it_and_each_variable_is_an_option():
    command = [BIN / "ansible-inventory", "-i", EXAMPLE, "--list"]
    parsed = json.loads(
        subprocess.check_output(command, cwd=ROOT, env=playbook_env(os.environ), stdin=subprocess.DEVNULL)
    )

    assert [len(parsed[group]["hosts"]) for group in ("kubernetes_clusters", "slurm_head_nodes")] == [3, 2]
    names = {name for host in parsed["_meta"]["hostvars"].values() for name in host if not name.startswith("ansible_")}
    assert names <= {f"noleak_{option}" for spec in SPECS.values() for option in spec}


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
