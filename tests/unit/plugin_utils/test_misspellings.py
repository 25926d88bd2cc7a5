"""Variables that look like ours and set nothing are refused. The user's own are not."""

import re

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._ansible.specs import SPECS
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import InputError
from ansible_collections.noleak.cluster.plugins.plugin_utils._playbook import CONCLUDES, ENTRY
from ansible_collections.noleak.cluster.plugins.plugin_utils._report import document
from ansible_collections.noleak.cluster.plugins.plugin_utils._variables import (
    SHARED,
    dry_run_warnings,
    option_variables,
    unitless_warnings,
    unprefixed_warnings,
)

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
        *({name: "a"} for name in ("ORPHAN_SWEEP_NAMESPACES", "orphan-sweep-skip", "noleak_")),
        *({name: {"namespaces": ["a"]}} for name in ("noleak", "NOLEAK", "orphan_sweep", "noleak.cluster")),
        *({"noleak": {"version": 1, key: "a"}} for key in ("dry_run", "namespace", "minAge", "noleak_context")),
        *({CONCLUDES: True, f"gang_teardown_{name}": "a"} for name in ("dry_run", "exclude", "min_ag")),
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


@pytest.mark.parametrize("role", ["orphan_sweep", "gang_teardown", "slurm_node_reset"])
@pytest.mark.parametrize(
    "variables",
    [
        *({"noleak": value} for value in ({"version": 1}, {}, "1.0", ["a"], None)),
        *({name: 1} for name in ("gang_teardown_enabled", "daemonset_redeploy_enabled", "slurm_dispatch_owners")),
        *({name: 1} for name in ("NOLEAK_VERSION", "noleak-version", "no_leak_check", "ORPHAN_SWEEP_ENABLED")),
        {"leak_timeout": 1, "gang_teardown": {"enabled": True}},
    ],
    ids=str,
)
def test_the_users_own_variables_are_accepted_under_cleanup(role, variables):
    assert option_variables(role, {CONCLUDES: True, **variables}) == {}


def test_a_role_that_stops_a_named_gang_reserves_its_whole_prefix():
    with pytest.raises(InputError, match="gang_teardown_preview sets nothing"):
        option_variables("gang_teardown", {CONCLUDES: True, ENTRY: {}, "gang_teardown_preview": True})


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("noleak_nodes", "slurm_node_reset_nodes"),
        ("noleak_node", "slurm_node_reset_nodes"),
        ("noleak_slurm_node_reset_nodes", "slurm_node_reset_nodes"),
        ("noleak_gang_id", "gang_teardown_gang_id"),
        ("noleak_target", "orphan_sweep_target or owner_info_target"),
        ("noleak_wrapper_namespaces", "gang_teardown_wrapper_namespaces"),
        ("noleak_namespace", "noleak_namespaces"),
        ("noleak_exclude", "noleak_exclude_namespaces"),
        ("noleak_fenced", "noleak_fenced_nodes"),
        ("noleak_kubernetes_context", "noleak_context"),
        ("noleak_token", "noleak_api_key"),
        ("orphan_sweep_report_dir", "noleak_report_dir"),
    ],
)
def test_the_variable_that_was_meant_is_named(name, meant):
    with pytest.raises(InputError, match=f"{name} sets nothing; did you mean {meant}\\?"):
        option_variables("orphan_sweep", {name: "x"})


def test_each_option_of_a_role_is_found_under_the_shared_prefix():
    for module, option in ((module, option) for module, spec in SPECS.items() for option in spec.keys() - SHARED):
        if option not in ("gangs", "owner", "owners", "fail_on", "namespace", "what"):
            with pytest.raises(InputError, match=f"did you mean .*{module}_{option}"):
                option_variables("orphan_sweep", {f"noleak_{option}": "x"})


@pytest.mark.parametrize("name", ["noleak_dry_run", "noleak_dryrun", "noleak_check", "orphan_sweep_check_mode"])
def test_a_wish_to_change_nothing_is_pointed_to_check_mode(name):
    with pytest.raises(InputError, match="run with --check"):
        option_variables("orphan_sweep", {name: True})


@pytest.mark.parametrize(
    ("module", "options", "variables", "meant"),
    [
        ("orphan_sweep", {}, {"context": "a", "namespaces": ["a"], "partitions": ["a"]}, ["namespaces", "context"]),
        ("orphan_sweep", {"target": "slurm"}, {"context": "a", "partitions": ["a"]}, ["partitions"]),
        ("slurm_node_reset", {}, {"namespaces": ["a"], "partitions": ["a"]}, ["partitions"]),
        ("daemonset_redeploy", {}, {"kubeconfig": "a", "namespaces": ["a"]}, ["kubeconfig"]),
        ("orphan_sweep", {}, {"notice": "2h", "history_dir": "h"}, ["notice", "history_dir"]),
        ("orphan_sweep", {"context": "b"}, {"context": "a"}, []),
        ("orphan_sweep", {}, {"context": "a", "noleak_kubeconfig": "/etc/{{ context }}"}, []),
    ],
)
def test_a_limit_without_the_prefix_gives_a_warning(module, options, variables, meant):
    warnings = unprefixed_warnings(module, options, {"inventory_hostname": "prod", **variables})

    assert re.findall(r"of prod is ignored; did you mean noleak_(\w+)", " ".join(warnings)) == meant


@pytest.mark.parametrize(("value", "count"), [("true", 1), (True, 1), ("no", 0), (["a"], 0)])
def test_a_wish_for_a_dry_run_without_the_prefix_gives_a_warning(value, count):
    assert len(list(dry_run_warnings({"dry_run": value}))) == count


@pytest.mark.parametrize(("value", "warns"), [(2, True), ("24", True), (0, False), (600, False), ("2s", False)])
def test_a_small_duration_without_a_unit_gives_a_warning(value, warns):
    expected = f"notice is {value}, which means seconds; write {value}s, {value}m or {value}h."
    assert list(unitless_warnings({"notice": value})) == [expected] * warns
