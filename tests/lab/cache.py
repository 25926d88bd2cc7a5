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
    """Return a folder that `build` has filled. It runs once for each `recipe`, even if many processes ask at once."""
    digest = hashlib.sha256(repr((platform.machine(), recipe)).encode()).hexdigest()[:10]
    folder = cache_dir() / f"{name}-{digest}"
    # The folder is built in place and then marked, because installers write its path into the files that they unpack.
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


def contents(*paths: Path) -> list[bytes]:
    """These files, and those in these folders. As part of a recipe, they make the cache build again after an edit."""
    files = (file for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path]))
    return [file.name.encode() + file.read_bytes() for file in files if file.is_file()]
