"""Nodes that are out of service, and which of them come back."""

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.planner import make_plan
from ansible_collections.noleak.cluster.plugins.module_utils._core.policy import Policy
from ansible_collections.noleak.cluster.plugins.module_utils._core.result import build_result
from ansible_collections.noleak.cluster.plugins.module_utils._core.times import format_time
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.nodes.catalog import CLEAN_RULES

from support.approving import approval_of
from support.sample_fleet import report_of
from support.slurm_scene import REPLACEMENT
from support.slurm_snapshots import JUST_NOW, LONG_AGO, NOW, instance, job, node, nodes_view, outcomes, planned

OFF, TIMED_OUT = "CLOUD+POWERED_DOWN", "ResumeTimeout reached"
LISTED = {"resume_reasons": (TIMED_OUT, "Node unexpectedly rebooted*", "NHC: *", "Not responding", "Kill task failed")}
SUSPENDED = [job(1, state="SUSPENDED", nodes="a")]
ITS_INSTANCE = instance("i-1", "192.0.2.7")
REAP = {"reap": {"stuck_powering"}}


def rules(cluster, **policy):
    return sorted(outcomes(cluster, **policy).values())


@pytest.mark.parametrize(
    ("state", "own", "fields", "rule"),
    [
        ("DOWN", {}, {}, "node_down"),
        ("DOWN+DRAIN+NOT_RESPONDING", {}, {}, "node_down"),
        (f"DOWN+{OFF}", {"reason": f"x : {TIMED_OUT}"}, {}, "stuck_powering"),
        ("IDLE+DRAIN", {}, {}, "node_drained"),
        ("IDLE+FAIL", {}, {}, "node_drained"),
        (f"IDLE+DRAIN+{OFF}", {}, {}, "node_drained"),
        ("IDLE+DRAIN+INVALID_REG", {}, {}, "invalid_registration"),
        ("IDLE+DRAIN+CLOUD", {"address": "192.0.2.7"}, {"instances": [ITS_INSTANCE]}, "drained_but_billed"),
        (f"IDLE+{OFF}+NOT_RESPONDING", {}, {}, "not_responding"),
        ("UNKNOWN+NOT_RESPONDING", {}, {"config": {"SlurmdTimeout": "0 sec"}}, "not_responding"),
        ("DOWN+REBOOT_ISSUED", {}, {}, "node_down"),
        ("IDLE+NOT_RESPONDING", {}, {"config": {"SlurmdTimeout": "300 sec"}}, None),
        ("IDLE", {"reason": "left from an earlier drain"}, {}, None),
        ("MIXED+DRAIN", {}, {}, None),
        ("IDLE+DRAIN", {}, {"jobs": SUSPENDED}, None),
        ("IDLE+DRAIN", {}, {"jobs": None}, None),
        ("IDLE+CLOUD+POWERING_UP+NOT_RESPONDING", {"last_busy": 0}, {}, None),
        (f"MIXED+{OFF}+NOT_RESPONDING", {}, {}, None),
        ("DOWN+REBOOT_ISSUED", {"reason_changed_at": JUST_NOW}, {}, None),
        ("IDLE+CLOUD+DRAIN+POWER_DOWN", {"reason": "POWER_DOWN_ASAP", "last_busy": JUST_NOW}, {}, None),
        (f"DOWN+{OFF}", {"reason": REPLACEMENT, "reason_changed_at": JUST_NOW}, {}, None),
        ("FUTURE+DRAIN", {}, {}, None),
    ],
)
def test_a_node_that_takes_no_work_is_a_suspect_unless_it_is_on_its_way_back(state, own, fields, rule):
    assert rules(nodes_view(node("a", state, **own), **fields)) == ([f"{rule} reported"] if rule else [])


def test_one_finding_does_not_hide_another_and_each_gpu_counts_once_apart_from_held_ones():
    gpus = {"gres": "gpu:4", "reason_set_by_user": "ana"}
    nodes = (
        node("a", f"DOWN+{OFF}", "192.0.2.7", reason=TIMED_OUT, **gpus),
        node("b", "IDLE+DRAIN", reason="bad\nfan", last_busy=NOW - 600, **gpus),
        node("c", "IDLE+DRAIN+COMPLETING", reason="Kill task failed", **gpus),
    )
    cluster = nodes_view(*nodes, jobs=[job(1, state="COMPLETING", nodes="c", end_time=LONG_AGO)])
    plan = make_plan(cluster, CLEAN_RULES, Policy())
    result = build_result(plan, check_mode=True, max_findings=9)
    found = {each["rule"]: each for each in result["findings"]}

    assert found.keys() == {"stale_address", "stuck_powering", "node_drained", "kill_task_failed", "stuck_completing"}
    drained = found["node_drained"]
    assert drained["evidence"].endswith("its reason is 'bad fan', set by ana")
    assert (drained["age_seconds"], drained["accelerators"]) == (600, {"gres/gpu": 4})
    task = {**result, "module": "slurm_node_reset", "check_mode": True, "for_owner": False, "server": "head"}
    for summary in (result["summary"], report_of({**task, "host": "one"}, {**task, "host": "two"})["summary"]):
        assert (summary["accelerators_out_of_service"], summary["accelerators_held"]) == ({"gres/gpu": 8}, {})


@pytest.mark.parametrize(
    ("state", "reason", "states"),
    [
        ("DOWN", "Node unexpectedly rebooted", ("RESUME",)),
        ("IDLE+DRAIN", "NHC: check_fs", ("RESUME",)),
        ("IDLE+DRAIN", "Kill task failed", ("RESUME",)),
        (f"DOWN+{OFF}", TIMED_OUT, ("IDLE",)),
        (f"DOWN+{OFF}", f"POWER_DOWN_ASAP : {TIMED_OUT} : {TIMED_OUT}", ("IDLE",)),
        ("DOWN+POWERED_DOWN", TIMED_OUT, ("IDLE",)),
        (f"DOWN+{OFF}+NOT_RESPONDING", TIMED_OUT, ("POWER_DOWN", "IDLE")),
        (f"IDLE+{OFF}+NOT_RESPONDING", "", ("POWER_DOWN_ASAP",)),
    ],
)
def test_a_listed_reason_brings_a_node_back(state, reason, states):
    (row,) = planned(nodes_view(node("a", state, reason=reason), settings=LISTED)).values()
    assert (row.rule, row.outcome, row.finding.action.states) == ("resume_due", "planned", states)


@pytest.mark.parametrize(
    ("state", "own", "fields", "outcome", "words"),
    [
        ("DOWN", {"reason": "Not responding to the vendor"}, {}, "reported", "clear_drain"),
        ("DOWN", {"reason": "bad disk : Not responding"}, {}, "reported", "clear_drain"),
        ("DOWN", {"reason": "not responding"}, {}, "reported", "clear_drain"),
        ("IDLE+DRAIN", {"reason": ""}, {}, "reported", "clear_drain"),
        ("DOWN+DRAIN", {}, {}, "reported", "both DOWN and drained"),
        ("DOWN+NOT_RESPONDING", {}, {}, "reported", "does not respond"),
        ("DOWN", {}, {"jobs": SUSPENDED}, "reported", "has a job"),
        ("DOWN+COMPLETING", {}, {}, "reported", "has a job"),
        ("DOWN", {}, {"jobs": None}, "reported", "could not be read"),
        ("IDLE+DRAIN+INVALID_REG", {}, {}, "reported", "registers"),
        ("DOWN+MAINTENANCE", {}, {}, "reported", "maintenance"),
        ("DOWN+REBOOT_REQUESTED", {}, {}, "reported", "rebooted"),
        ("DOWN+CLOUD+POWER_DOWN", {}, {}, "reported", "about to power down"),
        ("DOWN+CLOUD+POWERING_DOWN", {}, {}, "reported", "still powering down"),
        (f"DOWN+{OFF}", {"address": "192.0.2.7"}, {"instances": [ITS_INSTANCE]}, "reported", "i-1 still runs"),
        ("DOWN", {"comment": "noleak-keep"}, {}, "kept", "noleak-keep"),
        ("DOWN", {"reason_changed_at": JUST_NOW}, {}, "too_young", "min_age"),
        ("DOWN", {"boot_time": JUST_NOW}, {}, "too_young", "min_age"),
        ("DOWN", {"reason_changed_at": 0}, {}, "too_young", "nothing says"),
        ("DOWN", {}, {"resumes": {"a": [JUST_NOW]}}, "too_young", "min_age"),
        ("DOWN", {}, {"resumes": {"a": [LONG_AGO] * 3}}, "reported", "no sweep resumes it before"),
        (f"DOWN+{OFF}+NOT_RESPONDING", {}, {"config": {"SuspendProgram": "(null)"}}, "blocked", "SuspendProgram"),
    ],
)
def test_what_keeps_a_node_out_of_service(state, own, fields, outcome, words):
    cluster = nodes_view(node("a", state, **{"reason": "Not responding", **own}), settings=LISTED, **fields)
    row = planned(cluster)["a/service"]
    assert (row.outcome, words in row.detail) == (outcome, True), row.detail


def test_a_cap_on_resumes_leaves_the_other_changes():
    down = (node(name, "DOWN", reason="Not responding") for name in "ab")
    cluster = nodes_view(*down, node("c", f"IDLE+{OFF}", "192.0.2.7"), settings=LISTED)
    plan = make_plan(cluster, CLEAN_RULES, Policy(max_owners=1))

    assert sorted(row.outcome.value for row in plan.rows) == ["blocked", "blocked", "planned"]
    assert "would resume 2 nodes" in plan.held_back[0]


def test_named_nodes_over_a_cap_all_stay():
    cluster = nodes_view(*(node(name, "DOWN", reason="Not responding") for name in "ab"), settings={"state": "resumed"})
    assert rules(cluster, max_owners=1) == ["resume_requested blocked"] * 2


@pytest.mark.parametrize(
    ("state", "reason", "clear_drain", "outcome"),
    [
        ("DOWN", "Not responding", False, "planned"),
        ("IDLE+DRAIN", "gres/gpu count reported lower than configured (1 < 2)", False, "planned"),
        ("IDLE+DRAIN", "bad disk", False, "blocked"),
        ("IDLE+DRAIN", "bad disk", True, "planned"),
        ("DOWN+DRAIN", "Not responding", False, "blocked"),
        ("DOWN+DRAIN+MAINTENANCE", "Not responding", True, "planned"),
        ("MIXED+DRAIN", "bad disk", True, "blocked"),
        ("IDLE+NOT_RESPONDING", "", True, "blocked"),
        ("FUTURE", "", True, "blocked"),
        ("MIXED", "left from an earlier drain", False, None),
        ("IDLE+CLOUD+POWERING_UP+NOT_RESPONDING", "", False, None),
        ("IDLE+CLOUD+POWERING_DOWN", "", False, None),
    ],
)
def test_a_named_node_is_resumed_at_once_or_fails_the_task(state, reason, clear_drain, outcome):
    settings = {"state": "resumed", "clear_drain": clear_drain}
    cluster = nodes_view(node("a", state, reason=reason, reason_changed_at=NOW), settings=settings)
    assert rules(cluster) == ([f"resume_requested {outcome}"] if outcome else [])


@pytest.mark.parametrize(
    ("of_partitions", "is_stuck"),
    [
        ({}, True),
        ({"main": "3000"}, False),
        ({"main": "60", "other": "3000"}, False),
        ({"main": "60", "other": "GLOBAL"}, True),
        ({"main": "INFINITE"}, False),
        ({"elsewhere": "3000"}, True),
        (None, False),
    ],
)
def test_a_boot_may_take_the_longest_time_that_its_partitions_allow(of_partitions, is_stuck):
    settings = of_partitions and {name: {"ResumeTimeout": value} for name, value in of_partitions.items()}
    booting = node("a", "IDLE+CLOUD+POWERING_UP", last_busy=NOW - 1000, partitions=["main", "other"])
    cluster = nodes_view(booting, config={"ResumeTimeout": "60 sec"}, power_settings=settings)
    assert rules(cluster, **REAP) == ["stuck_powering planned"] * is_stuck


@pytest.mark.parametrize(
    ("state", "own", "fields", "outcome"),
    [
        ("IDLE+CLOUD", {}, {}, "planned"),
        ("IDLE+CLOUD", {"last_busy": 0}, {"instances": [ITS_INSTANCE]}, "reported"),
        ("IDLE+CLOUD", {}, {"instances": [ITS_INSTANCE]}, "planned"),
        ("IDLE+CLOUD", {"last_busy": 0, "boot_time": LONG_AGO}, {}, None),
        ("IDLE+CLOUD", {"last_busy": 0, "boot_time": LONG_AGO + 60}, {"instances": [ITS_INSTANCE]}, None),
        ("IDLE+CLOUD", {}, {"instances": [instance("i-1", "192.0.2.7", launched=JUST_NOW)]}, None),
        ("MIXED+CLOUD", {}, {"jobs": [job(1, nodes="a", start_time=LONG_AGO)]}, "reported"),
        ("IDLE+CLOUD", {}, {"jobs": None}, "reported"),
        ("IDLE", {}, {}, "reported"),
        ("IDLE+CLOUD+DRAIN", {"reason": "bad disk"}, {}, "kept"),
    ],
)
def test_only_a_cloud_node_with_no_job_is_powered_down_in_its_boot(state, own, fields, outcome):
    booting = node("a", f"{state}+POWERING_UP", "192.0.2.7", **own)
    found = outcomes(nodes_view(booting, config={"ResumeTimeout": "60 sec"}, **fields), **REAP)
    assert found.get("a") == (outcome and f"stuck_powering {outcome}")


@pytest.mark.parametrize(
    ("state", "fields", "is_made_usable"),
    [
        ("IDLE", {}, True),
        ("IDLE+DRAIN", {}, False),
        ("DOWN", {}, False),
        ("IDLE", {"instances": None}, False),
        ("IDLE", {"instances": [ITS_INSTANCE]}, False),
        ("IDLE", {"instances": [instance("i-1", "192.0.2.7", is_running=False)]}, False),
        ("IDLE", {"instances": [instance("i-orphan", "192.0.2.8")]}, False),
        ("IDLE", {"instances": [instance("i-nowhere", is_running=False, has_address=False)]}, False),
        ("IDLE", {"names_in_use": None}, False),
        ("IDLE", {"names_in_use": {"192.0.2.7"}}, False),
        ("IDLE", {"changed_since_listing": frozenset("a")}, False),
    ],
)
def test_a_power_down_is_cut_short_only_if_no_instance_can_be_the_nodes(state, fields, is_made_usable):
    going = node("a", f"{state}+CLOUD+POWERING_DOWN", "192.0.2.7")
    cluster = nodes_view(going, **{"instances": [], "names_in_use": set(), **fields})
    assert (outcomes(cluster, **REAP).get("a/service") == "stuck_powering planned") == is_made_usable


def with_every_released_fault():
    nodes = (
        node("live", "IDLE+CLOUD", "192.0.2.7"),
        node("twin", "IDLE+CLOUD+COMPLETING", "192.0.2.7"),
        node("missed", f"DOWN+{OFF}", "192.0.2.1", reason=TIMED_OUT),
        node("going", "IDLE+CLOUD+POWERING_DOWN"),
        node("lost", "IDLE+CLOUD+DRAIN+NOT_RESPONDING", "192.0.2.2", reason="Kill task failed"),
        node("unkillable", "IDLE+CLOUD+DRAIN", "192.0.2.3", reason="Kill task failed"),
    )
    return nodes_view(
        *nodes,
        instances=[ITS_INSTANCE, instance("i-3", "192.0.2.3")],
        jobs=[job(1, state="COMPLETING", nodes="twin", end_time=LONG_AGO)],
        config={"SuspendTime": "60", "SuspendTimeout": "60"},
    )


def test_the_released_rules_keep_their_id_and_a_report_lists_each_once():
    result = build_result(
        make_plan(with_every_released_fault(), CLEAN_RULES, Policy()), check_mode=True, max_findings=99
    )
    task = {**result, "module": "slurm_node_reset", "check_mode": True, "for_owner": False, "server": "head"}

    for findings in (result["findings"], report_of({**task, "host": "one"}, {**task, "host": "two"})["findings"]):
        assert sorted((each["id"], each["rule"]) for each in findings) == [
            ("node/going", "stuck_powering"),
            ("node/live", "duplicate_address"),
            ("node/lost", "kill_task_failed"),
            ("node/lost", "unbacked_node"),
            ("node/missed", "stale_address"),
            ("node/missed", "stuck_powering"),
            ("node/twin", "duplicate_address"),
            ("node/twin", "stuck_completing"),
            ("node/unkillable", "kill_task_failed"),
        ]


def test_a_report_without_fingerprints_still_approves_the_changes_to_nodes():
    def as_released(report):
        later = ("fingerprint", "parts", "cluster", "server")
        findings = [{key: each[key] for key in each.keys() - later} for each in report["findings"]]
        findings = [{**each, "id": f"node/{each['name']}"} for each in findings]
        return {**report, "findings": findings, "generated_at": format_time(NOW)}

    cluster, reap = with_every_released_fault(), {"kill_task_failed"}
    found = outcomes(cluster, reap=reap, approval=approval_of(planned(cluster, reap=reap).values(), as_released))

    assert sorted(name for name, row in found.items() if row.endswith("planned")) == ["lost", "missed", "unkillable"]


@pytest.mark.parametrize(
    ("flag", "fields", "reap", "expected"),
    [
        ("+NOT_RESPONDING", {}, set(), ["kill_task_failed reported", "unbacked_node planned"]),
        ("+NOT_RESPONDING", {}, {"kill_task_failed"}, ["kill_task_failed reported", "unbacked_node planned"]),
        ("", {}, set(), ["kill_task_failed reported", "unbacked_node reported"]),
        ("", {}, {"kill_task_failed"}, ["kill_task_failed planned", "unbacked_node reported"]),
        ("", {"settings": LISTED}, set(), ["resume_due planned", "unbacked_node reported"]),
    ],
)
def test_a_missing_instance_and_an_unkillable_step_are_both_listed_and_one_acts(flag, fields, reap, expected):
    both = node("a", f"IDLE+CLOUD+DRAIN{flag}", "192.0.2.2", reason="Kill task failed")
    cluster = nodes_view(both, node("live", "IDLE+CLOUD", "192.0.2.7"), instances=[ITS_INSTANCE], **fields)
    assert rules(cluster, reap=reap) == expected
