import json
from unittest import mock

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._ansible import slurm
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.jobs.snapshot import Stepless
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.jobs.step_history import StepHistory

from support.explaining import ask
from support.slurm_snapshots import LONG_AGO, SlurmInMemory, job_json, node_json

DEAD, LIVE = "run:ci/dead", "run:ci/live"
ON_GPU_1 = {"nodes": "gpu-[1-2]", "tres_alloc_str": "gres/gpu=4"}
JOBS = [
    job_json(1001, DEAD, **ON_GPU_1),
    job_json(1002, LIVE, **ON_GPU_1),
    job_json(1003, words="it's mine"),
    job_json(1004, DEAD, words="noleak-keep"),
    job_json(1005, state="PENDING", state_reason="DependencyNeverSatisfied"),
    job_json(1006, state="PENDING", state_reason="Resources"),
    job_json(1007, DEAD, "COMPLETED", **ON_GPU_1),
    job_json(1008, DEAD, "PENDING", state_reason="JobHeldUser"),
    job_json(1010, LIVE, "PENDING", array_job_id=1010, array_task_string="2-8:2"),
    job_json(1011, DEAD, array_job_id=1010, array_task_id=1),
    job_json(1020, DEAD, het_job_id=1020),
    job_json(1021, het_job_id=1020),
    job_json(1030, DEAD, words=f"noleak_owner={LIVE}"),
    job_json(1031, words=f"noleak_owner={DEAD}"),
    job_json(1032, DEAD, words="noleak keep"),
]
NODES = [
    node_json("gpu-1", "MIXED", gres="gpu:8"),
    node_json("cloud-1", "IDLE+CLOUD+POWERED_DOWN", "10.0.0.1"),
    node_json("cloud-2", "IDLE+CLOUD+POWERED_DOWN"),
    node_json("cloud-3", "IDLE+CLOUD+POWERED_DOWN", "10.0.0.3", comment="noleak-keep for Ann"),
]


@pytest.fixture
def explain(tmp_path):
    def explain(what, of_nodes=(), **options):
        commands = SlurmInMemory(NODES, JOBS)
        jobs = {"target": "slurm", "ledger_dir": str(tmp_path), "live_runs": {"ci": ["live"]}, **options}
        with mock.patch.object(slurm, "connect", return_value=commands):
            explanation = ask(what, orphan_sweep=jobs, slurm_node_reset=dict(of_nodes))
        assert commands.changes == []
        return explanation

    return explain


CASES = {
    1001: ("itself owner_gone planned", "4 gres/gpu", f"JobId=1001 'Comment=noleak-owner={DEAD} noleak-keep'"),
    1002: ("", f"Its owner {LIVE} is alive", "RUNNING on gpu-[1-2]"),
    1003: ("", "It has no owner", """'Comment=it'"'"'s mine noleak-owner=OWNER'"""),
    1004: ("itself owner_gone kept", "noleak-keep on job 1004", f"JobId=1004 Comment=noleak-owner={DEAD}"),
    1005: ("itself dependency_never_satisfied reported", "-e noleak_reap=dependency_never_satisfied"),
    1006: ("", "It is queued", "PENDING (Resources)"),
    1007: ("", "It has finished", "Devices: none held", f"Owners: {DEAD} was not looked up"),
    1008: ("itself owner_gone kept", "scontrol release 1008"),
    1010: ("below owner_gone planned", "SlurmJob 1010_[2-8:2] (train): PENDING"),
    "1010_1": ("itself owner_gone planned",),
    "1010_4": ("", f"Its owner {LIVE} is alive"),
    "1020+1": ("itself owner_gone planned", f"{DEAD} has ended"),
    1030: ("", f"Its owner {LIVE} is alive"),
    1031: ("", "It has no owner"),
    1032: ("itself owner_gone kept", "noleak keep on job 1032", f"JobId=1032 Comment=noleak-owner={DEAD}"),
    "gpu-1": ("below owner_gone planned", "It runs 2 jobs", "SlurmJob 1002 (train): RUNNING", "with 8 GPUs"),
    "cloud-1": ("itself stale_address planned", "NodeName=cloud-1 Comment=noleak-keep"),
    "cloud-2": ("", "It is powered down, and has no address left.", "set noleak_ec2 or noleak_instances"),
    "cloud-3": ("itself stale_address kept", "NodeName=cloud-3 'Comment=for Ann'"),
}


@pytest.mark.parametrize("what", CASES)
def test_a_job_or_a_node_is_explained(explain, what):
    finding, *phrases = CASES[what]

    explanation = explain(what)

    assert " ".join(word for each in explanation.findings for word in each) == finding, explanation.shown
    assert [phrase for phrase in phrases if phrase not in explanation.words] == [], explanation.shown


def test_a_node_that_is_out_of_scope_is_told_the_variable(explain):
    explanation = explain("cloud-1", {"nodes": "cloud-[2-3]"})

    assert explanation.findings == [] and "The rule stale_address would find it" in explanation.words
    assert explanation.settings == {"slurm_node_reset_nodes": ["cloud-[2-3]", "cloud-1"]}


def test_a_node_has_the_finding_about_its_instance(explain):
    listed = {
        "instances": [{"id": "i-1", "address": "10.0.0.1", "launch_time": LONG_AGO}],
        "terminate_command": ["false"],
    }

    listed["instances"].append({"id": "i-2", "address": "gpu-1", "launch_time": LONG_AGO})

    assert ("below", "instance_left", "planned") in explain("cloud-1", listed).findings
    assert explain("cloud-2", listed).findings == []


@pytest.mark.parametrize(
    ("what", "near"), [("cloud1", "cloud-1"), (10011, "1001"), ("1010_3", "1010"), ("train", "1001")]
)
def test_a_name_that_is_not_found_gets_near_matches(explain, what, near):
    assert explain(what)["near_matches"][0] == near


def test_a_job_that_has_left_the_queue_is_known_from_its_record(explain, tmp_path):
    record = tmp_path / "attempt.json"
    record.write_text(
        json.dumps({"format": 1, "owner": DEAD, "job": {"id": 77, "submit_time": LONG_AGO}, "workspaces": []})
    )
    record.chmod(0o600)

    explanation = explain(77, min_age="1h")

    assert explanation.findings == [("below", "dispatch_left", "too_young")]
    assert "no longer in the queue" in explanation.words and explanation.settings == {"noleak_min_age": 0}


def test_an_allocation_that_a_policy_leaves_out_is_named_once(tmp_path):
    allocation = job_json(1, batch_flag=False, start_time=LONG_AGO, gres_detail=["gpu:2(IDX:0-1)"])
    policies = [{"match": {"rules": ["allocation_unused"]}, "mode": "ignore"}]

    with (
        mock.patch.object(slurm, "connect", return_value=SlurmInMemory([], [allocation])),
        mock.patch.object(StepHistory, "fill_in", lambda _, view: setattr(view, "stepless", Stepless({1: LONG_AGO}))),
    ):
        explanation = ask(1, orphan_sweep={"target": "slurm", "ledger_dir": str(tmp_path), "policies": policies})

    assert explanation.words.count("The rule allocation_unused finds it") == 1
