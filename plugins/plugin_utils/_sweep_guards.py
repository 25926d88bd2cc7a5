"""Checks the sweep's guards for the other tasks of cleanup.yml, which must not act if the sweep will be refused."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ..module_utils._ansible.options import GUARDS, POLICIES
from ._variables import option_variables, refuse_unusable

_SPEC = {**GUARDS, **POLICIES}


def refuse_unusable_guards(variables: Mapping[str, Any], value_of: Callable[[str], Any]) -> None:
    names = option_variables("orphan_sweep", variables)
    # Only these two opt in to a suspect, and a sweep for one owner uses neither.
    if "owner" in names or not names.keys() & {"reap", "policies"}:
        return
    # Ansible compiles a collection's files in every run, and most runs do not need these.
    from ..module_utils._ansible.idle import check_that_stops_have_notice
    from ..module_utils._ansible.policy import parse_policy

    given = {option: value_of(name) for option, name in names.items() if option in _SPEC}
    refuse_unusable(given, _SPEC)
    checked = ArgumentSpecValidator(_SPEC).validate(given)
    # The sweep has Ansible's own message for a wrong type.
    if not checked.error_messages:
        check_that_stops_have_notice(parse_policy(checked.validated_parameters, ()))
