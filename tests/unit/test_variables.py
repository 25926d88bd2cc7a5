"""Slips that would otherwise widen or redirect a sweep."""

import pytest
from ansible_collections.noleak.cluster.plugins.action.orphan_sweep import _answers_of_clusters
from ansible_collections.noleak.cluster.plugins.module_utils._ansible.kubernetes import with_environment
from ansible_collections.noleak.cluster.plugins.module_utils._ansible.specs import SPECS
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import InputError
from ansible_collections.noleak.cluster.plugins.plugin_utils import _journal
from ansible_collections.noleak.cluster.plugins.plugin_utils._action import _refuse_unusable
from ansible_collections.noleak.cluster.plugins.plugin_utils._variables import inventory_defaults, option_variables


@pytest.mark.parametrize("name", ["noleak_dry_run", "noleak_exclude", "noleak_kube_context", "orphan_sweep_namespace"])
def test_a_variable_that_sets_nothing_is_refused(name):
    with pytest.raises(InputError, match=f"{name} sets nothing"):
        option_variables("orphan_sweep", {name: "x"})


def test_the_roles_own_variable_wins_and_registered_results_are_left_alone():
    variables = {"noleak_min_age": 1, "orphan_sweep_min_age": 2, "noleak_reap": [], "noleak_first": {"changed": False}}

    assert option_variables("orphan_sweep", variables) == {"min_age": "orphan_sweep_min_age", "reap": "noleak_reap"}


def test_a_null_is_refused_at_any_depth():
    with pytest.raises(InputError, match=r"^links\[0\].children.label_selector is set to null"):
        _refuse_unusable({"links": [{"children": {"namespace": "a", "label_selector": None}}]}, SPECS["orphan_sweep"])


def test_a_misspelt_group_does_not_fall_back_to_the_current_context():
    with pytest.raises(InputError, match="did you mean kubernetes_clusters"):
        inventory_defaults(
            "orphan_sweep", {}, {"inventory_hostname": "localhost", "groups": {"kubernetes_cluster": ["a"]}}
        )


def test_a_cluster_outside_its_group_does_not_fall_back_to_the_current_context():
    variables = {
        "groups": {"all": ["staging"], "k8s": ["staging"]},
        "hostvars": {"staging": {"noleak_context": "staging"}},
    }

    with pytest.raises(InputError, match="staging has noleak_context and is not in the group"):
        inventory_defaults("orphan_sweep", {}, {"inventory_hostname": "localhost", **variables})


def test_survey_answers_that_nothing_has_applied_are_refused():
    with pytest.raises(InputError, match=r"run awx\.yml"):
        option_variables("orphan_sweep", {"survey_mode": "check"})


def test_a_blank_server_in_the_environment_does_not_fall_back_to_the_kubeconfig():
    with pytest.raises(InputError, match="K8S_AUTH_HOST is blank"):
        with_environment({}, {"K8S_AUTH_HOST": ""})


def test_two_cluster_names_that_reach_one_server_prove_no_pod_absent(monkeypatch):
    entries = [
        {"host": name, "cluster": name, "server": "https://one", "fates": {"a": 1}, "problems": []} for name in "ab"
    ]
    monkeypatch.setattr(_journal, "entries", lambda _module: entries)

    assert _answers_of_clusters()["a"] == {
        "problems": ["a and b both reach https://one; give each its own context and name"]
    }
