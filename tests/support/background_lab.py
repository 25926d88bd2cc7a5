"""Kubernetes and Slurm for Molecule, whose create step must return while they run on.

The lab runs for as long as its inventory file exists. To stop it, delete that file: a process id could be reused.
"""

import argparse
import fcntl
import json
import subprocess
import sys
import time
from pathlib import Path

from lab import objects
from lab.kube import KubeLab
from lab.slurm import SlurmLab
from lab.wait import until

# Seconds. The lab then stops by itself, in case the scenario was killed before its destroy step.
LIFETIME = 2 * 3600
INVENTORY, LOCK, LOG = "inventory/clusters.json", "lab.lock", "lab.log"


def inventory(kube: KubeLab, slurm: SlurmLab) -> dict:
    cluster = {"noleak_kubeconfig": kube.kubeconfig, "kubectl": kube.bin / "kubectl", "shell_image": objects.IMAGE}
    head = {
        "noleak_slurm_bin_dir": slurm.bin,
        "powered_down_node": "cloud-1",
        "on_premises_node": "n1",
        "on_premises_address": slurm.node("n1").address,
    }
    local = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    return {
        "kubernetes_clusters": {"hosts": {"lab": {**local, **cluster}}},
        "slurm_head_nodes": {"hosts": {"head": {**local, **head}}},
    }


def serve(state: Path) -> None:
    with KubeLab() as kube, SlurmLab(nodes=1, cloud_nodes=2) as slurm:
        draft = state / "clusters.draft"
        draft.write_text(json.dumps(inventory(kube, slurm), default=str))
        written = draft.rename(state / INVENTORY)
        deadline = time.monotonic() + LIFETIME
        while written.exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        written.unlink(missing_ok=True)


def start(state: Path) -> None:
    stop(state)
    (state / INVENTORY).parent.mkdir(exist_ok=True)
    with open(state / LOCK, "w") as lock, open(state / LOG, "w") as log:
        # The server inherits the lock, and so holds it until it has ended.
        fcntl.flock(lock, fcntl.LOCK_EX)
        server = subprocess.Popen(
            [sys.executable, "-m", __spec__.name, "serve", str(state)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )
    until(lambda: (state / INVENTORY).exists() or server.poll() is not None, "the lab to start", 600)
    if server.returncode is not None:
        sys.exit((state / LOG).read_text())


def stop(state: Path) -> None:
    with open(state / LOCK, "w") as lock:

        def has_ended() -> bool:
            # Delete it on every try, because a lab that is still starting will write it later.
            (state / INVENTORY).unlink(missing_ok=True)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            return True

        until(has_ended, "the lab to stop")


if __name__ == "__main__":
    actions = {action.__name__: action for action in (start, stop, serve)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=actions)
    parser.add_argument("state", type=Path, help="Molecule's ephemeral directory")
    options = parser.parse_args()
    actions[options.action](options.state)
