"""Slips that would otherwise widen or redirect a sweep."""

import pytest
from ansible_collections.noleak.cluster.plugins.action import owner_info
from ansible_collections.noleak.cluster.plugins.action.orphan_sweep import _answers_of_clusters
from ansible_collections.noleak.cluster.plugins.module_utils._ansible.kubernetes import with_environment
from ansible_collections.noleak.cluster.plugins.module_utils._ansible.specs import SPECS
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import InputError
from ansible_collections.noleak.cluster.plugins.plugin_utils import _gang_search, _journal
from ansible_collections.noleak.cluster.plugins.plugin_utils._action import refuse_unusable
from ansible_collections.noleak.cluster.plugins.plugin_utils._groups import group_warnings
from ansible_collections.noleak.cluster.plugins.plugin_utils._playbook import CONCLUDES
from ansible_collections.noleak.cluster.plugins.plugin_utils._report import document
from ansible_collections.noleak.cluster.plugins.plugin_utils._variables import inventory_defaults, option_variables

from support.sample_fleet import sample_report


@pytest.mark.parametrize("name", ["noleak_dry_run", "noleak_exclude", "noleak_kube_context", "orphan_sweep_namespace"])
def test_a_variable_that_sets_nothing_is_refused(name):
    with pytest.raises(InputError, match=f"{name} sets nothing"):
        option_variables("orphan_sweep", {name: "x"})


@pytest.mark.parametrize(
    "variables",
    [
        *({name: "a"} for name in ("NOLEAK_NAMESPACES", "noleak-namespaces", "noleak.namespaces", "noleakNamespaces")),
        *({name: "a"} for name in ("no_leak_namespaces", "nolek_namespaces", "noleaknamespaces", "Noleak_Dry_Run")),
        *({name: "a"} for name in ("ORPHAN_SWEEP_NAMESPACES", "orphan-sweep-skip", "noleak", "noleak_")),
        *({name: {"namespaces": ["a"]}} for name in ("noleak", "NOLEAK", "orphan_sweep", "noleak.cluster")),
        {"noleak": {"dry_run": True}},
        {"noleak": {"format": 1, "summary": {}, "namespaces": ["a"]}},
        {"noleak": {"namespaces": ["a"]}, "noleak_report_dir": "{{ home }}/noleak"},
        {CONCLUDES: True, "gang_teardown_exclude_namespace": "a"},
        {CONCLUDES: True, "daemonset_redeploy_max_unredy": 1},
    ],
    ids=str,
)
def test_our_names_in_another_spelling_or_shape_are_refused(variables):
    with pytest.raises(InputError, match="sets nothing"):
        option_variables("orphan_sweep", variables)


@pytest.mark.parametrize(
    "variables",
    [
        {"noleak": document.stats(sample_report())},
        {"noleak": True, "orphan_sweep": True, "orphan_sweeper_host": "a", "leak_namespaces_seen": 1},
        {"NOLEAK_NAMESPACES": "a", "noleak_namespaces": "{{ NOLEAK_NAMESPACES }}"},
        {"noleak": {"namespaces": ["a"]}, "noleak_namespaces": "{{ noleak.namespaces }}"},
        {CONCLUDES: True, "owner_info_email": "ann@example.com"},
    ],
    ids=["our artifact", "the user's own", "passed on", "passed on from a dictionary", "no near miss"],
)
def test_look_alikes_that_do_no_harm_are_accepted(variables):
    assert option_variables("orphan_sweep", variables).keys() <= {"namespaces"}


def in_cleanup(groups, **more):
    return {CONCLUDES: True, "inventory_hostname": "localhost", "groups": groups, **more}


@pytest.mark.parametrize(
    ("group", "meant"),
    [
        *((g, "slurm_head_nodes") for g in ("Slurm_Head_Nodes", "slurm_controllers", "slurm", "slurmctld", "slrum")),
        *((g, "slurm_head_nodes") for g in ("SlurmHeadNodes", "slurm-head-nodes", "head_nodes", "headnode", "hpc")),
        *((g, "kubernetes_clusters") for g in ("KUBERNETES_CLUSTERS", "k8s", "k8s_clusters", "clusters", "kubernets")),
        *((g, "kubernetes_clusters") for g in ("eks", "gpu_clusters", "kube", "openshift_prod")),
    ],
)
def test_a_misnamed_group_does_not_fall_back_to_the_current_context(group, meant):
    with pytest.raises(InputError, match=f"group {group} means nothing here; did you mean {meant}"):
        inventory_defaults("orphan_sweep", {}, in_cleanup({group: ["a"]}))


def test_other_groups_are_left_alone_where_they_cannot_widen_the_sweep():
    unrelated = in_cleanup({name: ["a"] for name in ("web", "db_cluster", "domain_controllers", "geeks")})
    shared = in_cleanup({"kubernetes_clusters": ["prod"], "k8s_workers": ["w"], "slurm_controllers": ["c"]})
    own_play = {"inventory_hostname": "localhost", "groups": {"slurm_controllers": ["c"]}}

    assert [inventory_defaults("orphan_sweep", {}, each) for each in (unrelated, shared, own_play)] == [{}] * 3
    (warning,) = group_warnings(shared)
    assert "slurm_controllers are not swept" in warning and not list(group_warnings(unrelated))


def test_limits_on_a_host_outside_both_groups_do_not_fall_back_to_the_current_context():
    variables = in_cleanup({"all": ["a"], "prod": ["a"]}, hostvars={"a": {"noleak_namespaces": ["ci"]}})

    with pytest.raises(InputError, match="a has noleak_namespaces and is in neither"):
        inventory_defaults("orphan_sweep", {}, variables)


@pytest.mark.parametrize(
    ("sweep", "own", "combined"),
    [
        (
            {},
            {"exclude_namespaces": "a"},
            {"exclude_namespaces": ["a", "kube-system", "kube-public", "kube-node-lease"]},
        ),
        ({"exclude_namespaces": ["a"]}, {"exclude_namespaces": ["b"]}, {"exclude_namespaces": ["a", "b"]}),
        ({"namespaces": "a, b"}, {"namespaces": ["b", "c"]}, {"namespaces": ["b"]}),
        ({}, {"namespaces": ["kube-system"]}, None),
        ({"namespaces": ["a"]}, {"exclude_namespaces": ["*"]}, None),
        ({"skip": ["x"], "reap": ["y", "z"]}, {"skip": ["y"]}, {"skip": ["x", "y"], "reap": ["z"]}),
        ({"min_age": "1h", "max_owners": 3, "links": []}, {"min_age": "2h"}, {"min_age": "2h", "max_owners": 3}),
        ({"host": "one", "api_key": "of one"}, {"host": "two"}, {"host": "two"}),
    ],
)
def test_the_search_for_gangs_keeps_the_limits_of_the_sweep(sweep, own, combined):
    assert _gang_search.combine(sweep, {}, own) == combined


def test_the_roles_own_variable_wins_and_registered_results_are_left_alone():
    variables = {"noleak_min_age": 1, "orphan_sweep_min_age": 2, "noleak_reap": [], "noleak_first": {"changed": False}}

    assert option_variables("orphan_sweep", variables) == {"min_age": "orphan_sweep_min_age", "reap": "noleak_reap"}


def test_a_null_is_refused_at_any_depth():
    with pytest.raises(InputError, match=r"^links\[0\].children.label_selector is set to null"):
        refuse_unusable({"links": [{"children": {"namespace": "a", "label_selector": None}}]}, SPECS["orphan_sweep"])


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


def test_the_look_up_of_owners_takes_its_own_variables_before_the_sweeps():
    variables = {"owner_info_timeout": "1m", "orphan_sweep_timeout": "1h", "noleak_context": "ci"}

    chosen = object.__new__(owner_info.ActionModule)._variables(variables)

    assert chosen == {"timeout": "owner_info_timeout", "context": "noleak_context"}
