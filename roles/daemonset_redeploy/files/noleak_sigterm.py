"""Lets `finally` blocks run when Kubernetes stops a pod. Copy this file beside your program.

Python dies at SIGTERM without unwinding, and as a container's first process it ignores the signal until SIGKILL.

    def main():
        exit_on_sigterm()
        try:
            ...
        finally:
            delete_helper_pod()
"""

from __future__ import annotations

import signal
from types import FrameType


def exit_on_sigterm() -> None:
    """Make the first SIGTERM raise SystemExit(143), and later ones do nothing. Call it from the main thread."""
    if signal.getsignal(signal.SIGTERM) is not _let_cleanup_finish:
        signal.signal(signal.SIGTERM, _begin_exit)


def _begin_exit(number: int, _frame: FrameType | None) -> None:
    signal.signal(number, _let_cleanup_finish)
    raise SystemExit(128 + number)


def _let_cleanup_finish(_number: int, _frame: FrameType | None) -> None:
    """Not SIG_IGN, which the programs that the cleanup starts would inherit."""
