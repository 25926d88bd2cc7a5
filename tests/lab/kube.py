"""A throw-away Kubernetes cluster."""

import contextlib
import os
import secrets
import socket
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

import urllib3

from lab import control_plane, node_config, programs, real_kubelets, stand_in, statuses
from lab.api import Api, ApiError
from lab.base import Lab
from lab.daemons import Daemons
from lab.errors import LabError
from lab.kubeconfig import write_kubeconfig
from lab.objects import GPU
from lab.pki import Authority

KUBELET_CHOICES = ("auto", "real", "stand-in", "none")
MOST_REAL_NODES = 8
MISSED_HEARTBEATS = 6  # Before a node counts as lost. Fewer would flap on a busy machine.


def choose_kubelets(choice: str, nodes: int) -> str:
    if choice == "auto":
        choice = os.environ.get("NOLEAK_KUBELETS") or "auto"
    if choice not in KUBELET_CHOICES:
        raise LabError(f"kubelets must be one of {', '.join(KUBELET_CHOICES)}, not {choice!r}")
    if nodes == 0:
        return "none"
    if choice in ("stand-in", "none"):
        return choice
    obstacle = f"a lab has at most {MOST_REAL_NODES}" if nodes > MOST_REAL_NODES else real_kubelets.obstacle()
    if obstacle and choice == "real":
        raise LabError(f"cannot run real kubelets: {obstacle}")
    return "stand-in" if obstacle else "real"


class KubeLab(Lab):
    """The cluster runs inside a `with` block. docs/lab.md describes the options."""

    def __init__(
        self,
        nodes: int = 2,
        kubelets: str = "auto",
        controllers: bool | str = True,
        gpus: int = 64,
        prepare: Callable[[Api], None] = lambda api: None,
    ) -> None:
        # Runs before the controllers start, since the garbage collector looks for new kinds only twice a minute.
        self._prepare = prepare
        self.kubelets = choose_kubelets(kubelets, nodes)
        self.nodes = [f"gpu-{number}" for number in range(1, nodes + 1)]
        self.controllers, self.gpus = controllers, gpus
        self.token = secrets.token_hex(16)
        self.server_for_pods = node_config.API_URL if self.kubelets == "real" else None
        self._node_agents: real_kubelets.RealKubelets | stand_in.StandIn | None = None

    def env(self) -> dict[str, str]:
        """This process's environment, without anything that could lead a client to another cluster."""
        kept = {
            key: value
            for key, value in os.environ.items()
            if not key.startswith(("K8S_AUTH_", "KUBE")) and not key.lower().endswith("_proxy")
        }
        path = f"{self.bin}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
        # The private HOME would hide the cache from a lab that the command starts itself.
        own = {"KUBECONFIG": self.kubeconfig, "HOME": self.dir / "home", "NOLEAK_CACHE_DIR": self.bin.parents[1]}
        return {**kept, **{key: str(value) for key, value in own.items()}, "PATH": path}

    def kubectl(self, *arguments: str, input: str | None = None) -> str:
        command = [str(self.bin / "kubectl"), *arguments]
        done = subprocess.run(command, input=input or "", env=self.env(), capture_output=True, text=True, check=False)
        if done.returncode:
            raise LabError(f"kubectl {' '.join(map(str, arguments))} failed: {done.stderr.strip()}")
        return done.stdout

    def service_account_token(self, namespace: str, name: str) -> str:
        accounts = f"/api/v1/namespaces/{namespace}/serviceaccounts"
        try:
            self.api.request("POST", accounts, {"metadata": {"name": name}})
        except ApiError as error:
            if error.status != 409:
                raise
        issued = self.api.request("POST", f"{accounts}/{name}/token", {"spec": {"expirationSeconds": 24 * 3600}})
        return issued["status"]["token"]

    def client_certificate(self, user: str, groups: Sequence[str] = ()) -> tuple[Path, Path]:
        return self._authority.client(user, groups)

    def frozen(self, node: str) -> contextlib.AbstractContextManager[None]:
        """Silence a node's kubelet for the length of a `with` block. Its containers run on."""
        if self._node_agents is None or node not in self.nodes:
            raise LabError(f"{node} has no kubelet to freeze")
        return self._node_agents.frozen(node)

    def _start(self, cleanup: contextlib.ExitStack) -> None:
        self.bin = programs.kubernetes()
        daemons = Daemons()
        cleanup.callback(daemons.stop)
        self.dir = daemons.dir
        (self.dir / "home").mkdir()
        daemons.start("etcd", control_plane.etcd(self.bin))

        # Bound but not listening: the kernel gives the port to nobody else, yet lets the API server bind it.
        reservation = cleanup.enter_context(socket.socket())
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind(("127.0.0.1", 0))
        port = reservation.getsockname()[1]
        self._start_api_server(daemons, port)
        cleanup.callback(self.api.close)
        real = real_kubelets.RealKubelets(daemons, self.nodes, port) if self.kubelets == "real" else None
        daemons.wait_for(self._api_server_is_ready, "the API server")

        self._prepare(self.api)
        if self.controllers:
            self._start_controllers(daemons)
        if real:
            self._node_agents = real
            real.join(self.ca_file, self.token)
            daemons.wait_for(self._nodes_offer_gpus, "the kubelets")
        else:
            stand_in.register_nodes(self.api, self.nodes, self.gpus)
        if self.kubelets == "stand-in":
            self._node_agents = stand_in.StandIn(self.api, self.nodes, self.gpus)
            cleanup.callback(self._node_agents.stop)
        if self.controllers is True:
            account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}
            daemons.wait_for(lambda: self.api.get(account), "the controller manager")

    def _start_api_server(self, daemons: Daemons, port: int) -> None:
        self._authority = Authority(self.dir / "pki")
        self.ca_file = self._authority.certificate
        self.serving_certificate = self._authority.server(
            ["127.0.0.1", node_config.API_ADDRESS], ["localhost", "kubernetes.default.svc"]
        )
        self.server = f"https://127.0.0.1:{port}"
        self.kubeconfig = write_kubeconfig(self.dir / "kubeconfig", self.server, self.ca_file, self.token)
        self.api = Api(self.server, self.token, self.ca_file)
        # Mounting tokens makes every pod depend on controllers, and only real containers can use one.
        mount_tokens = self.kubelets == "real" and self.controllers is True
        command = control_plane.api_server(
            self.bin, self.dir, port, self.token, self.ca_file, self.serving_certificate, mount_tokens
        )
        if not self.controllers:
            # Hardly anything watches, and the cache would decode and hold every object.
            command.append("--watch-cache=false")
        daemons.wait_for((self.dir / "etcd:1").exists, "etcd")
        daemons.start("api-server", command)

    def _start_controllers(self, daemons: Daemons) -> None:
        names = self.controllers if isinstance(self.controllers, str) else "*"
        grace = MISSED_HEARTBEATS * stand_in.heartbeat_seconds(len(self.nodes))
        command = control_plane.controller_manager(self.bin, self.kubeconfig, self.ca_file, names, grace)
        daemons.start("controller-manager", command)
        daemons.start("scheduler", control_plane.scheduler(self.bin, self.kubeconfig))

    def _api_server_is_ready(self) -> bool:
        try:
            self.api.request("GET", "/readyz")
            self.api.request("GET", "/api/v1/namespaces/default")
        except (ApiError, urllib3.exceptions.HTTPError):
            return False
        return True

    def _nodes_offer_gpus(self) -> bool:
        offering = 0
        for node in self.api.list("v1", "Node"):
            if GPU not in node["status"].get("capacity", {}):
                self.api.set_status(node, {"capacity": {GPU: str(self.gpus)}})
            # The kubelet copies capacity to allocatable, and admits GPU pods only from then on.
            elif GPU in node["status"]["allocatable"] and statuses.is_ready(node) and not node["spec"].get("taints"):
                offering += 1
        return offering == len(self.nodes)
