"""What it takes to bring one thing back, and the making of that change."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from .._core.deadline import Deadline
from .._core.errors import ActionFailed, TryAgain
from .._core.finding import Subject
from .._core.retry import with_retries
from .._history.history import History, requested
from .._kube.client.transport import RIGHTS_ADVICE, Transport
from .._kube.client.writes import Request, attempt

# The action of this module's own entries in the history.
UNDO = "undo"
# The server quotes what it refuses, and a manifest can hold secrets.
_QUOTED_VALUE = re.compile(r"((?:Invalid|Unsupported|Duplicate) value|Not found):.*", re.DOTALL)


class Step(NamedTuple):
    path: str
    request: Request


class Revival(NamedTuple):
    # As it was when it was stopped.
    subject: Subject
    # What the sweep did, or why there is nothing to do.
    story: str
    action: str = "none"
    steps: Sequence[Step] = ()
    keep: str = ""
    # What does not come back, a sentence each.
    lost: Sequence[str] = ()


class Reviver:
    def __init__(self, find: Callable[[], Revival], transport: Transport, deadline: Deadline, history: History | None):
        self._find = find
        self._transport = transport
        self._deadline = deadline
        self._history = history
        # Set once something has been, or may have been, changed. It stays true when `run` raises.
        self.begun: Revival | None = None

    def run(self, first: Revival) -> None:
        unused = [first]
        try:
            with_retries(partial(self._try, unused), self._deadline)
        except ActionFailed as failure:
            cause = _QUOTED_VALUE.sub(r"\1 (not shown)", str(failure))
            # An undo has no scope to narrow.
            cause = cause.replace(RIGHTS_ADVICE, "grant that right, or use credentials that have it")
            raise ActionFailed(f"Failed to {first.action.replace('_', ' ')} {first.subject}: {cause}") from None

    def _try(self, unused: list[Revival]) -> None:
        """Each request is tied to what was read, so a new try looks again."""
        revival = unused.pop() if unused else self._find()
        if not revival.steps:
            return
        with requested(self._history, revival.subject, UNDO, revival.story, [], self._transport.now()) as note_change:
            for step in revival.steps:
                try:
                    reply = attempt(self._transport, *step)
                except TryAgain as setback:
                    self.begun = revival if setback.maybe_applied else self.begun
                    raise
                if reply is None:
                    raise TryAgain("it was created or deleted between the last look and the action")
                self.begun = revival
            note_change()
