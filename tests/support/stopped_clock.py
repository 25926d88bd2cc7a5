"""A clock that moves only when something sleeps, so that a test never waits and always sees the same times."""

import time
from datetime import UTC, datetime
from types import SimpleNamespace

from ansible_collections.noleak.cluster.plugins.module_utils._core.deadline import Deadline

START = datetime(2030, 1, 1, tzinfo=UTC).timestamp()


class StoppedClock:
    def __init__(self, monkeypatch):
        self.elapsed = 0.0
        monkeypatch.setattr(time, "time", lambda: START + self.elapsed)
        monkeypatch.setattr(time, "monotonic", lambda: self.elapsed)
        monkeypatch.setattr(time, "sleep", self.advance)
        # With no threads, calls always come in the same order, and only one of them moves the clock at a time.
        monkeypatch.setattr(Deadline, "map", lambda _, function, items, concurrency: [*map(function, list(items))])
        monkeypatch.setattr(Deadline, "start", _call_at_once)

    def advance(self, seconds):
        self.elapsed += seconds


def _call_at_once(deadline, function):
    deadline.check()
    value = function()
    return SimpleNamespace(result=lambda limit=None: value)
