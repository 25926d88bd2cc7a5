"""Which programs the labs run, and where they come from. Slurm needs more work: see lab.slurm_programs."""

from pathlib import Path

from lab import conda, debian
from lab.cache import cached

KUBERNETES = ("kubernetes-server ==1.34.3", "kubernetes-node ==1.34.3", "kubernetes-client ==1.34.3", "etcd ==3.4.16")
CONTAINER_RUNTIME = ("containerd", "runc", "busybox-static", "containernetworking-plugins")
PYTHON39 = ("python 3.9.* *_cpython",)
KIND_SUITE = "trixie"
KIND_PACKAGES = ("docker.io", "docker-cli", "kind", "systemd", "dbus", "mount", "iproute2", "iptables", "etcd-server")
KIND_PACKAGES += CONTAINER_RUNTIME


def kubernetes() -> Path:
    """The folder with etcd, kubectl and the Kubernetes daemons."""
    return cached("kubernetes", KUBERNETES, lambda prefix: conda.install(KUBERNETES, prefix)) / "bin"


def container_runtime() -> Path:
    """The root of an unpacked tree with containerd and what it needs."""
    return cached(
        "containerd",
        (debian.host_suite(), CONTAINER_RUNTIME),
        lambda prefix: debian.unpack(CONTAINER_RUNTIME, prefix, dependencies="^libseccomp"),
    )


def python39() -> Path:
    """The oldest Python that head nodes have, with nothing but its standard library."""
    return cached("python39", PYTHON39, lambda prefix: conda.install(PYTHON39, prefix)) / "bin/python3.9"


def debian_with_docker() -> Path:
    """The root of a Debian system with Docker and kind. It is also the base of the lab's node image."""
    recipe = (KIND_SUITE, KIND_PACKAGES)
    return (
        cached("kind-debian", recipe, lambda prefix: debian.bootstrap(KIND_PACKAGES, prefix / "root", KIND_SUITE))
        / "root"
    )
