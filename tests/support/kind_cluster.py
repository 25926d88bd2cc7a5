"""The cluster of Molecule's kind scenario, with the members of a KubeLab that a Scene needs."""

import base64
import os
import subprocess
from pathlib import Path

import yaml

from lab.api import Api
from lab.errors import LabError
from lab.wait import until

NAME = "noleak-molecule"


class KindCluster:
    kubelets, controllers = "real", True

    def __init__(self, kubeconfig: Path, folder: Path) -> None:
        self.kubeconfig = kubeconfig
        config = yaml.safe_load(kubeconfig.read_text())
        if [context["name"] for context in config["contexts"]] != [f"kind-{NAME}"]:
            raise LabError(f"{kubeconfig} is not the kubeconfig of the kind scenario; run `make test-kind`")
        address = config["clusters"][0]["cluster"]
        (folder / "ca.crt").write_bytes(base64.b64decode(address["certificate-authority-data"]))
        # kind gives a client certificate, and the lab's client takes a token.
        account = {"kind": "ServiceAccount", "namespace": "default", "name": "tester"}
        role = {"kind": "ClusterRole", "name": "cluster-admin"}
        self.apply(
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"namespace": "default", "name": "tester"}},
            {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding"}
            | {"metadata": {"name": "tester"}, "roleRef": role, "subjects": [account]},
        )
        token = self.kubectl("create", "token", "--namespace=default", "tester").strip()
        self.api = Api(address["server"], token, folder / "ca.crt")

    def env(self) -> dict[str, str]:
        kept = {key: value for key, value in os.environ.items() if not key.startswith(("K8S_AUTH_", "KUBE"))}
        return {**kept, "KUBECONFIG": str(self.kubeconfig)}

    def kubectl(self, *arguments: str | Path, input: str = "") -> str:
        return self._run("kubectl", *arguments, input=input)

    def apply(self, *objects: dict) -> None:
        self.kubectl("apply", "--filename=-", input=yaml.safe_dump_all(objects))

    def load_image(self, archive: Path) -> None:
        self._run("kind", "load", "image-archive", f"--name={NAME}", f"--nodes={NAME}-worker,{NAME}-worker2", archive)

    def log(self, pod: dict) -> str:
        return self.api.request("GET", "/api/v1/namespaces/{namespace}/pods/{name}/log".format(**pod["metadata"]))[
            "text"
        ]

    def exit_code(self, pod: dict) -> int:
        """Wait until the pod's container has ended."""

        def ended() -> dict | None:
            containers = self.api.get(pod)["status"].get("containerStatuses")
            return containers and containers[0]["state"].get("terminated")

        return until(ended, f"the end of {pod['metadata']['name']}", timeout=240)["exitCode"]

    def _run(self, *command: str | Path, input: str = "") -> str:
        done = subprocess.run(command, input=input, env=self.env(), capture_output=True, text=True, check=False)
        if done.returncode:
            raise LabError(f"{' '.join(map(str, command))} failed: {done.stderr.strip()}")
        return done.stdout
