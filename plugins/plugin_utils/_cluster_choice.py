"""Refuses a run of cleanup.yml in which one role is pointed at a cluster and another would use the default one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ansible.module_utils.parsing.convert_bool import BOOLEANS_FALSE

from ..module_utils._core.errors import InputError
from ._gang_search import is_wanted
from ._groups import HEAD_NODES
from ._playbook import READ_ONLY, WHICH_CLUSTER

# For each option that chooses a cluster, where the user has set it.
Choice = dict[str, str]


def refuse_partial_choice(variables: Mapping[str, Any], value_of: Callable[[str], Any]) -> None:
    """`value_of` evaluates a variable, given its name."""
    run = _Run(variables, value_of)
    shared, choices = run.choice("noleak"), list(run.choices_of_tasks())
    for option, source in (item for _task, choice in choices for item in choice.items()):
        # A kubeconfig alone leaves the choice to its current context.
        is_covered = shared.keys() - {"kubeconfig"} if option == "context" else shared
        for task, choice in choices:
            if not choice and not is_covered:
                raise InputError(
                    f"{source} chooses a cluster, but not for {task}, which would act on the default one; "
                    f"set noleak_{option}, which applies to every role."
                )


class _Run:
    def __init__(self, variables: Mapping[str, Any], value_of: Callable[[str], Any]):
        self._variables, self._value_of = variables, value_of
        self._is_slurm = self._get("orphan_sweep_target") == "slurm"
        self._options = ("slurm_conf",) if self._is_slurm else WHICH_CLUSTER

    def choice(self, prefix: str) -> Choice:
        names = {option: f"{prefix}_{option}" for option in self._options if f"{prefix}_{option}" in self._variables}
        return {o: name for o, name in names.items() if o != "in_cluster" or not _is_false(self._get(name))}

    def choices_of_tasks(self) -> Iterator[tuple[str, Choice]]:
        """Each task that will act on this host, with the choice that is made for it alone."""
        variables = self._variables
        yield "the sweep", self.choice("orphan_sweep")
        if self._is_slurm:
            if variables["inventory_hostname"] in variables.get("groups", {}).get(HEAD_NODES, ()):
                yield "the reset of nodes", self.choice("slurm_node_reset")
            return
        yield from self._entries("noleak_gangs", "gang_teardown")
        # With no choice of its own, the search follows the sweep.
        if (of_gangs := self.choice("gang_teardown")) and is_wanted({"gangs": self._get("orphan_sweep_gangs", True)}):
            yield "the search for gangs", of_gangs
        if READ_ONLY not in variables:
            yield from self._entries("noleak_daemonsets", "daemonset_redeploy")
            if "gang_teardown_wrapper_namespaces" in variables or "gang_wrapper_namespaces" in variables:
                yield "the gang wrapper", {**of_gangs, **self.choice("gang_wrapper")}

    def _entries(self, listing: str, role: str) -> Iterator[tuple[str, Choice]]:
        entries = self._get(listing, [])
        for entry in entries if isinstance(entries, (list, tuple)) else [entries]:
            # The role refuses any other entry.
            if isinstance(entry, Mapping):
                own = {o: f"{o} in {listing}" for o in self._options if o in entry and not _is_false(entry[o])}
                yield f"an entry of {listing}", {**self.choice(role), **own}

    def _get(self, name: str, default: object = None) -> Any:
        return self._value_of(name) if name in self._variables else default


def _is_false(value: object) -> bool:
    return isinstance(value, (bool, int, str)) and str(value).lower() in BOOLEANS_FALSE
