"""The options of a Kubernetes sweep, parsed and checked."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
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
from .links import Link, Links
from .scope import Scope
from .selectors import checked, parse_kind, stripped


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
    links: Links = field(default_factory=Links)
    fenced_nodes: frozenset[str] = frozenset()
    finalized: Owner | None = None
    labelling_systems: tuple[LabellingSystem, ...] = ()
    # Only then are notices withdrawn when they stop being true, so that a rule may rely on one.
    gives_notices: bool = False

    @classmethod
    def parse(cls, options: Mapping[str, Any], *, demands_added_kinds: bool = True) -> Settings:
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
                demands_added=demands_added_kinds,
            ),
            Scope.parse(options.get("namespaces"), options.get("exclude_namespaces")),
            GangSettings.parse(options),
            cluster_name,
            Links(Link.parse(link, f"links[{index}]") for index, link in enumerate(listed("links"))),
            frozenset(checked(stripped(name), "object name", "One of fenced_nodes") for name in listed("fenced_nodes")),
        )


def about_unknown_fenced_nodes(names: Iterable[str]) -> str:
    return f"fenced_nodes has {some(names)}, which no node or pod that was read mentions; check the spelling."
