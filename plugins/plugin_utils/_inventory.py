"""Ansible only warns about an inventory that it cannot use, and the current context would be swept in its place."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..module_utils._core.errors import InputError
from ._groups import sweeps_current_context

_DEFAULT_INVENTORY = "/etc/ansible/hosts"


def refuse_unusable_inventory(sources: Iterable[str], variable_manager: Any) -> None:
    parsed = _parsed_sources(variable_manager)
    for source in sources:
        if os.path.exists(source):
            path = os.path.realpath(source)
            if parsed is not None and not any(os.path.commonpath([path, each]) == path for each in parsed):
                if not os.path.isdir(path) or os.listdir(path):
                    raise InputError(f"The inventory {source} cannot be parsed; check it with ansible-inventory.")
        elif "," not in source and source != _DEFAULT_INVENTORY:
            raise InputError(f"The inventory {source} does not exist; check its path.")


def empty_inventory_warnings(variables: Mapping[str, Any]) -> Iterator[str]:
    if variables.get("groups", {}).get("all") or not sweeps_current_context(variables):
        return
    for source in variables.get("ansible_inventory_sources") or ():
        # AWX needs an inventory, and hands over an empty one as a script. Its credential names the cluster.
        is_from_awx = "K8S_AUTH_HOST" in os.environ and os.path.isfile(source) and os.access(source, os.X_OK)
        if source != _DEFAULT_INVENTORY and not is_from_awx:
            yield f"The inventory {source} is empty, so the cluster of the current credentials is swept."


def _parsed_sources(variable_manager: Any) -> list[str] | None:
    """The files that were parsed and their folders, or None if this Ansible does not tell: it has no public way."""
    try:
        sources = variable_manager._inventory._inventory.processed_sources
    except AttributeError:
        return None
    return [os.path.realpath(path) for source in sources if source for path in (source, os.path.dirname(source))]
