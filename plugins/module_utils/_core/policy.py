"""The rules that a task runs, and the limits within which it acts on them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from .errors import InputError
from .finding import Finding
from .text import choices_hint, quoted


@dataclass(frozen=True)
class Rule:
    """A pure function from a snapshot to findings, named after that function."""

    find: Callable[[Any], Iterable[Finding]]
    reapable: bool = False
    # The rule that finds the same object once the work on it has begun.
    may_become: str = ""
    # What the observer must read for this rule, beyond what it always reads.
    needs: Callable[[Any], Iterable[Any]] = lambda snapshot: ()
    warnings: Callable[[Any], Iterable[str]] = lambda snapshot: ()

    @property
    def name(self) -> str:
        return self.find.__name__


@dataclass(frozen=True)
class Policy:
    min_age: float = 300
    reap: frozenset[str] = frozenset()
    skip: frozenset[str] = frozenset()
    max_owners: int = 100
    max_fleet_percent: float = 25
    concurrency: int = 16

    def check_rule_names(self, known: Sequence[Rule]) -> None:
        names = {rule.name for rule in known}
        reapable = {rule.name for rule in known if rule.reapable}
        for option, chosen, offered in (("skip", self.skip, names), ("reap", self.reap, reapable)):
            for name in sorted(chosen - offered):
                fault = "is not a suspect rule that can be acted on" if name in names else "is not a rule"
                raise InputError(f"{option} names {quoted(name)}, which {fault}; {choices_hint(name, offered)}")
        for name in sorted(self.reap & self.skip):
            raise InputError(f"{quoted(name)} is in both reap and skip; remove it from one.")

    def enabled(self, rules: Iterable[Rule]) -> list[Rule]:
        return [rule for rule in rules if rule.name not in self.skip]
