"""Refuses inventory files that Ansible ignores. It at most warns, and the sweep would then go further than meant."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..module_utils._core.errors import InputError
from ..module_utils._core.text import printable
from ._groups import CLUSTERS, CURRENT_CONTEXT_HINT, HEAD_NODES, sweeps_current_context
from ._misspellings import snake_case

_DEFAULT_INVENTORY = "/etc/ansible/hosts"


def refuse_unusable_inventory(variables: Mapping[str, Any], parsed_sources: Iterable[str]) -> None:
    parsed = [os.path.realpath(path) for source in parsed_sources for path in (source, os.path.dirname(source))]
    for source in _sources(variables):
        if os.path.exists(source):
            path = os.path.realpath(source)
            if not any(os.path.commonpath([path, each]) == path for each in parsed):
                if not os.path.isdir(path) or os.listdir(path):
                    raise InputError(f"The inventory {source} cannot be parsed; check it with ansible-inventory.")
        elif "," not in source and source != _DEFAULT_INVENTORY:
            raise InputError(f"The inventory {source} does not exist; check its path.")


def refuse_unused_group_vars(variables: Mapping[str, Any]) -> None:
    """Ansible does not read the variables of a group that the inventory lacks, so their limits would be lost."""
    groups = variables.get("groups", {})
    paths = [Path(source) for source in _sources(variables) if os.path.exists(source)]
    folders = {path if path.is_dir() else path.parent for path in paths}
    for file in sorted(file for folder in folders for file in folder.glob("group_vars/*")):
        if file.stem in groups or file.suffix not in ("", ".yml", ".yaml", ".json") or file.name.endswith("~"):
            continue
        for meant in difflib.get_close_matches(snake_case(file.stem), (CLUSTERS, HEAD_NODES), n=1, cutoff=0.9):
            unread = f"{printable(file)} is not read, because the inventory has no group {printable(file.stem)}"
            if sweeps_current_context(variables):
                raise InputError(f"{unread}; put the hosts in {meant}. {CURRENT_CONTEXT_HINT}")
            # Inventories may share the folder, so a file can be meant for another one. Then ours has its own file.
            if variables["inventory_hostname"] in groups.get(meant, ()) and not any(file.parent.glob(f"{meant}*")):
                raise InputError(f"{unread}; did you mean {meant}?")


def empty_inventory_warnings(variables: Mapping[str, Any]) -> Iterator[str]:
    if variables.get("groups", {}).get("all") or not sweeps_current_context(variables):
        return
    for source in _sources(variables):
        # AWX needs an inventory, and hands over an empty one as a script. Its credential names the cluster.
        is_from_awx = "K8S_AUTH_HOST" in os.environ and os.path.isfile(source) and os.access(source, os.X_OK)
        if source != _DEFAULT_INVENTORY and not is_from_awx:
            yield f"The inventory {source} is empty, so the cluster of the current credentials is swept."


def _sources(variables: Mapping[str, Any]) -> list[str]:
    return [str(source) for source in variables.get("ansible_inventory_sources") or ()]
