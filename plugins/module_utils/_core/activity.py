"""What a module is doing right now. It cannot print, so it leaves one line in a file for its action plugin."""

from __future__ import annotations

import contextlib
import os

PROGRESS_VARIABLE = "_NOLEAK_PROGRESS"


def announce(activity: str) -> None:
    path = os.environ.get(PROGRESS_VARIABLE)
    if path:
        # Never created here: on another machine the path means nothing.
        with contextlib.suppress(OSError), open(os.open(path, os.O_WRONLY | os.O_TRUNC | os.O_NOFOLLOW), "wb") as file:
            file.write(activity.encode(errors="replace"))
