"""Refuses variables that look like ours and set nothing.

Ignoring `noleak_namespace` would sweep every namespace, and ignoring `noleak_dry_run` would delete.
"""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Mapping
from typing import Any

from ..module_utils._core.errors import InputError
from ..module_utils._core.text import printable

_PREFIX = "noleak"
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z0-9])(?=[A-Z])")


def snake_case(name: str) -> str:
    return _WORD_BREAK.sub("_", name).lower()


def refuse_misspellings(
    variables: Mapping[str, Any], known: Collection[str], roles: Collection[str], others: Collection[str] = ()
) -> None:
    """`noleak` and `roles` reserve every name that begins with them. The prefixes in `others` reserve near misses."""
    for name in variables:
        if name in known or str(name).startswith(("_", "ansible_")):
            continue
        prefix, option = _split(str(name), known, (*roles, *others))
        if prefix is None or _is_result(variables[name]):
            continue
        options = [each.removeprefix(f"{prefix}_") for each in known if each.startswith(f"{prefix}_")]
        if option:
            close = difflib.get_close_matches(option, options, n=1, cutoff=0.85 if prefix in others else 0.7)
            is_ours = bool(close) or prefix not in others
            way_out = f"did you mean {prefix}_{close[0]}?" if close else "see docs/results.md, or give it another name."
        else:
            close = [option for option in _keys(variables[name]) if option in options]
            is_ours = bool(close) or (prefix == _PREFIX and not _is_artifact_or_switch(variables[name]))
            way_out = f"give each option its own variable, such as {prefix}_{close[0] if close else 'namespaces'}."
        if is_ours and not _is_used_by(known, str(name), variables):
            raise InputError(f"The variable {printable(name, 100)} sets nothing; {way_out}")


def _split(name: str, known: Collection[str], roles: Collection[str]) -> tuple[str | None, str]:
    """The prefix that `name` seems to have, however it is written, and the rest."""
    plain = snake_case(name)
    if match := re.fullmatch(r"no_?leaks?(?:_(.*))?", plain):
        return _PREFIX, match[1] or ""
    for role in roles:
        if f"{plain}_".startswith(f"{role}_"):
            return role, plain[len(role) + 1 :]
    first, _separator, rest = plain.partition("_")
    if f"{_PREFIX}_{rest}" in known and difflib.get_close_matches(first, [_PREFIX], cutoff=0.8):
        return _PREFIX, rest
    if f"{_PREFIX}_{plain.removeprefix(_PREFIX)}" in known and plain.startswith(_PREFIX):
        return _PREFIX, plain.removeprefix(_PREFIX)
    return None, ""


def _keys(value: object) -> list[str]:
    return [snake_case(str(key)) for key in value] if isinstance(value, Mapping) else []


def _is_result(value: object) -> bool:
    return isinstance(value, Mapping) and "changed" in value


def _is_artifact_or_switch(value: object) -> bool:
    """AWX hands our stats to a workflow's later jobs as `noleak`."""
    return isinstance(value, bool) or {"format", "summary"} <= {*_keys(value)}


def _is_used_by(known: Collection[str], name: str, variables: Mapping[str, Any]) -> bool:
    """As in `noleak_namespaces: "{{ NOLEAK_NAMESPACES }}"`, where the variable does take effect."""
    reference = re.compile(rf"\{{\{{[^}}]*(?<![\w./'\"-]){re.escape(name)}(?![\w/-])")
    return any(reference.search(str(variables[each])) for each in known if each in variables)
