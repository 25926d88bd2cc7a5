"""Notices across the runs of a schedule, where they meet gangs, chains, plans, switches and other tasks."""

import pytest

from lab import objects
from support.container_states import backing_off, pod_with, restarted, running, status_with
from support.explaining import ask
from support.kube_cases import GANG, LEADER, PAST, discover, expired_gang, marked_chain, member
from support.scene import EXPIRES, KEEP, OWNER, in_seconds

NOTICE = "noleak.cluster/notice"
HOUR, DAY = 3600, 86400


def sweep(scene, **options):
    return scene.sweep(**{"notice": "1h", "gangs": True, **options})


def events(scene, reason):
    posted = scene.api.list("v1", "Event", scene.namespace)
    return [each["involvedObject"]["name"] for each in posted if each["reason"] == reason]


def job_with_a_pod(scene, name, **options):
    job = scene.job(name, **options)
    return job, scene.pod(f"{name}-0", gpus=1, owners=[job])


def test_each_link_of_a_chain_gets_its_own_notice_and_goes(scene, clock):
    chain = marked_chain(scene, 2)
    assert sweep(scene).outcomes == {"link-0": ("expired", "warned")}

    clock.advance(HOUR + 60)
    assert sweep(scene).outcomes == {"link-0": ("expired", "done"), "link-1": ("owner_gone", "warned")}
    clock.advance(HOUR + 60)
    assert sweep(scene).outcomes == {"link-1": ("owner_gone", "done")}
    assert scene.gone(*chain) and events(scene, "StopAnnounced") == ["link-0", "link-1"]


@pytest.mark.parametrize("reap", [[], ["leader_missing"]])
def test_the_workers_of_a_released_leader_go_after_their_own_notice(scene, clock, reap):
    leader, worker = expired_gang(scene, "run")
    assert sweep(scene, reap=reap).outcomes == {"run-orch": ("expired", "warned")}

    clock.advance(HOUR + 60)
    assert sweep(scene, reap=reap).outcomes == {
        "run-orch": ("expired", "done"),
        "run-worker": ("leader_ended", "warned"),
    }
    clock.advance(900)
    assert sweep(scene, reap=reap).outcomes == {"run-worker": ("leader_ended", "warned")}
    clock.advance(HOUR)
    assert sweep(scene, reap=reap).outcomes == {"run-worker": ("leader_ended", "done")}
    assert scene.gone(leader, worker) and events(scene, "StopAnnounced") == ["run-orch", "run-worker"]


@pytest.fixture
def leaderless(scene, clock):
    """A worker whose notice has run out. Its finished leader was deleted meanwhile, as by a time to live."""
    leader, worker = member(scene, "run", "orch"), member(scene, "run", "worker", gpus=1)
    scene.finish(leader)
    assert sweep(scene).outcomes == {"run-worker": ("leader_ended", "warned")}
    scene.api.delete(leader)
    clock.advance(HOUR + 60)
    return worker


def test_a_notice_outlasts_the_finished_leader(scene, leaderless):
    assert sweep(scene).outcomes == {"run-worker": ("leader_ended", "done")}


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda s, worker: member(s, "run", "again", labels=LEADER), id="a new leader"),
        pytest.param(lambda s, worker: member(s, "run", "later"), id="a later run whose leader is yet to come"),
        pytest.param(lambda s, worker: s.annotate(worker, {KEEP: "true"}), id="a keep mark"),
        pytest.param(lambda s, worker: s.annotate(worker, {NOTICE: None}), id="no notice"),
        pytest.param(lambda s, worker: s.server.inject(path="/jobs", status=403), id="a failed read"),
        pytest.param(lambda s, worker: s.server.inject(path="/jobs", status=403, after=2), id="a failed second look"),
    ],
)
def test_a_worker_without_a_leader_stays_after(scene, leaderless, change):
    change(scene, leaderless)

    sweep(scene)

    assert scene.untouched(leaderless)


def test_a_notice_proves_nothing_to_a_task_that_would_not_have_withdrawn_it(scene, leaderless):
    assert sweep(scene, notice=None).outcomes == {"run-worker": ("leader_missing", "reported")}


@pytest.mark.parametrize("reap", [[], ["leader_missing"]])
def test_two_tasks_leave_each_others_notices_alone(scene, clock, reap):
    """cleanup.yml has two, if gangs have settings of their own."""
    job, _pod = job_with_a_pod(scene, "worker", labels={GANG: "run"}, annotations=scene.gone_owner())

    def cleanup():
        assert not discover(scene, notice="1h", reap=reap).failed
        return sweep(scene, gangs=False, reap=reap).outcomes["worker"]

    assert cleanup() == ("owner_gone", "warned")
    told = events(scene, "StopAnnounced")
    clock.advance(900)
    assert (cleanup(), events(scene, "StopAnnounced")) == (("owner_gone", "warned"), told)
    clock.advance(HOUR)
    assert cleanup() == ("owner_gone", "done") and scene.gone(job)


def test_a_failed_read_does_not_let_a_lesser_finding_withdraw_a_notice(scene):
    scene.set_container(member(scene, "run", "worker", gpus=1), {"waiting": {"reason": "ImagePullBackOff"}})
    scene.finish(member(scene, "run", "orch"))
    assert sweep(scene).outcomes == {"run-worker": ("leader_ended", "warned")}

    scene.server.inject(path="/jobs", status=403)

    assert sweep(scene).outcomes == {"run-worker": ("not_starting", "reported")}
    assert not events(scene, "StopWithdrawn")


@pytest.mark.parametrize("worked_for", [0, 7 * DAY], ids=["from the start", "after a week of work"])
def test_a_crash_loop_gets_one_notice_whichever_moment_each_run_sees(scene, clock, worked_for):
    pod = pod_with(scene, "it", ["main"], restart="Always")
    clock.advance(worked_for + 900)

    def run_when(state):
        scene.api.set_status(pod, status_with({"main": state}))
        return sweep(scene, reap=["not_starting"]).outcomes["it"][1]

    assert run_when(backing_off(6)) == "warned"
    clock.advance(1800)
    assert run_when(running(**restarted(11, ago=300))) == "reported"
    clock.advance(900)
    assert run_when(backing_off(15)) == "warned"
    clock.advance(1200)
    assert (run_when(backing_off(19)), events(scene, "StopAnnounced")) == ("done", ["it"])


def test_an_owner_who_mends_what_the_notice_named_is_told_of_the_next_doubt(scene, clock):
    pod = scene.pod("it", gpus=1, annotations={EXPIRES: PAST})
    scene.set_container(pod, {"waiting": {"reason": "ImagePullBackOff"}})
    assert sweep(scene, reap=["not_starting"]).outcomes == {"it": ("expired", "warned")}

    scene.annotate(pod, {EXPIRES: None})
    clock.advance(HOUR + 60)
    assert sweep(scene, reap=["not_starting"]).outcomes == {"it": ("not_starting", "warned")}
    clock.advance(HOUR + 60)
    assert sweep(scene, reap=["not_starting"]).outcomes == {"it": ("not_starting", "done")}


def test_work_that_is_started_again_long_after_its_notice_gets_a_new_one(scene, clock):
    """No run sees a workload without pods, so none has withdrawn the notice."""
    job, pod = job_with_a_pod(scene, "train", annotations={EXPIRES: PAST})
    sweep(scene, gangs=False)
    scene.api.delete(pod)
    clock.advance(7 * DAY)
    scene.pod("train-1", gpus=1, owners=[job])

    assert sweep(scene, gangs=False).outcomes == {"train": ("expired", "warned")}


def test_a_pod_that_is_replaced_during_the_notice_does_not_prolong_it(scene, clock):
    job, pod = job_with_a_pod(scene, "train", annotations={EXPIRES: PAST})
    sweep(scene)
    scene.api.delete(pod)
    clock.advance(HOUR + 600)
    scene.pod("train-1", gpus=1, owners=[job])

    assert sweep(scene).outcomes == {"train": ("expired", "done")}


def test_explain_says_when_the_notice_runs_out(scene):
    scene.pod("it", annotations={EXPIRES: in_seconds(-60)})
    due = sweep(scene).finding("it")["due"]

    with scene.connected():
        answer = ask(f"{scene.namespace}/it", orphan_sweep={"min_age": 0, "notice": "1h"})

    assert (answer.findings, answer.settings) == ([("itself", "expired", "warned")], {})
    assert f"notice, which runs out at {due}" in answer.words and "annotate pod/it" in answer.words


def test_a_task_without_a_notice_waits_for_one_that_was_given(scene, clock):
    scene.pod("told", annotations={EXPIRES: PAST})
    due = sweep(scene).finding("told")["due"]
    scene.pod("untold", annotations={EXPIRES: PAST})

    result = sweep(scene, notice=None)

    assert result.outcomes == {"told": ("expired", "warned"), "untold": ("expired", "done")}
    assert result.finding("told")["due"] == due
    clock.advance(HOUR + 60)
    assert sweep(scene, notice=None).outcomes == {"told": ("expired", "done")}


@pytest.mark.parametrize("notice", [None, "1m"])
def test_an_owner_waits_for_the_notice_of_work_that_would_go_with_it(scene, clock, notice):
    top, _pod = job_with_a_pod(scene, "top")
    helper = scene.pod("helper", annotations={EXPIRES: PAST}, owners=[objects.owner_reference(top, False)])
    due = sweep(scene).finding("helper")["due"]
    scene.annotate(top, {EXPIRES: PAST})

    assert sweep(scene, notice=notice).finding("top")["due"] >= due
    clock.advance(HOUR - 60)
    assert sweep(scene, notice=notice).outcomes["top"] == ("expired", "warned") and scene.untouched(top, helper)
    clock.advance(120)
    assert sweep(scene, notice=notice).outcomes["top"] == ("expired", "done")


@pytest.mark.parametrize("notice", [None, "1m"])
def test_a_finding_that_begins_during_a_notice_does_not_cut_it_short(scene, clock, notice):
    pod = scene.pod("it", annotations={EXPIRES: PAST})
    sweep(scene)
    clock.advance(600)
    scene.annotate(pod, {EXPIRES: in_seconds(-10)})

    for _ in range(2):
        assert sweep(scene, notice=notice).outcomes["it"] == ("expired", "warned")
        clock.advance(600)


def test_a_run_that_cannot_ask_for_the_owner_leaves_the_notice(scene, clock):
    pod = scene.pod("it", annotations={OWNER: "run:ci/dead"})
    due = sweep(scene, live_runs={"ci": ["7"]}).finding("it")["due"]

    assert sweep(scene).outcomes == {"it": ("owner_unknown", "reported")}
    assert sweep(scene, notice=None, live_runs={"ci": ["7"]}).finding("it")["due"] == due
    assert not events(scene, "StopWithdrawn")

    sweep(scene, live_runs={"ci": ["dead"]})
    assert events(scene, "StopWithdrawn") == ["it"] and scene.untouched(pod)
