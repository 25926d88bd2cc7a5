"""Finds hosts and variables at a wrong place in the inventory. Ignoring them would widen or redirect the sweep."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ..module_utils._core.errors import InputError
from ..module_utils._core.text import printable
from ._ansible_api import raw_host_variables
from ._misspellings import snake_case
from ._playbook import running_playbook

CLUSTERS = "kubernetes_clusters"
HEAD_NODES = "slurm_head_nodes"
_HOSTS_CHECKED = 200
_SOUNDS_LIKE = {
    HEAD_NODES: re.compile(r"slurm|head_?node|(^|_)(p|parallel_?)cluster|(^|_)hpc(_|$)|^(head|controller)s?$"),
    CLUSTERS: re.compile(r"kube|k[83]s|open_?shift|(^|_)(eks|gke|aks|ocp|rke2?|clusters)(_|$)|^(gpu_)?cluster$"),
}
_WHICH_CLUSTER = ("noleak_context", "noleak_kubeconfig", "noleak_host")
# What people write under a host when they expect it to work as `vars` does under a group.
_NESTING_KEYS = ("vars", "var", "variables", "hostvars", "host_vars", "group_vars")
CURRENT_CONTEXT_HINT = f"To sweep the current context, put localhost in {CLUSTERS}."


def sweeps_current_context(variables: Mapping[str, Any]) -> bool:
    has_a_group = variables.get("groups", {}).keys() & {CLUSTERS, HEAD_NODES}
    return variables["inventory_hostname"] == "localhost" and not has_a_group


def refuse_misplaced_hosts(variables: Mapping[str, Any], known: Collection[str]) -> None:
    groups = variables.get("groups", {})
    # A user's own play chooses its hosts by itself, so only obvious misspellings are refused there.
    in_ours = running_playbook(variables) is not None
    for group in sorted(groups.keys() - {CLUSTERS, HEAD_NODES}):
        spelling = snake_case(group) if in_ours else group
        for meant in difflib.get_close_matches(spelling, (CLUSTERS, HEAD_NODES), n=1, cutoff=0.9):
            if meant not in groups or (spelling == meant and not {*groups[group]} <= {*groups[meant]}):
                raise InputError(f"The inventory's group {printable(group)} means nothing here; did you mean {meant}?")
    if not sweeps_current_context(variables):
        return
    for group, meant in _lookalike_groups(groups) if in_ours else ():
        raise InputError(
            f"The inventory's group {group} means nothing here; did you mean {meant}? {CURRENT_CONTEXT_HINT}"
        )
    for host in groups.get("all", ())[:_HOSTS_CHECKED] if "hostvars" in variables else ():
        if in_ours and snake_case(host) in (CLUSTERS, HEAD_NODES):
            raise InputError(f"The inventory has {host} as a host; make it a group.")
        for name in raw_host_variables(variables, host):
            if name in _WHICH_CLUSTER and name not in variables:
                raise InputError(f"{host} has {name} and is not in the group {CLUSTERS}; put it there.")
            if in_ours and name not in variables and _is_setting(name, known):
                raise InputError(
                    f"{host} has {name} and is in neither {CLUSTERS} nor {HEAD_NODES}; put it in one. "
                    + CURRENT_CONTEXT_HINT
                )


def refuse_nested_variables(variables: Mapping[str, Any], known: Collection[str]) -> None:
    """In a YAML inventory, `vars` works only directly under a group. Elsewhere it names a variable or a host."""
    host, groups = variables["inventory_hostname"], variables.get("groups", {})
    for group in (CLUSTERS, HEAD_NODES):
        if "vars" in groups.get(group, ()):
            raise InputError(f"The group {group} has vars as a host; indent it like hosts, not under it.")
    # Among a task's variables, Ansible has replaced `vars` with its own.
    own = raw_host_variables(variables, host) if "hostvars" in variables else {}
    for key in _NESTING_KEYS:
        for name in own[key] if isinstance(own.get(key), Mapping) else ():
            if _is_setting(name, known) and (key == "vars" or name not in variables):
                raise InputError(
                    f"{host} has {printable(name, 100)} under {key}, where it sets nothing; put it directly under the "
                    "host, or under vars of the group."
                )


def _is_setting(name: object, known: Collection[str]) -> bool:
    return snake_case(str(name)) in known or (str(name).startswith("noleak_") and not str(name).endswith("_result"))


def group_warnings(variables: Mapping[str, Any]) -> Iterator[str]:
    """If one of the two groups exists, nothing is swept by mistake, but the other system may be left out."""
    groups = variables.get("groups", {})
    for meant, group in {meant: group for group, meant in _lookalike_groups(groups)}.items():
        yield (
            f"The hosts of the inventory's group {group} are not swept. Put them in {meant}, or add that group "
            "with no hosts to end this warning."
        )


def _lookalike_groups(groups: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each group that may stand for a missing one of ours, with that one."""
    swept = {*groups.get(CLUSTERS, ()), *groups.get(HEAD_NODES, ())}
    for group in sorted(groups.keys() - {CLUSTERS, HEAD_NODES}):
        meant = _meaning(snake_case(group))
        if meant and meant not in groups and not (swept and {*groups[group]} <= swept):
            yield printable(group), meant


def _meaning(group: str) -> str | None:
    for meant, pattern in _SOUNDS_LIKE.items():
        system = meant.partition("_")[0]
        if pattern.search(group) or difflib.get_close_matches(system, group.split("_"), cutoff=0.8):
            return meant
    return None
