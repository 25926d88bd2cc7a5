"""Shows what a module is doing once it has run for a while."""

from __future__ import annotations

import contextlib
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from ..module_utils._core.text import printable
from ..module_utils._core.times import format_duration
from ._ansible_api import run_folder

_QUIET_AT_FIRST = 8.0
_INTERVAL = 10.0


@contextlib.contextmanager
def showing_progress(show: Callable[[str], None]) -> Iterator[str]:
    """Yields the path of the file in which a module on this machine can say what it is doing."""
    finished = threading.Event()
    started = time.monotonic()

    def report(path: Path) -> None:
        pause = _QUIET_AT_FIRST
        while not finished.wait(pause):
            with contextlib.suppress(OSError):
                activity = printable(path.read_text(errors="replace")) or "still working"
                show(f"{activity} ({format_duration(time.monotonic() - started)})")
            pause = _INTERVAL

    with tempfile.NamedTemporaryFile(dir=run_folder(), prefix="progress-") as file:
        reporter = threading.Thread(target=report, args=(Path(file.name),), daemon=True)
        reporter.start()
        try:
            yield file.name
        finally:
            finished.set()
            reporter.join()
