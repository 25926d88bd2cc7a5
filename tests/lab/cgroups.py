"""Each lab has one cgroup in every hierarchy. Its containers' cgroups are inside that one, and are removed with it."""

import contextlib
import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from lab import linux

ROOT = Path("/sys/fs/cgroup")
KUBELET_CONTROLLERS = {"cpu", "cpuset", "memory", "pids"}


class Hierarchy(NamedTuple):
    mount: Path
    controllers: str  # Empty for cgroup v2.
    parent: Path  # Where a lab's cgroup goes.


def is_v2() -> bool:
    return (ROOT / "cgroup.controllers").exists()


def hierarchies() -> list[Hierarchy]:
    if is_v2():
        # In v2, a cgroup with processes cannot enable controllers for its children. Ours has some, so use the root.
        return [Hierarchy(ROOT, "", ROOT)]
    found = []
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, own = line.split(":", 2)
        mount = ROOT / (controllers.removeprefix("name=") or "unified")
        if (mount / "cgroup.procs").exists():
            # Below our own cgroup, so that its limits apply. In a container, the mount itself may be that cgroup.
            parent = mount / own.lstrip("/")
            found.append(Hierarchy(mount, controllers, parent if parent.is_dir() else mount))
    return found


def usable() -> bool:
    found = hierarchies()
    offered = {name for hierarchy in found for name in hierarchy.controllers.split(",")}
    if found and found[0].mount == ROOT:
        offered = set((ROOT / "cgroup.subtree_control").read_text().split())
    return offered >= KUBELET_CONTROLLERS and all(os.access(hierarchy.parent, os.W_OK) for hierarchy in found)


def enter(name: str) -> None:
    """Create the cgroup, join it, and mount it as the root. Call it only in a private mount namespace."""
    found = hierarchies()
    for hierarchy in found:
        group = hierarchy.parent / name
        group.mkdir()
        if "cpuset" in hierarchy.controllers:
            for setting in ("cpuset.cpus", "cpuset.mems"):
                (group / setting).write_text((hierarchy.parent / setting).read_text())
        (group / "cgroup.procs").write_text("0")
    linux.unshare(linux.CLONE_NEWCGROUP)
    subprocess.run(["umount", "--no-mtab", "--recursive", ROOT], check=True)
    if found[0].mount == ROOT:
        subprocess.run(["mount", "--no-mtab", "-t", "cgroup2", "cgroup2", ROOT], check=True)
        (ROOT / "daemons").mkdir()
        (ROOT / "daemons/cgroup.procs").write_text("0")
        (ROOT / "cgroup.subtree_control").write_text(" ".join(f"+{name}" for name in KUBELET_CONTROLLERS))
        return
    subprocess.run(["mount", "--no-mtab", "-t", "tmpfs", "tmpfs", ROOT], check=True)
    for mount, controllers, _ in found:
        mount.mkdir()
        kind = ["cgroup", "-o", controllers] if controllers else ["cgroup2"]
        subprocess.run(["mount", "--no-mtab", "-t", *kind, "cgroup", mount], check=True)
        if "," in controllers:
            for controller in controllers.split(","):
                (ROOT / controller).symlink_to(mount.name)


def daemons(name: str) -> list[int]:
    """The ids of the process that called `enter` and of those that it started. Containers are not included."""
    hierarchy = hierarchies()[0]
    group = hierarchy.parent / name / ("daemons" if hierarchy.mount == ROOT else "")
    return sorted(map(int, (group / "cgroup.procs").read_text().split()))


def remove(name: str) -> None:
    deadline = time.monotonic() + 10
    for hierarchy in hierarchies():
        group = hierarchy.parent / name
        # A cgroup stays busy for a moment after its last process has gone.
        while group.exists() and time.monotonic() < deadline:
            for folder, _, _ in os.walk(group, topdown=False):
                with contextlib.suppress(OSError):
                    os.rmdir(folder)
            if group.exists():
                time.sleep(0.05)
