"""The lab's node image: Debian with systemd and containerd, Kubernetes, the images of its system pods, and node/."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from lab import image, programs
from lab.cache import cached, contents
from lab.daemons import SYSTEM_PATH

NAME = "localhost/kind-node:lab"
SETTINGS = {
    "Entrypoint": ["/usr/local/bin/boot-node"],
    "Env": ["container=docker", "PATH=/usr/local/bin:/usr/sbin:/usr/bin"],
    # systemd shuts down on this signal.
    "StopSignal": "SIGRTMIN+3",
}
OWN_FILES = Path(__file__).with_name("node")
# A node needs no Docker, and starts only the units that node.target names.
LEFT_OUT = ("./usr/*bin/docker*", "./usr/bin/kind", "./usr/bin/etcd", "./dev/*", "./*/systemd/system/*.wants")
LEFT_OUT += ("./usr/share/doc", "./usr/share/locale", "./usr/share/man")


def archive() -> Path:
    """The image, for `docker load`."""
    debian, kubernetes = programs.debian_with_docker(), programs.kubernetes()

    def build(folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            added = Path(scratch, "node")
            _write_added_files(added, debian, kubernetes)
            options = ["--anchored", "--wildcards", *(f"--exclude={pattern}" for pattern in LEFT_OUT)]
            layers = [Path(scratch, "debian.tar"), image.write_layer(added, Path(scratch, "added.tar"))]
            _output("tar", "-cf", layers[0], *options, "-C", debian, ".")
            image.write_archive(folder / "node.tar", layers, [NAME], **SETTINGS)

    recipe = (debian.parent.name, kubernetes.parent.name, contents(OWN_FILES, Path(__file__), Path(image.__file__)))
    return cached("kind-node", recipe, build) / "node.tar"


def _write_added_files(node: Path, debian: Path, kubernetes: Path) -> None:
    shutil.copytree(OWN_FILES, node)
    for folder in ("usr/bin", "etc/kubernetes/manifests", "opt/images/all", "opt/images/control-plane"):
        (node / folder).mkdir(parents=True)
    for name in ("kubeadm", "kubelet", "kubectl"):
        shutil.copy(kubernetes / name, node / "usr/bin")
    version = _output(kubernetes / "kubeadm", "version", "--output=short").strip()
    etcd_version = _output("chroot", debian, "etcd", "--version").splitlines()[0].split()[-1]
    (node / "kind/version").write_text(f"{version}\n")
    (node / "kind/etcd-version").write_text(f"{etcd_version}\n")

    everywhere, control_plane = node / "opt/images/all", node / "opt/images/control-plane"
    image.write_image(debian / "usr/bin/busybox", everywhere / "busybox.tar")
    _write_pod_image(control_plane, debian / "usr/bin/etcd", etcd_version, _with_libraries(debian, ["/usr/bin/etcd"]))
    # ldd says that conda-forge's programs are static, but they do need the loader.
    loader = _with_libraries(debian, ["/usr/bin/true"])
    for name in ("kube-apiserver", "kube-controller-manager", "kube-scheduler"):
        _write_pod_image(control_plane, kubernetes / name, version, loader)
    _write_pod_image(everywhere, kubernetes / "kube-proxy", version, _iptables(debian))


def _iptables(debian: Path) -> dict[str, Path]:
    extensions = [f"/{path.relative_to(debian)}" for path in debian.glob("usr/lib/*/xtables/*.so")]
    files = _with_libraries(debian, ["/usr/sbin/xtables-nft-multi", *extensions])
    program = files["/usr/sbin/xtables-nft-multi"]
    names = [f"{name}{suffix}" for name in ("iptables", "ip6tables") for suffix in ("", "-save", "-restore")]
    return files | {f"/usr/sbin/{name}": program for name in names}


def _with_libraries(debian: Path, files: Sequence[str]) -> dict[str, Path]:
    """{path in an image: file to copy} for these files of the Debian system, and the libraries that they load."""
    paths = sorted({*files, *re.findall(r"\s(/\S+) \(", _output("chroot", debian, "ldd", *files))})
    # Links are followed inside the Debian system. From outside, an absolute link would lead to the machine's file.
    targets = _output("chroot", debian, "realpath", *paths).splitlines()
    return {path: debian / target.lstrip("/") for path, target in zip(paths, targets, strict=True)}


def _write_pod_image(folder: Path, program: Path, version: str, files: Mapping[str, Path]) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        root = Path(scratch, "root")
        for path, source in {**files, f"/usr/local/bin/{program.name}": program}.items():
            copy = root / path.lstrip("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, copy)
        layer = image.write_layer(root, Path(scratch, "layer.tar"))
        tag = f"localhost/{program.name}:{version}"
        image.write_archive(folder / f"{program.name}.tar", [layer], [tag], Env=["PATH=/usr/local/bin:/usr/sbin"])


def _output(*command: str | Path) -> str:
    return subprocess.run(command, env={"PATH": SYSTEM_PATH}, check=True, stdout=subprocess.PIPE, text=True).stdout
