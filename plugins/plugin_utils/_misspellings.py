"""Refuses variables that look like ours and set nothing.

Ignoring `noleak_namespace` would sweep every namespace, and ignoring `noleak_dry_run` would delete.
"""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Collection, Mapping
from typing import Any

from ..module_utils._ansible.specs import SPECS
from ..module_utils._core.errors import InputError
from ..module_utils._core.text import printable

_PREFIX = "noleak"
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z0-9])(?=[A-Z])")
# Not options, but whoever sets one expects that less is deleted.
_EXPECTED_LIMITS = ("dry_run", "exclude", "exclude_ns")
_ASKS_FOR_CHECK_MODE = ("dry_run", "dry", "check", "check_mode", "preview", "read_only")
# What other tools call our options.
_SYNONYMS = {
    "exclude": "exclude_namespaces",
    "exclude_ns": "exclude_namespaces",
    "ns": "namespaces",
    "token": "api_key",
    "server": "host",
}
_NEAR_MISS = 0.85
_WORTH_SUGGESTING = 0.7


def snake_case(name: str) -> str:
    return _WORD_BREAK.sub("_", name).lower()


def refuse_misspellings(
    variables: Mapping[str, Any], known: Collection[str], roles: Collection[str], others: Collection[str] = ()
) -> None:
    """Every name that begins with exactly `noleak_` or one of `roles` must be known.

    Other spellings of these prefixes, and the prefixes in `others`, are free for the user's own variables. They are
    refused only for a near miss of an option.
    """
    _refuse_stray_words(variables, known)
    reserved = tuple(f"{prefix}_" for prefix in (_PREFIX, *roles))
    for variable, value in variables.items():
        name = str(variable)
        if name in known or name.startswith(("_", "ansible_")):
            continue
        prefix, rest = _split(name, known, (*roles, *others))
        if prefix is None or _is_registered_result(value):
            continue
        options = _options_of(prefix, known)
        if rest:
            is_slip = _is_near_miss(rest, options)
            way_out = _way_out(prefix, rest, known)
        else:
            keys = [key.removeprefix(f"{prefix}_") for key in _keys(value)]
            is_slip = any(_is_near_miss(key, options) for key in keys)
            close = next(filter(None, (_closest(key, options, _NEAR_MISS) for key in keys)), "namespaces")
            way_out = f"give each option its own variable, such as {prefix}_{close}."
        if (is_slip or name.startswith(reserved)) and not is_used_by(known, name, variables):
            raise InputError(f"The variable {printable(name, 100)} sets nothing; {way_out}")


def _way_out(prefix: str, rest: str, known: Collection[str]) -> str:
    if _closest(rest, _ASKS_FOR_CHECK_MODE, _NEAR_MISS):
        return "to change nothing, run with --check."
    meant = _meant(prefix, _SYNONYMS.get(rest, rest), known)
    return f"did you mean {' or '.join(meant)}?" if meant else "see docs/results.md, or give it another name."


def _meant(prefix: str, rest: str, known: Collection[str]) -> list[str]:
    """The variables that `rest` may stand for. A real option under another prefix is likelier than a bad slip."""
    if rest in known:
        return [rest]
    for prefixes, cutoff in (
        ([prefix], _NEAR_MISS),
        ([_PREFIX], _NEAR_MISS),
        (list(SPECS), 1.0),
        (list(SPECS), _NEAR_MISS),
        ([prefix], _WORTH_SUGGESTING),
    ):
        closest = {each: _closest(rest, _options_of(each, known), cutoff) for each in prefixes}
        if meant := [f"{each}_{option}" for each, option in closest.items() if option]:
            return meant
    # Words are missing, as in noleak_fenced, or added, as in noleak_kubernetes_context.
    options = _options_of(prefix, known)
    return [f"{prefix}_{option}" for option in options if f"_{rest}_" in f"_{option}_" or rest.endswith(f"_{option}")]


def _options_of(prefix: str, known: Collection[str]) -> list[str]:
    return sorted(name.removeprefix(f"{prefix}_") for name in known if name.startswith(f"{prefix}_"))


def _refuse_stray_words(variables: Mapping[str, Any], known: Collection[str]) -> None:
    """Ansible reads -e "noleak_min_age=1 hour" as 1, and keeps the words that are left over in `_raw_params`."""
    words = str(variables.get("_raw_params") or "")
    # Nothing in the file is set then, so the sweep would run without its scope, its policies and its notice.
    if any(word.endswith((".yml", ".yaml", ".json")) or os.path.isfile(word) for word in words.split()):
        raise InputError("--extra-vars has a file's name without @, so the file was not read; write -e @FILE.")
    if words and (_PREFIX in words or any(name in variables for name in known if name.startswith(_PREFIX))):
        # The words are not shown: they may be part of a secret.
        raise InputError(
            "--extra-vars has words that belong to no variable, so a value with a space was cut short or ignored; "
            "write name=value without spaces, join a list with commas, or use JSON."
        )


def _split(name: str, known: Collection[str], roles: Collection[str]) -> tuple[str | None, str]:
    """The prefix that `name` seems to have, however it is written, and the rest."""
    plain = snake_case(name)
    if match := re.fullmatch(r"no_?leaks?(?:_cluster|_(.*))?", plain):
        return _PREFIX, match[1] or ""
    for role in roles:
        if f"{plain}_".startswith(f"{role}_"):
            return role, plain[len(role) + 1 :]
    first, _separator, rest = plain.partition("_")
    # "leak" alone scores 0.8, and is an ordinary word.
    if f"{_PREFIX}_{rest}" in known and _closest(first, [_PREFIX], 0.82):
        return _PREFIX, rest
    if f"{_PREFIX}_{plain.removeprefix(_PREFIX)}" in known and plain.startswith(_PREFIX):
        return _PREFIX, plain.removeprefix(_PREFIX)
    return None, ""


def _closest(word: str, options: Collection[str], cutoff: float) -> str | None:
    return next(iter(difflib.get_close_matches(word, options, n=1, cutoff=cutoff)), None)


def _is_near_miss(word: str, options: Collection[str]) -> bool:
    return _closest(word, [*options, *_EXPECTED_LIMITS], _NEAR_MISS) is not None


def _keys(value: object) -> list[str]:
    return [snake_case(str(key)) for key in value] if isinstance(value, Mapping) else []


def _is_registered_result(value: object) -> bool:
    return isinstance(value, Mapping) and "changed" in value


def is_used_by(known: Collection[str], name: str, variables: Mapping[str, Any]) -> bool:
    """As in `noleak_namespaces: "{{ NOLEAK_NAMESPACES }}"`, where the variable does take effect."""
    reference = re.compile(rf"\{{\{{[^}}]*(?<![\w./'\"-]){re.escape(name)}(?![\w/-])")
    return any(reference.search(str(variables[each])) for each in known if each in variables)
