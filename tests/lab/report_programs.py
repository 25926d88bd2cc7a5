"""The programs that read the reports: promtool and Chromium. Those on PATH, or else unpacked into the cache."""

import os
import shutil
from pathlib import Path

from lab import conda, debian
from lab.cache import cached

PROMETHEUS = ["prometheus>=2.45"]
BROWSER = ["chromium-headless-shell", "fonts-liberation"]
# Every library, less those that must match the machine's own loader and the graphics drivers.
BROWSER_NEEDS = r"^(chromium-common$|fontconfig-config$|lib(?!c6$|gcc-s|stdc\+\+|llvm|z3|gl1-mesa))"


def promtool() -> Path:
    if found := shutil.which("promtool"):
        return Path(found)
    if debian.host_suite():
        return cached("promtool", debian.host_suite(), _unpack_promtool) / "usr/bin/promtool"
    return cached("promtool", PROMETHEUS, lambda prefix: conda.install(PROMETHEUS, prefix)) / "bin/promtool"


def _unpack_promtool(prefix: Path) -> None:
    # Later releases of Debian give it a package of its own.
    debian.unpack(["prometheus"], prefix, dependencies="^promtool$")


def chromium() -> tuple[Path, dict[str, str]] | None:
    """The browser and the environment that it needs; None if there is none on PATH and this is not Debian."""
    for name in ("chromium", "chromium-browser", "google-chrome"):
        if found := shutil.which(name):
            return Path(found), dict(os.environ)
    if not debian.host_suite():
        return None
    tree = cached("chromium", (debian.host_suite(), BROWSER, BROWSER_NEEDS), _unpack_chromium)
    libraries = [*tree.glob("usr/lib/*-linux-gnu"), *tree.glob("lib/*-linux-gnu")]
    libraries += tree.glob("usr/lib/*-linux-gnu/pulseaudio")
    env = {"LD_LIBRARY_PATH": os.pathsep.join(map(str, libraries)), "FONTCONFIG_FILE": str(tree / "fonts.conf")}
    return tree / "usr/lib/chromium/chromium-headless-shell", {**os.environ, **env}


def _unpack_chromium(prefix: Path) -> None:
    debian.unpack(BROWSER, prefix, dependencies=BROWSER_NEEDS)
    (prefix / "fonts.conf").write_text(
        f"<fontconfig><dir>{prefix}/usr/share/fonts</dir><cachedir>{prefix}/font-cache</cachedir></fontconfig>"
    )
