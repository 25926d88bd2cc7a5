"""What every lab has in common."""

import contextlib
from typing import Self


class Lab:
    """It runs inside a `with` block. If it fails to start, what it has started is stopped."""

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as cleanup:
            self._start(cleanup)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _start(self, cleanup: contextlib.ExitStack) -> None:
        raise NotImplementedError
