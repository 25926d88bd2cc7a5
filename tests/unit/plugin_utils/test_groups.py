"""Hosts and variables at a wrong place in the inventory."""

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import InputError
from ansible_collections.noleak.cluster.plugins.plugin_utils._groups import group_warnings
from ansible_collections.noleak.cluster.plugins.plugin_utils._playbook import CONCLUDES
from ansible_collections.noleak.cluster.plugins.plugin_utils._variables import (
    inventory_defaults,
)


class HostVars(dict):
    raw_get = dict.__getitem__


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
    variables = in_cleanup(
        {"all": ["a"], "prod": ["a"]}, hostvars=HostVars(localhost={}, a={"noleak_namespaces": ["ci"]})
    )

    with pytest.raises(InputError, match="a has noleak_namespaces and is in neither"):
        inventory_defaults("orphan_sweep", {}, variables)


def test_a_misspelt_group_does_not_fall_back_to_the_current_context():
    with pytest.raises(InputError, match="did you mean kubernetes_clusters"):
        inventory_defaults(
            "orphan_sweep", {}, {"inventory_hostname": "localhost", "groups": {"kubernetes_cluster": ["a"]}}
        )


def test_a_cluster_outside_its_group_does_not_fall_back_to_the_current_context():
    variables = {
        "groups": {"all": ["staging"], "k8s": ["staging"]},
        "hostvars": HostVars(staging={"noleak_context": "staging"}),
    }

    with pytest.raises(InputError, match="staging has noleak_context and is not in the group"):
        inventory_defaults("orphan_sweep", {}, {"inventory_hostname": "localhost", **variables})


def test_the_users_own_variables_on_another_host_leave_the_fallback_alone():
    hostvars = HostVars(localhost={"vars": {"port": 1}}, a={"gang_teardown_enabled": True})

    assert inventory_defaults("orphan_sweep", {}, in_cleanup({"all": ["a"], "web": ["a"]}, hostvars=hostvars)) == {}


@pytest.mark.parametrize(
    "name", ["noleak_ledger_dir", "noleak_ec2", "orphan_sweep_partitions", "slurm_node_reset_mode"]
)
def test_settings_for_slurm_alone_allow_no_fallback(name):
    with pytest.raises(InputError, match=f"^{name} is set, and the inventory has no group slurm_head_nodes"):
        inventory_defaults("orphan_sweep", {}, in_cleanup({}, **{name: "x"}))
    assert inventory_defaults("orphan_sweep", {}, in_cleanup({}, noleak_context="ci", **{name: "x"})) == {}
    assert inventory_defaults("orphan_sweep", {"target": "slurm"}, in_cleanup({}, **{name: "x"})) == {}
