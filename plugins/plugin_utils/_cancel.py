"""Makes sure that Ansible's worker acts on a cancel while it waits for a module."""

from __future__ import annotations

import contextlib
import os
import signal
import threading
from collections.abc import Iterator

_CANCELS = (signal.SIGINT, signal.SIGTERM)


@contextlib.contextmanager
def waking_on_cancel() -> Iterator[None]:
    """Repeats a cancel to the main thread, if the worker still waits a moment after it.

    Any thread can receive a signal, but only the main thread runs Ansible's handler, and it stays blocked. The playbook
    would then wait for the worker, and the module would go on.
    """
    main = threading.get_ident()
    finished = threading.Event()
    reader, writer = os.pipe()
    os.set_blocking(writer, False)

    def watch() -> None:
        while received := os.read(reader, 1):
            if received[0] in _CANCELS and not finished.wait(0.1):
                signal.pthread_kill(main, received[0])
                return

    previous = signal.set_wakeup_fd(writer)
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        signal.set_wakeup_fd(previous)
        os.close(writer)
        watcher.join()
        os.close(reader)
