"""The rules that a task runs, and the limits within which it acts on them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from .approval import Approval
from .errors import InputError
from .finding import AnyFinding
from .policy_list import Entry, Mode, PolicyList
from .site import InNamespace, Sites
from .system import View
from .text import choices_hint, quoted

_SnapshotT_contra = TypeVar("_SnapshotT_contra", contravariant=True)


@dataclass(frozen=True)
class Rule(Generic[_SnapshotT_contra]):
    """A pure function from a snapshot to findings, named after that function."""

    find: Callable[[_SnapshotT_contra], Iterable[AnyFinding]]
    # It finds suspects, and `reap` may name it.
    reapable: bool = False
    # It runs only for something that the operator has named, so `skip` cannot name it.
    on_request: bool = False
    # Healthy work passes through the state that it finds, so a suspect is left out until it is `min_age` old.
    hides_young: bool = False
    # The rule that finds the same object once the work on it has begun.
    may_become: str = ""
    warnings: Callable[[_SnapshotT_contra], Iterable[str]] = lambda snapshot: ()
    # Its findings are dropped where another rule stops all of the same work.
    gives_way: bool = False
    # It finds a fault of its own. If another rule finds the same subject, only one can act, and both are listed.
    stands_apart: bool = False
    # By subject id, why it lacks the evidence to say yes or no. The notice of such a subject is not withdrawn.
    undecided: Callable[[_SnapshotT_contra], Mapping[str, str]] = lambda snapshot: {}

    @property
    def name(self) -> str:
        return self.find.__name__

    def findings_in(self, snapshot: _SnapshotT_contra) -> Iterable[AnyFinding]:
        return self.find(snapshot)


_RuleT = TypeVar("_RuleT", bound=Rule[Any])


class Terms(NamedTuple):
    """The limits that apply to one finding."""

    min_age: float
    notice: float
    mode: Mode = Mode.RELEASE
    # Whether the rule's suspects are released.
    reaps: bool = False
    # The name of the policy that decided. Empty if none matches.
    policy: str = ""
    # Why that policy has a say, if it is not the finding's own.
    because: str = ""
    # Set if a failed read hides which policy matches.
    unknown: str = ""
    idle_for: float = 0


@dataclass(frozen=True)
class Policy:
    min_age: float = 300
    notice: float = 0
    reap: frozenset[str] = frozenset()
    skip: frozenset[str] = frozenset()
    max_owners: int = 100
    max_fleet_percent: float = 25
    concurrency: int = 16
    policies: PolicyList = field(default_factory=PolicyList)
    approval: Approval | None = None
    rules_of_other_tasks: frozenset[str] = frozenset()
    # From the option `usage`.
    idle_for: float = 0

    @property
    def gives_notices(self) -> bool:
        return bool(self.notice) or any(entry.notice for entry in self.policies.entries)

    def may_reap(self, rule: str) -> bool:
        return rule in self.reap or any(rule in entry.reap for entry in self.policies.entries)

    @property
    def longest_min_age(self) -> float:
        return max([self.min_age, *(entry.min_age or 0 for entry in self.policies.entries)])

    def terms_for(self, finding: AnyFinding, rule: str, view: View[Any]) -> Terms:
        return self.terms_at(view.sites_of(finding), rule) if self.policies.entries else self._terms_of(None, rule)

    def terms_at(self, sites: Sites, rule: str) -> Terms:
        if (sites, rule) not in self._decided:
            self._decided[sites, rule] = self._decide(sites, rule)
        return self._decided[sites, rule]

    @cached_property
    def _decided(self) -> dict[tuple[Sites, str], Terms]:
        return {}

    def _decide(self, sites: Sites, rule: str) -> Terms:
        """Where several policies have a say, the strictest value of each setting holds."""
        own, others = [], []
        for site in sites.own:
            certain, possible = self.policies.matches(site, rule)
            own.append(self._terms_of(certain, rule))
            if possible and isinstance(site, InNamespace):
                return own[0]._replace(
                    mode=Mode.RELEASE,
                    reaps=own[0].reaps or any(rule in entry.reap for entry in possible),
                    policy="",
                    unknown=f"could not read the labels of {site.name}, which the policy {possible[0].name} needs",
                )
            others += [(entry, "its account or partition is not known") for entry in possible]
        for site, its_rule in sites.followers:
            matches = (self.policies.matches(site, name) for name in (rule, its_rule))
            entries = (entry for certain, possible in matches for entry in (certain, *possible) if entry)
            others += [(entry, "a job that waits for it would never start") for entry in entries]
        if all(terms.mode is Mode.IGNORE for terms in own):
            return min(own, key=lambda terms: terms.policy)
        # The other policies can hold a finding back. They need not opt in to it.
        every = [
            *sorted(own, key=lambda terms: (not terms.policy, terms.policy)),
            *sorted(self._terms_of(entry, rule)._replace(reaps=True, because=why) for entry, why in others),
        ]
        some_reap = any(terms.reaps for terms in own)
        strictest = max(
            every, key=lambda t: (t.mode is not Mode.RELEASE, some_reap and not t.reaps, t.min_age, t.notice)
        )
        return strictest._replace(
            min_age=max(terms.min_age for terms in every),
            notice=max(terms.notice for terms in every),
            idle_for=max(terms.idle_for for terms in every),
            mode=Mode.RELEASE if strictest.mode is Mode.RELEASE else Mode.REPORT,
            reaps=all(terms.reaps for terms in own),
        )

    def _terms_of(self, entry: Entry | None, rule: str) -> Terms:
        if entry is None:
            return Terms(self.min_age, self.notice, reaps=rule in self.reap, idle_for=self.idle_for)
        return Terms(
            self.min_age if entry.min_age is None else entry.min_age,
            self.notice if entry.notice is None else entry.notice,
            entry.mode,
            rule in self.reap or rule in entry.reap,
            entry.name,
            idle_for=entry.idle_for or self.idle_for,
        )

    def check_rule_names(self, is_reapable: Mapping[str, bool]) -> None:
        """`is_reapable` has the name of every rule."""
        names = set(is_reapable)
        reapable = {name for name in names if is_reapable[name]}
        for option, chosen, offered in (("skip", self.skip, names), ("reap", self.reap, reapable)):
            for name in sorted(chosen - offered):
                fault = "is not a suspect rule that can be acted on" if name in names else "is not a rule"
                raise InputError(f"{option} names {quoted(name)}, which {fault}; {choices_hint(name, offered)}")
        for name in sorted(self.reap & self.skip):
            raise InputError(f"{quoted(name)} is in both reap and skip; remove it from one.")

    def enabled(self, rules: Iterable[_RuleT]) -> list[_RuleT]:
        return [rule for rule in rules if rule.name not in self.skip]
