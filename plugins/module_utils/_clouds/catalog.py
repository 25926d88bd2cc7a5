"""Every source of instances. A task uses at most one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._core.deadline import Deadline
from .._core.errors import InputError
from . import ec2, listed
from .source import InstanceSource

SOURCES: tuple[type[InstanceSource], ...] = (
    ec2.Ec2,
    listed.ListedInstances,
)


def chosen_source(options: Mapping[str, Any], deadline: Deadline, limit: float) -> InstanceSource | None:
    chosen = [source for source in SOURCES if source.is_chosen(options)]
    if len(chosen) > 1:
        raise InputError(f"{chosen[0].option} and {chosen[1].option} are both set; give one of them.")
    return chosen[0](options, deadline, limit) if chosen else None
