"""Unpack Debian packages into a folder. Installs nothing, and works without root or an earlier `apt-get update`."""

import os
import platform
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from lab.errors import LabError

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def host_suite() -> str | None:
    """This machine's Debian release, such as "bookworm"; None if it is not Debian."""
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return None
    return release.get("VERSION_CODENAME") if release.get("ID") == "debian" and shutil.which("apt-get") else None


def unpack(packages: Sequence[str], prefix: Path, suite: str | None = None, dependencies: str | None = None) -> None:
    """Unpack `packages` of `suite` (default: this machine's), and the dependencies whose names match that regex."""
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


def _private_apt(state: Path, suite: str | None) -> list[str]:
    for folder in ("lists/partial", "cache/archives/partial", "empty"):
        (state / folder).mkdir(parents=True)
    (state / "status").touch()
    (state / "sources.list").write_text(f"deb [signed-by={KEYRING}] {_mirror()} {suite} main\n")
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
