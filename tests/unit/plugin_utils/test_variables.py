"""Slips that would otherwise widen or redirect a sweep."""

import pytest
from ansible_collections.noleak.cluster.plugins.action import owner_info
from ansible_collections.noleak.cluster.plugins.module_utils._ansible.kubernetes import with_environment
from ansible_collections.noleak.cluster.plugins.module_utils._ansible.specs import SPECS
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import InputError
from ansible_collections.noleak.cluster.plugins.plugin_utils._variables import (
    option_variables,
    refuse_unusable,
)


def test_the_roles_own_variable_wins_and_registered_results_are_left_alone():
    variables = {"noleak_min_age": 1, "orphan_sweep_min_age": 2, "noleak_reap": [], "noleak_first": {"changed": False}}

    assert option_variables("orphan_sweep", variables) == {"min_age": "orphan_sweep_min_age", "reap": "noleak_reap"}


def test_a_null_is_refused_at_any_depth():
    with pytest.raises(InputError, match=r"^links\[0\].children.label_selector is set to null"):
        refuse_unusable({"links": [{"children": {"namespace": "a", "label_selector": None}}]}, SPECS["orphan_sweep"])


def test_a_blank_server_in_the_environment_does_not_fall_back_to_the_kubeconfig():
    with pytest.raises(InputError, match="K8S_AUTH_HOST is blank"):
        with_environment({}, {"K8S_AUTH_HOST": ""})


def test_the_look_up_of_owners_takes_its_own_variables_before_the_sweeps():
    variables = {"owner_info_timeout": "1m", "orphan_sweep_timeout": "1h", "noleak_context": "ci"}

    chosen = object.__new__(owner_info.ActionModule)._variables(variables)

    assert chosen == {"timeout": "owner_info_timeout", "context": "noleak_context"}
