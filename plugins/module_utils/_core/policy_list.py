"""The entries of `policies`, and which of them have a say about a finding."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from fnmatch import fnmatchcase
from glob import has_magic
from typing import NamedTuple

from .glob_index import GlobIndex
from .label_selector import LabelSelector
from .site import InNamespace, InPartition, Site


class Mode(str, Enum):
    RELEASE = "release"
    REPORT = "report"
    IGNORE = "ignore"


@dataclass(frozen=True)
class Match:
    """A part that is not given is empty. One list serves both systems, so each reads only its own parts."""

    namespaces: tuple[str, ...] = ()
    namespace_selector: LabelSelector | None = None
    accounts: tuple[str, ...] = ()
    partitions: tuple[str, ...] = ()
    rules: frozenset[str] = frozenset()

    @property
    def names_namespaces(self) -> bool:
        return bool(self.namespaces or self.namespace_selector)

    @property
    def covers_every_site(self) -> bool:
        in_any_namespace = self.covers(InNamespace("", None)) and (not self.namespaces or "*" in self.namespaces)
        return bool(in_any_namespace and self.covers(InPartition(None, None)))

    def covers(self, site: Site) -> bool | None:
        """None if the answer depends on something that is not known."""
        answers: list[bool | None]
        if isinstance(site, InNamespace):
            answers = [self.names_namespaces or not (self.accounts or self.partitions)]
            answers.append(_fits(site.name, self.namespaces))
            if self.namespace_selector and all(answers):
                answers.append(None if site.labels is None else self.namespace_selector.matches(dict(site.labels)))
        else:
            answers = [bool(self.accounts or self.partitions) or not self.names_namespaces]
            answers += [_fits(site.account, self.accounts), _fits(site.partition, self.partitions)]
        return False if False in answers else None if None in answers else True


def _fits(name: str | None, patterns: Sequence[str]) -> bool | None:
    if not patterns or "*" in patterns:
        return True
    return None if name is None else any(fnmatchcase(name, pattern) for pattern in patterns)


@dataclass(frozen=True, eq=False)
class Entry:
    """One policy. What is None comes from the task."""

    name: str
    match: Match
    mode: Mode = Mode.RELEASE
    min_age: float | None = None
    notice: float | None = None
    # The rules whose suspects it releases.
    reap: frozenset[str] = frozenset()
    idle_for: float | None = None


class Matches(NamedTuple):
    # The first entry that is known to match.
    certain: Entry | None
    # The entries before it that may match.
    possible: tuple[Entry, ...]


class PolicyList:
    """Goes through the entries that could match once for each site and rule, however many findings there are."""

    def __init__(self, entries: Iterable[Entry] = ()):
        self.entries = tuple(entries)
        self._matches: dict[tuple[Site, str], Matches] = {}
        self._by_namespace, self._by_account = GlobIndex(), GlobIndex()
        for number, entry in enumerate(self.entries):
            for glob in entry.match.namespaces or ("*",):
                self._by_namespace.add(glob, number)
            for glob in entry.match.accounts or ("*",):
                self._by_account.add(glob, number)

    def _candidates(self, site: Site) -> Iterable[int]:
        """The numbers of the entries that the site's name does not rule out, in order."""
        if isinstance(site, InNamespace):
            return sorted(self._by_namespace.candidates(site.name))
        return range(len(self.entries)) if site.account is None else sorted(self._by_account.candidates(site.account))

    def matches(self, site: Site, rule: str) -> Matches:
        if (site, rule) not in self._matches:
            self._matches[site, rule] = self._look_up(site, rule)
        return self._matches[site, rule]

    def _look_up(self, site: Site, rule: str) -> Matches:
        possible: list[Entry] = []
        for entry in (self.entries[number] for number in self._candidates(site)):
            covers = (not entry.match.rules or rule in entry.match.rules) and entry.match.covers(site)
            if covers:
                return Matches(entry, tuple(possible))
            if covers is None:
                possible.append(entry)
        return Matches(None, tuple(possible))

    def about_namespaces(self, known: Sequence[InNamespace], *, are_all: bool) -> Iterator[str]:
        """Warnings, because a protection with a slip in it protects nothing."""
        where = "of this cluster" if are_all else "that this task works in"
        nearby: list[list[InNamespace]] = [[] for _entry in self.entries]
        for site in known:
            for number in self._candidates(site):
                nearby[number].append(site)
        for entry, sites in zip(self.entries, nearby):
            if entry.match.names_namespaces and all(entry.match.covers(site) is False for site in sites):
                yield f"The policy {entry.name} matches no namespace {where}; check its spelling."
            elif are_all:
                yield from _about_strays(entry, entry.match.namespaces, {site.name for site in sites}, "namespace")
                # A policy for all the rest may have no rest.
                if entry.match.namespace_selector or set(entry.match.namespaces) - {"*"}:
                    yield from self._about_shadow(entry, sites)

    def _about_shadow(self, entry: Entry, known: Iterable[Site]) -> Iterator[str]:
        # No policy names the blank rule, so it stands for those that no earlier policy names.
        rules = entry.match.rules or [""]
        sites = [] if entry.mode is Mode.RELEASE else [site for site in known if entry.match.covers(site) is not False]
        if sites and all(self.matches(site, rule).certain not in (entry, None) for site in sites for rule in rules):
            yield f"The policy {entry.name} decides nothing, because earlier ones match first; move it up."

    def about_partitions(self, names: Iterable[str]) -> Iterator[str]:
        """`names` are needed only if a policy has `partitions`."""
        known = set(names)
        for entry in self.entries:
            match = entry.match
            yield from _about_strays(entry, match.partitions, known, "partition")
            if {*match.partitions, *match.accounts} - {"*"}:
                # The cluster's accounts are not known, so a glob may stand for any.
                accounts = [None if has_magic(each) else each for each in match.accounts or ("*",)]
                partitions: Iterable[str | None] = known if match.partitions else [None]
                sites = (InPartition(partition, account) for partition in partitions for account in accounts)
                yield from self._about_shadow(entry, sites)


def _about_strays(entry: Entry, patterns: Sequence[str], known: set[str], noun: str) -> Iterator[str]:
    for pattern in patterns:
        if pattern not in known and not any(fnmatchcase(name, pattern) for name in known):
            yield f"The policy {entry.name} has {pattern}, which matches no {noun} of this cluster; check its spelling."
