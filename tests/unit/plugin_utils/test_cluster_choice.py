"""Either every role that acts is pointed at a cluster, or none is."""

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import InputError
from ansible_collections.noleak.cluster.plugins.plugin_utils._cluster_choice import refuse_partial_choice
from ansible_collections.noleak.cluster.plugins.plugin_utils._playbook import READ_ONLY

GANG = {"namespace": "a", "gang_id": "run"}
STAGING = {"orphan_sweep_context": "staging"}
HEAD = {"orphan_sweep_target": "slurm", "groups": {"slurm_head_nodes": ["host"]}}


def check(variables):
    return refuse_partial_choice({"inventory_hostname": "host", **variables}, variables.__getitem__)


@pytest.mark.parametrize(
    ("variables", "left_out"),
    [
        ({**STAGING, "noleak_gangs": [GANG]}, "an entry of noleak_gangs"),
        ({**STAGING, "noleak_gangs": [{**GANG, "context": "staging"}, GANG]}, "an entry of noleak_gangs"),
        ({**STAGING, "noleak_gangs": GANG, "noleak_kubeconfig": "all.yml"}, "an entry of noleak_gangs"),
        ({**STAGING, "noleak_gangs": [GANG], "noleak_in_cluster": False}, "an entry of noleak_gangs"),
        ({"orphan_sweep_host": "https://a", "noleak_daemonsets": [{"name": "v"}]}, "an entry of noleak_daemonsets"),
        ({**STAGING, "gang_teardown_wrapper_namespaces": ["a"]}, "the gang wrapper"),
        ({"gang_teardown_kubeconfig": "staging.yml"}, "the sweep"),
        ({"daemonset_redeploy_in_cluster": True, "noleak_daemonsets": [{"name": "v"}]}, "the sweep"),
        ({"noleak_gangs": [{**GANG, "context": "staging"}]}, "the sweep"),
        ({**HEAD, "orphan_sweep_slurm_conf": "/other.conf"}, "the reset of nodes"),
        ({**HEAD, "slurm_node_reset_slurm_conf": "/other.conf"}, "the sweep"),
    ],
)
def test_a_role_that_would_act_on_the_default_cluster_is_refused(variables, left_out):
    with pytest.raises(InputError, match=f"chooses a cluster, but not for {left_out},"):
        check(variables)


@pytest.mark.parametrize(
    "variables",
    [
        {"noleak_gangs": [GANG], "noleak_daemonsets": [{"name": "v"}], "orphan_sweep_in_cluster": "no"},
        {**STAGING, "noleak_gangs": [], "gang_teardown_min_age": 0},
        {**STAGING, "noleak_gangs": [GANG], "noleak_context": "prod"},
        {**STAGING, "noleak_gangs": [GANG], "gang_teardown_context": "staging"},
        {**STAGING, "noleak_gangs": [{**GANG, "context": "ci"}]},
        {**STAGING, "noleak_daemonsets": [{"name": "v"}], READ_ONLY: True},
        {"daemonset_redeploy_context": "staging"},
        {"gang_teardown_context": "staging", "orphan_sweep_gangs": False},
        {**HEAD, **STAGING, "noleak_gangs": [GANG]},
    ],
)
def test_a_complete_choice_and_a_role_that_does_not_act_are_accepted(variables):
    assert check(variables) is None
