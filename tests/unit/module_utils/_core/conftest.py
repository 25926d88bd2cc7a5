import pytest

from support.stopped_clock import StoppedClock


@pytest.fixture
def clock(monkeypatch):
    return StoppedClock(monkeypatch)
