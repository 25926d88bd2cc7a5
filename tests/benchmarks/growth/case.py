"""What a case is, and the surroundings in which it runs."""

import contextlib
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._usage import settings as usage_settings

from benchmarks.measure import InvalidRun
from support.memory_meter import MemoryMeter
from support.stopped_clock import StoppedClock

# No cap and no bound on the result cuts the work short.
UNLIMITED = {"min_age": 0, "max_owners": 10**6, "max_fleet_percent": 100, "max_findings": 20_000, "timeout": "1h"}
# Nothing is sent there, because the meter is in memory. The whole fleet may be idle.
_USAGE = {"prometheus_url": "http://prometheus.invalid", "max_idle_percent": 100}
# Such a run first loads the certificates for TLS, which would drown a small case.
MEASURED = {"usage": _USAGE, "weight": 3}


class Surroundings:
    """With the stopped clock the product never waits, and does all of its work in the calling thread."""

    def __init__(self, cleanup: contextlib.ExitStack):
        self.enter = cleanup.enter_context
        patches = self.enter(pytest.MonkeyPatch.context())
        self.clock, self.meter = StoppedClock(patches), MemoryMeter()
        patches.setattr(usage_settings, "PrometheusMeter", lambda *_: self.meter)
        self._root = self.enter(tempfile.TemporaryDirectory(prefix="noleak-growth-"))

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._root))


class Work(NamedTuple):
    # It can be called again and again, and counts what it has found.
    run: Callable[[], Mapping[str, int]]
    expected: Mapping[str, int]


class Case(NamedTuple):
    system: str
    # The name of the rule, if it is about one.
    subject: str
    shape: str
    build: Callable[[Surroundings, int], Work]
    # Cheap cases are built this many times larger, so that their time can be measured.
    weight: int = 1

    @property
    def name(self) -> str:
        return f"{self.system}: {self.subject}, {self.shape}"

    @contextlib.contextmanager
    def at_sizes(self, *sizes: int) -> Iterator[list[Callable[[], Mapping[str, int]]]]:
        """For each size, a function that does the work and checks what was found. Each has been called once."""
        with contextlib.ExitStack() as cleanup:
            around, runs = Surroundings(cleanup), []
            for size in sizes:
                runs.append(partial(self._checked, self.build(around, size)))
                runs[-1]()
            yield runs

    def _checked(self, work: Work) -> Mapping[str, int]:
        if (found := dict(work.run())) != dict(work.expected):
            raise InvalidRun(f"{self.name} gave {found}, and not {dict(work.expected)}")
        return found


def outcomes(result: Mapping) -> Counter[str]:
    """Such as {"owner_gone planned": 100}. A problem is counted too, so that it spoils the comparison."""
    return Counter([*(f"{each['rule']} {each['outcome']}" for each in result["findings"]), *result["problems"]])
