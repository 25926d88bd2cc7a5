"""What was planted, and what a product planned to do to it."""

import contextlib
import random
import traceback
from collections import Counter
from dataclasses import dataclass, field, fields
from typing import NamedTuple


class Fleet(NamedTuple):
    seed: int
    system: str
    shapes: tuple


class Plot:
    """One shape in one fleet. Its seed and its shape fix all of its choices, so that it can be planted alone."""

    def __init__(self, seed, shape):
        self.seed, self.shape = seed, shape.__name__
        self.random = random.Random(f"{seed} {self.shape}")
        # The ids by which findings name what it made.
        self.ids = set()
        # {id: the rule that must plan to release it}
        self.controls = {}
        # The ids of healthy work, about which there must be no finding at all.
        self.healthy = set()

    def pick(self, *choices):
        return self.random.choice(choices)

    def maybe(self, chance=0.5):
        return self.random.random() < chance

    @contextlib.contextmanager
    def planting(self):
        try:
            yield
        except Exception as error:
            error.add_note(f"while planting --seed {self.seed} --fleets 1 --shape {self.shape}")
            raise

    def describe(self):
        return ""


class Failure(NamedTuple):
    """A planned change to live work. Without a shape, a run that failed or that missed a control leak."""

    seed: int | None
    shape: str | None
    run: str
    what: str
    planted: str = ""


@dataclass
class Verdict:
    fleets: Counter = field(default_factory=Counter)
    shapes: Counter = field(default_factory=Counter)
    runs: Counter = field(default_factory=Counter)
    scoped_fleets: int = 0
    controls_found: int = 0
    failures: list = field(default_factory=list)

    def judge(self, run, result, plots, rules=None, id_of=lambda finding: finding["id"]):
        """Only control leaks may be planned, and each must be. `rules` limits them to those that this run has."""
        self.runs[run] += 1
        seed = plots[0].seed if len({plot.seed for plot in plots}) == 1 else None
        if result.failed or result.get("findings_omitted"):
            self.failures.append(Failure(seed, None, run, f"the run failed: {result.get('msg', 'findings omitted')}"))
        planned = {id_of(each): each for each in result.get("findings", ()) if each["outcome"] == "planned"}
        found = {id_of(each): each for each in result.get("findings", ())}
        for plot in plots:
            for control, rule in plot.controls.items():
                if planned.pop(control, None):
                    self.controls_found += 1
                elif (rules is None or rule in rules) and not result.failed:
                    self.failures.append(Failure(plot.seed, None, run, f"it missed a control leak of {rule}"))
            for flagged in map(found.get, plot.healthy & found.keys()):
                self.fail(plot, run, f"{flagged['rule']} flags {flagged['name']}: {flagged['evidence']}")
            for live in plot.ids & planned.keys():
                self.fail(plot, run, _change(planned.pop(live)))
        self.failures += (Failure(seed, None, run, _change(finding)) for finding in planned.values())

    def fail(self, plot, run, what):
        self.failures.append(Failure(plot.seed, plot.shape, run, what, plot.describe()))

    def add(self, other):
        for each in fields(self):
            setattr(self, each.name, getattr(self, each.name) + getattr(other, each.name))

    @property
    def failed_shapes(self):
        """In how many fleets each shape failed."""
        return Counter(shape for _, shape in {failure[:2] for failure in self.failures} if shape)


@contextlib.contextmanager
def surviving(verdicts, what, seed=None):
    """An error of the campaign itself is a failure, and ends only this block."""
    try:
        yield
    except Exception:
        for verdict in verdicts:
            verdict.failures.append(Failure(seed, None, what, f"HARNESS ERROR: {traceback.format_exc(limit=-6)}"))


def _change(finding):
    return f"{finding['rule']} plans to {finding['action']} {finding['kind']} {finding['name']}: {finding['evidence']}"
