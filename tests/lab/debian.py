"""Debian packages in a folder. Nothing is installed on the machine, and no earlier `apt-get update` is needed."""

import os
import platform
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from lab.daemons import SYSTEM_PATH
from lab.errors import LabError
from lab.linux import UNSHARE

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def host_suite() -> str | None:
    """This machine's Debian release, such as "bookworm"; None if it is not Debian."""
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return None
    return release.get("VERSION_CODENAME") if release.get("ID") == "debian" and shutil.which("apt-get") else None


def unpack(packages: Sequence[str], prefix: Path, suite: str | None = None, dependencies: str | None = None) -> None:
    """Unpack `packages` of `suite` (default: this machine's). It does not need root.

    Of their dependencies, only those whose names match the regex `dependencies` are unpacked too.
    """
    if not host_suite():
        raise LabError(f"unpacking {', '.join(packages)} needs a Debian machine")
    with tempfile.TemporaryDirectory(dir=prefix) as scratch:
        state = Path(scratch)
        apt = _private_apt(state, suite or host_suite())
        _run([*apt, "update", "--error-on=any"])
        wanted = set(packages)
        if dependencies:
            plan = _run([*apt, "--simulate", "install", "--no-install-recommends", *packages])
            wanted |= {name for name in re.findall(r"^Inst (\S+)", plan, re.MULTILINE) if re.search(dependencies, name)}
        _run([*apt, "download", *sorted(wanted)], cwd=state)
        for archive in state.glob("*.deb"):
            _run(["dpkg", "-x", str(archive), str(prefix)])


def bootstrap(packages: Sequence[str], root: Path, suite: str) -> None:
    """Make a whole Debian system with `packages` in the new folder `root`. It needs root."""
    with tempfile.TemporaryDirectory(dir=root.parent) as tool:
        unpack(["mmdebstrap"], Path(tool))
        options = ["--quiet", "--mode=root", "--variant=essential", f"--include={','.join(packages)}"]
        options += ['--aptopt=Acquire::Retries "3"', "--dpkgopt=force-unsafe-io"]
        # mmdebstrap does not let packages start their daemons. Its mounts end with the namespaces.
        mmdebstrap = [*UNSHARE, "env", f"PATH={SYSTEM_PATH}", f"TMPDIR={tool}", f"{tool}/usr/bin/mmdebstrap"]
        _run([*mmdebstrap, *options, suite, str(root), _source(suite)])
    # The new system must not use this machine's mirror, name servers or identity.
    shutil.rmtree(root / "etc/apt")
    (root / "etc/resolv.conf").write_text("nameserver 127.0.0.1\n")
    (root / "etc/machine-id").write_text("")


def _source(suite: str | None) -> str:
    return f"deb [signed-by={KEYRING}] {_mirror()} {suite} main"


def _private_apt(state: Path, suite: str | None) -> list[str]:
    for folder in ("lists/partial", "cache/archives/partial", "empty"):
        (state / folder).mkdir(parents=True)
    (state / "status").touch()
    (state / "sources.list").write_text(f"{_source(suite)}\n")
    # The machine's update hooks would clean and refresh system folders.
    (state / "apt.conf").write_text(f"""
        #clear APT::Update::Pre-Invoke;
        #clear APT::Update::Post-Invoke;
        #clear APT::Update::Post-Invoke-Success;
        Dir::Etc::sourcelist "{state}/sources.list";
        Dir::Etc::sourceparts "{state}/empty";
        Dir::State::lists "{state}/lists";
        Dir::State::status "{state}/status";
        Dir::Cache "{state}/cache";
        Dir::Log "{state}";
        Acquire::Languages "none";
        Acquire::Retries "3";
    """)
    return ["apt-get", "-qq", "-c", str(state / "apt.conf")]


def _mirror() -> str:
    """The mirror this machine is set up to use. --no-release-info reads the sources, not the downloaded lists."""
    query = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    mirrors = _run([*query, f"Release: {host_suite()}", "Component: main"]).split()
    if not mirrors:
        raise LabError(f"apt has no source for Debian {host_suite()} main")
    # Vendors' repositories use the same suite and component names.
    return next((uri for uri in mirrors if uri.rstrip("/").endswith("/debian")), mirrors[0])


def _run(command: list[str], cwd: Path | None = None) -> str:
    done = subprocess.run(
        command, cwd=cwd, env={**os.environ, "LC_ALL": "C"}, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise LabError(f"{' '.join(command)} failed: {done.stderr.strip()}")
    return done.stdout
