"""The first process of the lab's namespaces. It runs Docker, and the kernel ends all containers when it ends."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from lab import cgroups

# A privileged container gets each device that Docker sees, so Docker sees no disk and no console.
DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "kmsg")
# The shell stays as the first process, because that one must reap orphans.
START_DOCKER = """
    umount --lazy /old
    ip link set lo up
    dockerd --bridge=none --storage-driver=overlay2 --exec-opt=native.cgroupdriver=cgroupfs &
    wait $!
"""


def mount(*arguments: str | Path) -> None:
    subprocess.run(["mount", "--no-mtab", *arguments], check=True)


def mount_root(debian: Path, state: Path) -> Path:
    """A throw-away overlay of the Debian system, in which Docker finds its own containerd, runc and iptables."""
    root = state / "root"
    for folder in ("root", "upper", "work", "data", "run"):
        (state / folder).mkdir()
    # Relative paths, because a comma or a colon in a path would be read as a separator.
    (state / "lower").symlink_to(debian)
    os.chdir(state)
    mount("-t", "overlay", "-o", "lowerdir=lower,upperdir=upper,workdir=work", "overlay", root)
    for folder in ("old", "var/lib/docker", "usr/lib/modules"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    mount("--bind", state / "data", root / "var/lib/docker")
    mount("--bind", state / "run", root / "run")
    mount("-t", "proc", "proc", root / "proc")
    mount("-t", "sysfs", "-o", "ro", "sysfs", root / "sys")
    mount("--rbind", cgroups.ROOT, root / "sys/fs/cgroup")
    mount("-t", "tmpfs", "-o", "mode=755", "tmpfs", root / "dev")
    subprocess.run(["cp", "--archive", *(f"/dev/{name}" for name in DEVICES), root / "dev"], check=True)
    (root / "dev/fd").symlink_to("/proc/self/fd")
    return root


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--state", "--debian"):
        parser.add_argument(option, type=Path, required=True)
    options = parser.parse_args()
    if os.getpid() != 1:
        sys.exit("lab.kind.engine mounts over system folders, so it runs only in the namespaces that KindLab makes")
    cgroups.enter(options.state.name)
    os.chdir(mount_root(options.debian, options.state))
    # With only a chroot, `docker exec` would start in the wrong root.
    subprocess.run(["pivot_root", ".", "old"], check=True)
    os.execve("/bin/sh", ["sh", "-ec", START_DOCKER], {"PATH": "/usr/sbin:/usr/bin"})


if __name__ == "__main__":
    main()
