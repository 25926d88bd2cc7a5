"""How cleanup.yml looks for gangs: within the sweep or, once they have settings of their own, in a task before it."""

from __future__ import annotations

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from ansible.module_utils.common.validation import check_type_bool

from ..module_utils._ansible.option_checks import refuse_names_that_are_not_text
from ..module_utils._ansible.options import KUBERNETES
from ..module_utils._ansible.specs import SPECS
from ..module_utils._core.errors import InputError
from ..module_utils._core.text import quoted, some
from ..module_utils._kube.model.scope import SYSTEM_NAMESPACES, is_glob, is_selected
from ._playbook import WHICH_CLUSTER

ROLE = "gang_teardown"
_FOR_NAMED_GANGS = ("namespace", "gang_id", "remove_leader")


def own_variables(variables: Mapping[str, Any]) -> dict[str, str]:
    """For each option of the search that a gang_teardown variable sets, that variable's name."""
    names = {option: f"{ROLE}_{option}" for option in SPECS[ROLE] if option not in _FOR_NAMED_GANGS}
    return {option: name for option, name in names.items() if name in variables}


def is_wanted(sweep: Mapping[str, Any]) -> bool:
    """Whether a sweep with these options is one that looks for gangs."""
    try:
        wanted: bool = check_type_bool(sweep.get("gangs", True))
    except TypeError:
        raise InputError(f"orphan_sweep_gangs is {quoted(sweep['gangs'])}; set it to true or false.") from None
    return wanted and "owner" not in sweep and sweep.get("target") != "slurm"


def combine(sweep: Mapping[str, Any], shared: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any] | None:
    """The sweep's options, overridden by `own`, or None if no namespace is left. The sweep's exclusions still apply.

    `shared` has the options of the noleak_ variables.
    """
    options = {option: value for option, value in sweep.items() if option in SPECS[ROLE]}
    if own.keys() & WHICH_CLUSTER:
        # The sweep's login must not be sent to another server.
        options = {option: value for option, value in options.items() if option not in KUBERNETES}
        options.update({option: value for option, value in shared.items() if option in KUBERNETES})
    options.update(own)
    for option in ("exclude_namespaces", "skip", "assume_alive"):
        if option in own:
            options[option] = _names(sweep, option) + _names(own, option)
    if "exclude_namespaces" in own and not sweep.keys() & {"namespaces", "exclude_namespaces"}:
        options["exclude_namespaces"] += SYSTEM_NAMESPACES
    if "skip" in own and "reap" not in own:
        options["reap"] = [rule for rule in _names(sweep, "reap") if rule not in options["skip"]]
    # An empty list is passed on, and the module refuses it.
    if wanted := _names(options, "namespaces"):
        excluded = _names(options, "exclude_namespaces")
        options["namespaces"] = [
            name
            for each in wanted
            for name in _swept_part(sweep, each)
            if is_glob(name) or not _matches(name, excluded)
        ]
        if not options["namespaces"]:
            return None
    return options


def scope_warnings(sweep: Mapping[str, Any], own: Mapping[str, Any]) -> list[str]:
    outside = [quoted(name) for name in _names(own, "namespaces") if not _swept_part(sweep, name)]
    warning = f"{ROLE}_namespaces names {some(outside)}, which this run does not sweep, so the gangs there stay."
    return [warning] if outside else []


def _swept_part(sweep: Mapping[str, Any], wanted: str) -> list[str]:
    """Names and globs for what both `wanted` and the sweep take in. Globs that only overlap give nothing."""
    if not is_glob(wanted):
        return [wanted] if _sweeps(sweep, wanted) else []
    swept = _names(sweep, "namespaces") if "namespaces" in sweep else ["*"]
    if any(_covers(each, wanted) for each in swept):
        return [wanted]
    return [each for each in swept if _covers(wanted, each)]


def _covers(glob: str, other: str) -> bool:
    # A ? would take the other's * for one character.
    return glob == other or (is_selected(other, [glob]) and not ("?" in glob and "*" in other))


def _sweeps(sweep: Mapping[str, Any], namespace: str) -> bool:
    if "namespaces" in sweep:
        wanted, excluded = _names(sweep, "namespaces"), _names(sweep, "exclude_namespaces")
        return is_selected(namespace, wanted) and not _matches(namespace, excluded)
    return not _matches(namespace, _names({"exclude_namespaces": SYSTEM_NAMESPACES, **sweep}, "exclude_namespaces"))


def _matches(namespace: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(namespace, pattern) for pattern in patterns)


def _names(options: Mapping[str, Any], option: str) -> list[str]:
    """A list option, read as Ansible reads it: it may be text with commas."""
    given = options.get(option, [])
    refuse_names_that_are_not_text({option: given})
    return [str(name).strip() for name in (given if isinstance(given, (list, tuple)) else str(given).split(","))]
