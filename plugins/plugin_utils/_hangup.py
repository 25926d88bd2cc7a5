"""Closes the connection to a head node when the playbook is killed, so that the module there notices and stops."""

from __future__ import annotations

import contextlib
import os
import signal
import threading
from collections.abc import Iterator
from pathlib import Path

from ..module_utils._core.lifeline import describe_controller, watch_playbook


@contextlib.contextmanager
def hanging_up_with(playbook: int | None) -> Iterator[None]:
    """A killed playbook leaves its workers, and their ssh, running."""
    finished = threading.Event()

    def watch(pid: int) -> None:
        playbook_is_gone = watch_playbook(describe_controller(pid))
        while not finished.wait(0.1):
            if playbook_is_gone():
                for child in _children():
                    with contextlib.suppress(OSError):
                        os.kill(child, signal.SIGKILL)
                os._exit(1)

    if playbook:
        threading.Thread(target=watch, args=(playbook,), daemon=True).start()
    try:
        yield
    finally:
        finished.set()


def _children() -> list[int]:
    children: list[int] = []
    for listing in Path("/proc/self/task").glob("*/children"):
        # A thread can end between the listing and the read.
        with contextlib.suppress(OSError):
            children += map(int, listing.read_text().split())
    return children
