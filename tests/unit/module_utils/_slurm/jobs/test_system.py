"""The executor over a queue in memory, with a real ledger and real workspaces."""

import itertools
from types import SimpleNamespace

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core import executor, retry, second_look
from ansible_collections.noleak.cluster.plugins.module_utils._core.policy import Policy
from ansible_collections.noleak.cluster.plugins.module_utils._core.result import build_result
from ansible_collections.noleak.cluster.plugins.module_utils._owners.judge import Judge
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.jobs.catalog import JOB_RULES
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.jobs.ledger import Ledger
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.jobs.system import Jobs
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.jobs.workspaces import Workspaces

from lab.jenkins import JenkinsLab
from support.dispatching import DEAD, HeadNode, by_id
from support.slurm_snapshots import (
    OWNER_OPTIONS,
    SlurmInMemory,
    job_json,
)


@pytest.fixture
def head(tmp_path):
    (tmp_path / "jobs").mkdir()
    return HeadNode(SimpleNamespace(dir=tmp_path), "head")


@pytest.fixture
def jenkins():
    with JenkinsLab() as jenkins:
        yield jenkins


def sweep(head, slurm, jenkins=None):
    judge = Judge({**OWNER_OPTIONS, "jenkins": jenkins and jenkins.options(ca_cert=None)}, slurm.deadline)
    system = Jobs(slurm, Ledger(str(head.ledger)), Workspaces([str(head.root)], slurm.deadline), judge, None)
    plan = executor.converge(system, JOB_RULES, Policy(min_age=0, concurrency=1), slurm.deadline, check_mode=False)
    return {**build_result(plan, check_mode=False, max_findings=100), "failed": plan.has_failed}


@pytest.mark.parametrize("fails", [True, False])
def test_a_failed_reread_of_the_queue_blocks_every_change(fails, head, monkeypatch):
    monkeypatch.setattr(second_look, "TARGETS_STAY_FRESH", -1)
    slurm, reads = SlurmInMemory(jobs=[job_json(1, DEAD)]), itertools.count(1)
    record = head.record("dead", DEAD, workspace := head.workspace("dead"))
    # The first look and the second look come before the re-read.
    slurm.refusal = lambda words: "squeue" in words and next(reads) == 3 and fails and "no answer"

    result = sweep(head, slurm)

    outcome = "blocked" if fails else "done"
    assert by_id(result) == {"1": ("owner_gone", outcome), "dead.json": ("dispatch_left", outcome)}
    assert all(("could not read the jobs" in finding["detail"]) == fails for finding in result["findings"])
    assert (bool(slurm.jobs), workspace.exists(), record.exists()) == (fails,) * 3


def test_an_id_that_scancel_refuses_does_not_hold_up_the_others(head, monkeypatch):
    monkeypatch.setattr(retry, "backoff", lambda attempt: 0)
    slurm = SlurmInMemory(jobs=[job_json(1, DEAD), job_json(2, DEAD)])
    slurm.refusal = lambda words: "1" in words and "scancel: error: Invalid job id 1"

    assert by_id(sweep(head, slurm)) == {"1": ("owner_gone", "failed"), "2": ("owner_gone", "done")}


def test_each_users_jobs_share_a_call(head):
    slurm = SlurmInMemory(jobs=[job_json(1, DEAD), job_json(2, DEAD, user_id=2000), job_json(3, DEAD)])

    assert sweep(head, slurm)["converged"]
    assert slurm.changes == ["scancel --user=1000 1 3", "scancel --user=2000 2"]


def test_no_workspace_goes_while_a_build_runs_on_an_agent_that_is_tied_to_it(head, jenkins):
    workspaces = {name: head.workspace(name) for name in ("draining", "foreign", "shared")}
    for name, agent in (("draining", "slurm-draining"), ("foreign", "not-ours"), ("shared", "slurm-busy")):
        head.record(name, DEAD, workspaces[name], jenkins_agent=jenkins.agent(agent, busy=True))
    head.record("sharer", DEAD, workspaces["shared"])
    jenkins.agents["slurm-draining"]["offline"] = True

    assert not sweep(head, SlurmInMemory(), jenkins)["changed"]
    assert len(jenkins.agents) == 3 and all(workspace.exists() for workspace in workspaces.values())


def test_a_release_that_fails_half_way_says_that_it_changed_something(head, jenkins):
    workspace = head.workspace("half")
    head.record("half", DEAD, workspace, jenkins_agent=jenkins.agent("slurm-half"))
    jenkins.faults = {"POST": 403}

    first, second = (sweep(head, SlurmInMemory(), jenkins) for _ in range(2))

    assert (first["failed"], first["changed"], workspace.exists()) == (True, True, False)
    assert (second["failed"], second["changed"]) == (True, False)


@pytest.mark.parametrize(("short_listing_works", "full_reads"), [(True, 2), (False, 3)])
def test_the_read_back_needs_the_whole_queue_only_when_in_doubt(head, short_listing_works, full_reads):
    slurm = SlurmInMemory(jobs=[job_json(1, DEAD)])
    slurm.refusal = lambda words: "--states=all" in words and not short_listing_works and "no answer"

    assert by_id(sweep(head, slurm)) == {"1": ("owner_gone", "done")}
    assert slurm.calls.count("squeue --all --json") == full_reads
