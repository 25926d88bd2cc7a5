"""Command lines for etcd, the API server, the controller manager and the scheduler."""

import json
from pathlib import Path

from lab.node_config import SERVICE_RANGE
from lab.pki import write_key

# A Unix socket in the state folder: etcd has no authentication, so it gets no port. It insists on NAME:NUMBER.
ETCD = "unix://etcd:1"
CLIENT_OPTIONS = ("--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=1000")


def etcd(programs: Path) -> list[object]:
    return [
        programs / "etcd",
        "--data-dir=etcd",
        f"--listen-client-urls={ETCD}",
        f"--advertise-client-urls={ETCD}",
        "--listen-peer-urls=unix://etcd:2",
        "--initial-advertise-peer-urls=unix://etcd:2",
        "--initial-cluster=default=unix://etcd:2",
        "--enable-grpc-gateway=false",
        "--quota-backend-bytes=8000000000",
        "--unsafe-no-fsync",
        # This etcd cannot be asked for progress, and without news of it a watch that names no version times out.
        "--experimental-watch-progress-notify-interval=1s",
        "--heartbeat-interval=20",
        "--election-timeout=100",
    ]


def api_server(
    programs: Path, state: Path, port: int, token: str, ca_file: Path, serving: tuple[Path, Path], mount_tokens: bool
) -> list[object]:
    (state / "tokens.csv").write_text(f'{token},admin,1,"system:masters"\n')
    write_key(state / "accounts.key")
    # Whatever the server sends to nodes, pods or Services goes into the nodes' namespace, never to the host's network.
    connection = {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": str(state / "nodes.sock")}}}
    egress = {
        "apiVersion": "apiserver.k8s.io/v1beta1",
        "kind": "EgressSelectorConfiguration",
        "egressSelections": [{"name": "cluster", "connection": connection}],
    }
    (state / "egress.json").write_text(json.dumps(egress))
    return [
        programs / "kube-apiserver",
        f"--etcd-servers={ETCD}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--secure-port={port}",
        f"--tls-cert-file={serving[0]}",
        f"--tls-private-key-file={serving[1]}",
        f"--client-ca-file={ca_file}",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        "--endpoint-reconciler-type=none",
        f"--service-cluster-ip-range={SERVICE_RANGE}",
        "--service-account-key-file=accounts.key",
        "--service-account-signing-key-file=accounts.key",
        "--service-account-issuer=https://kubernetes.default.svc",
        "--egress-selector-config-file=egress.json",
        "--kubelet-preferred-address-types=InternalIP",
        # The first would keep new nodes unschedulable until a controller has looked at them.
        "--disable-admission-plugins=TaintNodesByCondition" + ("" if mount_tokens else ",ServiceAccount"),
        "--profiling=false",
    ]


def controller_manager(programs: Path, kubeconfig: Path, ca_file: Path, controllers: str, grace: int) -> list[object]:
    return [
        programs / "kube-controller-manager",
        f"--kubeconfig={kubeconfig}",
        *CLIENT_OPTIONS,
        f"--controllers={controllers}",
        f"--root-ca-file={ca_file}",
        "--service-account-private-key-file=accounts.key",
        "--flex-volume-plugin-dir=flex-volumes",  # The default is a system folder, which it would create.
        "--node-monitor-period=1s",
        f"--node-monitor-grace-period={grace}s",
        "--node-eviction-rate=100",
    ]


def scheduler(programs: Path, kubeconfig: Path) -> list[object]:
    return [programs / "kube-scheduler", f"--kubeconfig={kubeconfig}", *CLIENT_OPTIONS]
