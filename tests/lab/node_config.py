"""Addresses in the nodes' network namespace, and the configuration of one node's containerd and kubelet."""

import json
from pathlib import Path

from lab.objects import IMAGE

SERVICE_RANGE = "10.96.0.0/16"
API_ADDRESS = "10.96.0.1"  # The `kubernetes` Service, so in-cluster clients work without kube-proxy.
API_URL = f"https://{API_ADDRESS}:443"
MAX_PODS = 250


def node_address(number: int) -> str:
    return f"10.243.0.{number}"


def write_containerd_config(folder: Path, number: int, runtime: Path) -> Path:
    ipam = {"type": "host-local", "dataDir": f"{folder}/ipam", "subnet": f"10.244.{number}.0/24"}
    plugin = {"type": "ptp", "ipam": {**ipam, "routes": [{"dst": "0.0.0.0/0"}]}}
    (folder / "cni").mkdir()
    (folder / "cni/10.conflist").write_text(json.dumps({"cniVersion": "1.0.0", "name": "lab", "plugins": [plugin]}))
    path = folder / "containerd.toml"
    path.write_text(f"""
        version = 2
        root = "{folder}/containerd"
        state = "{folder}/state"
        # Probing for these would load kernel modules on the host.
        disabled_plugins = ["io.containerd.snapshotter.v1.aufs", "io.containerd.snapshotter.v1.zfs"]
        [grpc]
        address = "{folder}/containerd.sock"
        [plugins."io.containerd.internal.v1.opt"]
        path = "{folder}/opt"
        [plugins."io.containerd.grpc.v1.cri"]
        sandbox_image = "{IMAGE}"
        restrict_oom_score_adj = true
        disable_apparmor = true
        disable_hugetlb_controller = true
        [plugins."io.containerd.grpc.v1.cri".cni]
        bin_dir = "{runtime}/usr/lib/cni"
        conf_dir = "{folder}/cni"
    """)
    return path


def write_kubelet_config(folder: Path, number: int) -> Path:
    config = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "containerRuntimeEndpoint": f"unix://{folder}/containerd.sock",
        "address": node_address(number),
        "healthzPort": 0,
        "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
        "cgroupsPerQOS": False,
        "enforceNodeAllocatable": [],
        "failSwapOn": False,
        "localStorageCapacityIsolation": False,
        "makeIPTablesUtilChains": False,
        "imageGCHighThresholdPercent": 100,
        "evictionHard": {"memory.available": "1Mi"},
        "podLogsDir": f"{folder}/logs",
        "volumePluginDir": f"{folder}/volumes",
        "resolvConf": "",
        "maxPods": MAX_PODS,
        "kubeAPIQPS": 500,
        "kubeAPIBurst": 1000,
        "nodeLeaseDurationSeconds": 8,  # Renewed after a quarter of this.
        "nodeStatusUpdateFrequency": "1s",
        "featureGates": {"KubeletInUserNamespace": True},
    }
    path = folder / "kubelet.json"
    path.write_text(json.dumps(config))
    return path
