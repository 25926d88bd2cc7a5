"""Workload kinds: how to tell from an object's own fields that it has ended."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._core.times import parse_time
from .accelerators import Accelerators
from .kind_table import BUILT_IN_KINDS
from .marks import EXPIRES
from .packages import require
from .resources import Key, Node, Pod, Resource
from .transport import Json

_EXPRESSIONS = ("ended", "state", "ended_at")
POD = ("", "Pod")
NODE = ("", "Node")


class WorkloadKind:
    def __init__(self, definition: Mapping[str, Any]):
        self.name = (definition["group"], definition["kind"])
        jmespath = require("jmespath")
        self._expressions = {
            field: jmespath.compile(definition[field]) for field in _EXPRESSIONS if field in definition
        }

    @property
    def can_end(self) -> bool:
        return "ended" in self._expressions

    def reduce(self, raw: Json) -> Resource:
        resource = Resource(*self.name, raw)
        template = ((raw.get("spec") or {}).get("template") or {}).get("metadata") or {}
        if expires := (template.get("annotations") or {}).get(EXPIRES):
            # Pods that expire would only be replaced, so the mark on a template speaks for the workload.
            resource.annotations = {EXPIRES: expires, **resource.annotations}
        if self.can_end and self._expressions["ended"].search(raw) is True:
            resource.ended_as = self._expressions["state"].search(raw)
            resource.ended_at = parse_time(self._expressions["ended_at"].search(raw))
        return resource


class Kinds:
    def __init__(self, accelerators: Accelerators, assumed_alive: Sequence[tuple[str, str]] = ()):
        self._accelerators = accelerators
        self._workloads = {kind.name: kind for kind in map(WorkloadKind, BUILT_IN_KINDS)}
        self.assumed_alive = frozenset(assumed_alive)

    def is_known(self, key: Key) -> bool:
        return key[:2] == POD or key[:2] in self._workloads

    def never_ends(self, key: Key) -> bool:
        """True of a kind that replaces a finished child, and never runs it again or counts it."""
        kind = self._workloads.get(key[:2])
        return kind is not None and not kind.can_end

    def needs_whole_object(self, group: str, kind: str) -> bool:
        return (group, kind) in (POD, NODE) or (group, kind) in self._workloads

    def reduce(self, group: str, kind: str, raw: Json) -> Resource:
        if (group, kind) == POD:
            return Pod(raw, self._accelerators)
        if (group, kind) == NODE:
            return Node(raw)
        workload = self._workloads.get((group, kind))
        return workload.reduce(raw) if workload else Resource(group, kind, raw)
