"""The first process of the namespaces in which real kubelets run. The kernel ends all of them when it ends."""

import argparse
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from lab import cgroups, linux, node_config, relay
from lab.image import write_image
from lab.wait import until

# A kubelet rewrites these kernel settings unless they already have these values.
KERNEL_SETTINGS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1000000,
    "kernel/keys/root_maxbytes": 25000000,
}
PRIVATE = Path("/run/lab")


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def shield_host() -> None:
    """Give the daemons private copies of the fixed folders and the kernel settings that they write to."""
    for folder in ("/run", "/var/log"):
        run("mount", "--no-mtab", "-t", "tmpfs", "tmpfs", folder)
    for folder in ("upper", "work"):
        (PRIVATE / folder).mkdir(parents=True)
    # An overlay keeps /var/lib readable, which matters where a home folder lies in it.
    layers = f"lowerdir=/var/lib,upperdir={PRIVATE}/upper,workdir={PRIVATE}/work"
    run("mount", "--no-mtab", "-t", "overlay", "-o", layers, "overlay", "/var/lib")
    for setting, value in KERNEL_SETTINGS.items():
        copy = PRIVATE / setting.replace("/", ".")
        copy.write_text(f"{value}\n")
        run("mount", "--no-mtab", "--bind", copy, f"/proc/sys/{setting}")


def make_network(busybox: Path, nodes: int, state: Path, api_port: int) -> None:
    host_network = os.open("/proc/self/ns/net", os.O_RDONLY)
    linux.unshare(linux.CLONE_NEWNET)
    run(busybox, "ip", "link", "set", "lo", "up")
    for address in (node_config.API_ADDRESS, *map(node_config.node_address, range(1, nodes + 1))):
        run(busybox, "ip", "address", "add", f"{address}/32", "dev", "lo")
    relay.relay_to_api_server((node_config.API_ADDRESS, 443), host_network, api_port)
    relay.relay_from_api_server(state / "nodes.sock")


def start(log: Path, *command: str | Path) -> subprocess.Popen:
    with open(log, "ab") as output:
        return subprocess.Popen(command, stdout=output, stderr=output)


def start_containerd(name: str, number: int, state: Path, runtime: Path) -> subprocess.Popen:
    folder = PRIVATE / name
    folder.mkdir()
    config = node_config.write_containerd_config(folder, number, runtime)
    daemon = start(state / f"{name}-containerd.log", "containerd", "--config", config)
    until((folder / "containerd.sock").exists, f"containerd on {name}")
    run("ctr", "--address", folder / "containerd.sock", "--namespace=k8s.io", "images", "import", PRIVATE / "image.tar")
    return daemon


def start_kubelet(name: str, number: int, state: Path, kubelet: Path) -> subprocess.Popen:
    folder = PRIVATE / name
    return start(
        state / f"{name}-kubelet.log",
        kubelet,
        f"--config={node_config.write_kubelet_config(folder, number)}",
        f"--kubeconfig={state}/kubelet.kubeconfig",
        f"--root-dir={folder}/kubelet",
        f"--cert-dir={folder}/pki",
        f"--hostname-override={name}",
        f"--node-ip={node_config.node_address(number)}",
        "--oom-score-adj=0",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--state", "--runtime", "--kubelet"):
        parser.add_argument(option, type=Path, required=True)
    parser.add_argument("--api-port", type=int, required=True)
    parser.add_argument("nodes", nargs="+")
    options = parser.parse_args()
    if os.getpid() != 1:
        sys.exit("lab.node_host mounts over system folders, so it runs only in the namespaces that KubeLab makes")
    state, runtime = options.state, options.runtime
    busybox = next(path for path in (runtime / "usr/bin/busybox", runtime / "bin/busybox") if path.exists())

    cgroups.enter(state.name)
    shield_host()
    make_network(busybox, len(options.nodes), state, options.api_port)
    write_image(busybox, PRIVATE / "image.tar")
    os.environ["PATH"] = f"{runtime}/usr/bin:{runtime}/usr/sbin:{os.environ['PATH']}"
    os.environ["LD_LIBRARY_PATH"] = f"{runtime}/usr/lib/{sysconfig.get_config_var('MULTIARCH')}"
    numbered = list(enumerate(options.nodes, 1))
    daemons = [start_containerd(name, number, state, runtime) for number, name in numbered]
    # A kubelet that starts before the API server backs off for seconds.
    until((state / "kubelet.kubeconfig").exists, "the API server", timeout=300)
    daemons += [start_kubelet(name, number, state, options.kubelet) for number, name in numbered]

    commands = {daemon.pid: daemon.args for daemon in daemons}
    while (ended := os.wait()[0]) not in commands:  # Orphans come to the first process to be reaped.
        pass
    sys.exit(f"ended: {commands[ended]!r}")


if __name__ == "__main__":
    main()
