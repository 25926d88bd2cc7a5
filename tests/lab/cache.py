"""The folder that keeps downloaded programs between runs."""

import fcntl
import hashlib
import os
import platform
import shutil
import sys
from collections.abc import Callable
from pathlib import Path


def cache_dir() -> Path:
    if chosen := os.environ.get("NOLEAK_CACHE_DIR"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "noleak-lab"


def cached(name: str, recipe: object, build: Callable[[Path], None]) -> Path:
    """Return a folder that `build` has filled, once for each `recipe`, however many callers race for it."""
    digest = hashlib.sha256(repr((platform.machine(), recipe)).encode()).hexdigest()[:10]
    folder = cache_dir() / f"{name}-{digest}"
    # A marker, not a rename: installers write the final path into the files they unpack.
    complete = folder / ".complete"
    if complete.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            print(f"lab: fetching {name} into {folder}", file=sys.stderr, flush=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            complete.touch()
    return folder
