"""Which programs the Kubernetes lab runs, and where they come from."""

from pathlib import Path

from lab import conda, debian
from lab.cache import cached

KUBERNETES = ("kubernetes-server ==1.34.3", "kubernetes-node ==1.34.3", "kubernetes-client ==1.34.3", "etcd ==3.4.16")
CONTAINER_RUNTIME = ("containerd", "runc", "busybox-static", "containernetworking-plugins")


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
