"""What the operator has told slurm_node_reset."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..._core.errors import InputError
from ..._core.times import parse_duration
from ..hostlist import expand
from ..model import Node
from ..partitions import parse_partitions


@dataclass(frozen=True)
class Settings:
    state: str
    # None is no limit.
    nodes: frozenset[str] | None
    partitions: frozenset[str] | None
    mode: str
    clear_drain: bool
    min_age: int
    boot_time: int

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Settings:
        given = options["nodes"]
        hostlists = None if given is None else given if isinstance(given, list) else [given]
        nodes = (
            None
            if hostlists is None
            else [expand(each if isinstance(each, str) else "?", "nodes") for each in hostlists]
        )
        if nodes is not None and not (nodes and all(nodes)):
            raise InputError('nodes is blank, and blank never means "all"; name some nodes or leave the option out.')
        if nodes is None and options["state"] != "clean":
            raise InputError(f"state: {options['state']} acts on named nodes; give nodes.")
        return cls(
            options["state"],
            None if nodes is None else frozenset(name for names in nodes for name in names),
            parse_partitions(options["partitions"]),
            options["mode"],
            options["clear_drain"],
            parse_duration(options["min_age"], "min_age"),
            parse_duration(options["boot_time"], "boot_time"),
        )

    @property
    def is_limited(self) -> bool:
        return self.nodes is not None or self.partitions is not None

    def includes(self, node: Node) -> bool:
        in_partition = self.partitions is None or not self.partitions.isdisjoint(node.partitions)
        return in_partition and (self.nodes is None or node.name in self.nodes)
