"""The options of a Kubernetes sweep, parsed and checked."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from ..._core.errors import InputError
from ..._core.label_selector import LabelSelector
from ..._core.marks import GANG_LABEL, LEADER_PATTERN
from ..._core.text import quoted, some
from ..._owners.labelling import LabellingSystem
from ..._owners.reference import Owner
from .accelerators import Accelerators
from .contacts import parse_contact_keys
from .kinds import Kinds
from .links import Link
from .selectors import checked, parse_kind

SYSTEM_NAMESPACES = ("kube-system", "kube-public", "kube-node-lease")


@dataclass(frozen=True)
class Scope:
    # The namespaces to read one by one. With None, the whole cluster is read.
    namespaces: tuple[str, ...] | None = None
    excluded: tuple[str, ...] = SYSTEM_NAMESPACES
    # If the option `namespaces` has a glob, its globs and its plain names. Only what they match is in scope.
    globs: tuple[str, ...] = ()
    named: tuple[str, ...] = ()

    @classmethod
    def parse(cls, namespaces: Sequence[str] | None, excluded: Sequence[str] | None) -> Scope:
        patterns = tuple(
            checked(_stripped(name), "namespace name or glob", "One of exclude_namespaces") for name in excluded or ()
        )
        if namespaces is None:
            return cls(None, SYSTEM_NAMESPACES if excluded is None else patterns)
        names = [checked(_stripped(name), "namespace name or glob", "One of namespaces") for name in namespaces]
        globs = tuple(filter(is_glob, names))
        names = [checked(name, "namespace name", "One of namespaces") for name in names if not is_glob(name)]
        left = tuple(name for name in dict.fromkeys(names) if cls(None, patterns).includes(name))
        if globs:
            return cls(None, patterns, globs, left)
        if not left:
            cause = "has only names that exclude_namespaces takes away" if names else "is empty"
            raise InputError(f'namespaces {cause}, and empty never means "all"; name one or leave the option out.')
        return cls(left, ())

    def narrowed_to(self, namespace: object) -> Scope:
        """The scope of one named namespace. It is an error if `namespaces` or `exclude_namespaces` rules that out."""
        name = checked(namespace, "namespace name", "namespace")
        if self != Scope() and not self.includes(name):
            raise InputError(
                f"namespace is {quoted(name)}, which namespaces or exclude_namespaces rules out; change one."
            )
        return Scope((name,), ())

    def warnings(self, namespaces_with_findings: Iterable[str]) -> list[str]:
        """Setting exclude_namespaces replaces its default, which is easy to overlook."""
        is_default = self.namespaces is None and not self.globs
        swept = sorted(set(SYSTEM_NAMESPACES).intersection(namespaces_with_findings)) if is_default else ()
        return [
            f"{name} is swept and has a finding, because exclude_namespaces replaces the default; add it there."
            for name in swept
        ]

    def about_unmatched(self, existing: Sequence[str]) -> list[str]:
        included = list(filter(self.includes, existing))
        about_globs = [
            f"namespaces has {glob}, which matches no namespace that may be swept; check its spelling."
            for glob in self.globs
            if not any(fnmatchcase(name, glob) for name in included)
        ]
        return about_globs + [
            f"exclude_namespaces has {pattern}, which matches no namespace of this cluster; check its spelling."
            for pattern in self.excluded
            if not any(fnmatchcase(name, pattern) for name in (*SYSTEM_NAMESPACES, *existing))
        ]

    def includes(self, namespace: str) -> bool:
        if self.namespaces is not None:
            return namespace in self.namespaces
        if self.globs and not is_selected(namespace, (*self.named, *self.globs)):
            return False
        return not any(fnmatchcase(namespace, pattern) for pattern in self.excluded)


def is_glob(name: str) -> bool:
    return "*" in name or "?" in name


def is_selected(namespace: str, wanted: Sequence[str]) -> bool:
    """Whether the option `namespaces` takes it in. A system namespace has to be named, so that * is safe."""
    if namespace in SYSTEM_NAMESPACES:
        return namespace in wanted
    return any(fnmatchcase(namespace, pattern) for pattern in wanted)


@dataclass(frozen=True)
class GangSettings:
    label: str
    leader: str
    # Every gang, or the one that was named.
    selector: LabelSelector
    remove_leader: bool

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> GangSettings:
        label = checked(options.get("gang_label", GANG_LABEL), "label name", "gang_label")
        selector, gang_id = label, options.get("gang_id")
        if gang_id is not None:
            # YAML reads 010 as 8 and 1.10 as 1.1, which may be other gangs.
            if not isinstance(gang_id, str):
                raise InputError(f"gang_id is {quoted(gang_id)}, which is not text; put it in quotes.")
            selector += "=" + checked(gang_id, "label value", "gang_id")
        leader = checked(options.get("leader", LEADER_PATTERN), "name pattern", "leader")
        return cls(label, leader, LabelSelector.parse(selector, "gang_id"), bool(options.get("remove_leader")))


@dataclass(frozen=True)
class Settings:
    kinds: Kinds
    scope: Scope
    gang: GangSettings
    cluster_name: str | None = None
    links: tuple[Link, ...] = ()
    fenced_nodes: frozenset[str] = frozenset()
    finalized: Owner | None = None
    labelling_systems: tuple[LabellingSystem, ...] = ()
    # Only then are notices withdrawn when they stop being true, so that a rule may rely on one.
    gives_notices: bool = False

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Settings:
        def listed(option: str) -> list[Any]:
            return list(options.get(option) or ())

        cluster_name = options.get("cluster_name")
        if cluster_name is not None and len(cluster_name.split()) != 1:
            raise InputError(f"cluster_name is {quoted(cluster_name)}; give one word, as owner marks spell it.")
        return cls(
            Kinds(
                Accelerators(listed("accelerator_resources")),
                [parse_kind(name, "One of assume_alive") for name in listed("assume_alive")],
                listed("workload_kinds"),
                parse_contact_keys(options.get("contact_keys")),
                with_starts=options.get("usage") is not None,
            ),
            Scope.parse(options.get("namespaces"), options.get("exclude_namespaces")),
            GangSettings.parse(options),
            cluster_name,
            tuple(Link.parse(link, f"links[{index}]") for index, link in enumerate(listed("links"))),
            frozenset(
                checked(_stripped(name), "object name", "One of fenced_nodes") for name in listed("fenced_nodes")
            ),
        )


def about_unknown_fenced_nodes(names: Iterable[str]) -> str:
    return f"fenced_nodes has {some(names)}, which no node or pod that was read mentions; check the spelling."


def _stripped(name: object) -> object:
    """Ansible splits "a, b" at the comma and leaves the space."""
    return name.strip() if isinstance(name, str) else name
