"""`notice`, on a real API server and on both versions of Slurm."""

import json
import shlex
import time
from collections import Counter
from datetime import datetime

import pytest

from lab.kubeconfig import write_kubeconfig
from lab.wait import until
from support.dispatching import DEAD, LIVE, by_id, comment_of
from support.kube_cases import PAST, expired_gang, leaks
from support.running import ROOT
from support.scene import EXPIRES, KEEP, in_seconds, owner_mark

NOTICE = "noleak.cluster/notice"


def outcomes(result):
    return {finding["name"]: finding["outcome"] for finding in result["findings"]}


def notice_on(scene, obj):
    text = scene.api.get(obj)["metadata"].get("annotations", {}).get(NOTICE)
    return text and json.loads(text)


def events(scene, reason):
    return [each for each in scene.api.list("v1", "Event", scene.namespace) if each["reason"] == reason]


def snooze_in(finding):
    return shlex.split(finding["detail"].partition("run: ")[2])


def sweep_when_due(sweep):
    return until(lambda: (result := sweep())["summary"]["warned"] == 0 and result, "the notice to run out")


def test_a_pod_is_warned_once_and_stays_until_its_notice_has_run_out(scene, proxy):
    (leak,) = leaks(scene, 1, gpus=2)
    alive = scene.pod("alive", annotations=owner_mark(scene.pod("owner")))

    checked = scene.sweep(notice="1h", check=True, via=proxy)
    assert (outcomes(checked), checked["changed"], proxy.writes) == ({"leak-0": "planned"}, True, [])

    first = scene.sweep(notice="1h")
    assert (outcomes(first), first["changed"], first["converged"]) == ({"leak-0": "warned"}, True, False)
    assert not first.get("failed")
    assert in_seconds(3500) < first["findings"][0]["due"] == notice_on(scene, leak)["due"] < in_seconds(3700)

    # A shorter notice does not take back what the owner was promised.
    again = scene.sweep(notice="1s", via=proxy)
    assert (outcomes(again), again["changed"], proxy.writes) == ({"leak-0": "warned"}, False, [])
    (event,) = events(scene, "StopAnnounced")
    assert (event["involvedObject"]["uid"], event["type"]) == (leak["metadata"]["uid"], "Warning")
    assert shlex.join(snooze_in(first["findings"][0])) in event["message"]
    assert scene.untouched(leak, alive)
    assert not notice_on(scene, alive)


def test_a_pod_goes_when_its_notice_has_run_out(scene):
    (leak,) = leaks(scene, 1, gpus=2)
    assert outcomes(scene.sweep(notice="1s")) == {"leak-0": "warned"}

    result = sweep_when_due(lambda: scene.sweep(notice="1s"))

    assert (outcomes(result), result["converged"]) == ({"leak-0": "done"}, True)
    assert scene.gone(leak)
    assert len(events(scene, "StopAnnounced")) == 1


def test_the_command_in_the_notice_keeps_the_pod_and_a_later_notice_starts_afresh(scene):
    (leak,) = leaks(scene, 1)
    scene.lab.kubectl(*snooze_in(scene.sweep(notice="1s")["findings"][0])[1:])

    assert outcomes(scene.sweep(notice="1s")) == {"leak-0": "kept"}
    assert not notice_on(scene, leak)
    assert len(events(scene, "StopWithdrawn")) == 1

    scene.annotate(leak, {KEEP: None})
    assert outcomes(scene.sweep(notice="1s")) == {"leak-0": "warned"}
    assert len(events(scene, "StopAnnounced")) == 2


def test_a_notice_is_withdrawn_when_the_pod_has_a_live_owner_again(scene):
    (leak,) = leaks(scene, 1)
    scene.sweep(notice="1s")
    scene.annotate(leak, owner_mark(scene.pod("owner")))

    assert scene.sweep(notice="1s", check=True)["changed"]
    assert notice_on(scene, leak)
    assert scene.sweep(notice="1s")["changed"]
    assert not notice_on(scene, leak)
    assert not scene.sweep(notice="1s")["changed"]


@pytest.mark.parametrize("spoil", [{"identity": "another"}, {"format": 2}, {"action": "suspend"}, {"due": "soon"}])
def test_only_a_whole_notice_for_this_object_and_this_action_counts(scene, spoil):
    (leak,) = leaks(scene, 1)
    scene.sweep(notice="1s")
    run_out = {**notice_on(scene, leak), "due": in_seconds(-1), "given": in_seconds(0)}
    scene.annotate(leak, {NOTICE: json.dumps({**run_out, **spoil})})
    time.sleep(1)

    assert outcomes(scene.sweep(notice="1s")) == {"leak-0": "warned"}
    assert len(events(scene, "StopAnnounced")) == 2


@pytest.mark.parametrize(("method", "path", "cause"), [("POST", "events", "told"), ("PATCH", "pods", "stored")])
def test_nothing_is_stopped_or_promised_if_the_notice_cannot_be_given(scene, proxy, method, path, cause):
    (leak,) = leaks(scene, 1)
    proxy.inject(method, f"/{path}", status=403)

    result = scene.sweep(notice="1s", via=proxy)

    assert (outcomes(result), result["failed"]) == ({"leak-0": "blocked"}, True)
    assert f"be {cause}" in result["msg"]
    assert scene.untouched(leak)
    assert not notice_on(scene, leak)
    assert not events(scene, "StopAnnounced")


def test_a_failed_read_neither_withdraws_a_notice_nor_lets_it_run_out(scene, proxy):
    (leak,) = leaks(scene, 1)
    scene.sweep(notice="1s")
    proxy.inject("GET", "/pods", status=403)

    assert scene.sweep(notice="1s", via=proxy)["failed"]
    assert (proxy.writes, bool(notice_on(scene, leak))) == ([], True)


def test_under_the_example_roles_a_gang_goes_after_its_notices_and_a_workload_can_be_kept(scene, tmp_path):
    lab, (leader, worker) = scene.lab, expired_gang(scene, "run")
    top = scene.workload("StatefulSet", "db", annotations={EXPIRES: PAST})
    scene.pod("db-0", owners=[top])
    lab.kubectl("apply", "-f", ROOT / "examples/rbac/acting.yaml")
    token = lab.service_account_token("noleak", "noleak-cleanup")
    account = write_kubeconfig(tmp_path / "account", lab.server, lab.ca_file, token)

    def sweep():
        return scene.sweep(notice="1s", gangs=True, kubeconfig=str(account))

    without = sweep()
    assert outcomes(without) == {"run-orch": "warned", "db": "blocked"}
    assert "oversight.yaml" in without["msg"]
    lab.kubectl("apply", "-f", ROOT / "examples/rbac/oversight.yaml")
    until(lambda: sweep() and notice_on(scene, top), "the notice on the workload")
    scene.annotate(top, {KEEP: "true"})

    assert not sweep_when_due(sweep).failed
    assert scene.gone(leader, worker) and not notice_on(scene, top)
    told = sorted(each["involvedObject"]["name"] for each in events(scene, "StopAnnounced"))
    assert told == ["db", "run-orch", "run-worker"]


def test_what_the_operator_names_gets_no_notice(scene):
    worker = scene.pod("worker", annotations={"noleak.cluster/owner": "run:ci/7"})

    assert outcomes(scene.sweep(notice="1h", owner="run:ci/7")) == {"worker": "done"}
    assert scene.gone(worker)


def test_a_slurm_job_is_told_in_its_output_and_cancelled_when_the_notice_has_run_out(head):
    folder, output = head.folder / "notices", head.folder / "output"
    leak, alive, snoozed = head.submit(DEAD, f"--output={output}"), head.submit(LIVE), head.submit(DEAD, words="it's")
    queued = head.submit(DEAD, "--begin=now+1hour", running=False)
    comment = comment_of(head, leak)

    def sweep(**options):
        return head.sweep(notice="2s", notice_dir=folder, **options)

    assert sweep(check=True)["summary"]["planned"] == 3
    assert not folder.exists()
    first = sweep()
    warned = ("owner_gone", "warned")
    assert by_id(first) == {leak: warned, snoozed: warned, queued: ("owner_gone", "done")}
    until(lambda: "noleak.cluster will cancel it after" in output.read_text(), "the line in the output")
    assert (comment_of(head, leak), len(list(folder.iterdir()))) == (comment, 2)
    head.slurm.run(*snooze_in(next(each for each in first["findings"] if each["id"] == snoozed)))

    last = sweep_when_due(sweep)

    assert by_id(last) == {leak: ("owner_gone", "done"), snoozed: ("owner_gone", "kept")}
    assert output.read_text().count("noleak.cluster will") == 1
    assert [head.states(job) for job in (leak, alive, snoozed)] == [[], ["RUNNING"], ["RUNNING"]]
    assert not list(folder.iterdir())


def test_a_slurm_sweep_without_notice_waits_for_one_that_was_given(head):
    folder, warned = head.folder / "notices", head.submit(DEAD)
    assert by_id(head.sweep(notice="1h", notice_dir=folder)) == {warned: ("owner_gone", "warned")}
    untold, (stored,) = head.submit(DEAD), folder.iterdir()

    assert head.sweep(notice_dir=stored / "no-folder").failed
    assert head.states(warned) == head.states(untold) == ["RUNNING"]
    assert by_id(head.sweep(notice_dir=folder)) == {warned: ("owner_gone", "warned"), untold: ("owner_gone", "done")}
    assert head.states(warned) == ["RUNNING"] and stored.exists()
    assert by_id(head.sweep(notice_dir=folder, owner=DEAD)) == {warned: ("owner_finalized", "done")}


def test_an_array_keeps_its_notice_when_it_is_divided_or_joined(head):
    folder = head.folder / "notices"
    divided, joined = (head.submit(DEAD, "--array=1-3%2") for _ in range(2))
    until(lambda: [head.states(job).count("RUNNING") for job in (divided, joined)] == [2, 2], "two tasks of each")

    def comment(task, words):
        head.slurm.run("scontrol", "update", f"JobId={task}", f"Comment=noleak-owner={DEAD} {words}")

    comment(f"{joined}_3", "noleak-keep")
    head.sweep(notice="1h", notice_dir=folder)
    comment(f"{divided}_2", "noleak-keep")
    comment(f"{joined}_3", "")

    for notice in (None, "1s", None):
        result = head.sweep(notice_dir=folder, **({"notice": notice} if notice else {}))
        assert Counter(outcome for _, outcome in by_id(result).values()) == {"warned": 3, "kept": 1}
        dues = [each["due"] for each in result["findings"] if each["outcome"] == "warned"]
        assert min(datetime.fromisoformat(due).timestamp() for due in dues) > time.time() + 1800
    assert [len(head.states(job)) for job in (divided, joined)] == [3, 3]


def test_a_task_is_not_told_that_it_is_safe_while_its_array_is_to_be_stopped(head):
    folder, array = head.folder / "notices", head.submit(DEAD, "--array=1-2")
    until(lambda: head.states(array) == ["RUNNING"] * 2, "both tasks to run")
    head.slurm.run("scontrol", "update", f"JobId={array}_1", f"Comment=noleak-owner={DEAD} noleak-keep")
    dues = [each.get("due") for each in head.sweep(notice="1s", notice_dir=folder)["findings"]]
    head.slurm.run("scontrol", "update", f"JobId={array}_1", f"Comment=noleak-owner={DEAD} ")
    until(lambda: time.time() > datetime.fromisoformat(next(filter(None, dues))).timestamp() + 1, "the notice's end")

    result = head.sweep(notice="1h", notice_dir=folder)

    assert by_id(result) == {array: ("owner_gone", "warned")} and len(list(folder.iterdir())) == 1
    assert "notice given" in str(result) and "withdrawn" not in str(result)


def test_a_job_that_is_requeued_under_a_notice_keeps_its_time(head):
    folder, job = head.folder / "notices", head.submit(DEAD, "--requeue")
    (first,) = head.sweep(notice="1h", notice_dir=folder)["findings"]
    head.slurm.run("scontrol", "requeue", job)
    until(lambda: head.states(job) == ["PENDING"], "the job to be queued again")
    # Slurm dates a job that is requeued within its first second ahead, and a future time is too young.
    time.sleep(1)

    for _run in range(2):
        (later,) = head.sweep(notice="1h", notice_dir=folder)["findings"]
        assert later["outcome"] == "warned" and later["due"] >= first["due"]


def test_a_slurm_sweep_that_cannot_ask_for_the_owner_leaves_the_notice(head):
    folder, job = head.folder / "notices", head.submit(DEAD)
    head.sweep(notice="1h", notice_dir=folder)

    assert by_id(head.sweep(notice="1h", notice_dir=folder, live_runs={})) == {job: ("owner_unknown", "reported")}
    assert by_id(head.sweep(notice_dir=folder)) == {job: ("owner_gone", "warned")}
    head.sweep(notice="1h", notice_dir=folder, live_runs={"ci": ["dead"]})
    assert not list(folder.iterdir()) and head.states(job) == ["RUNNING"]


def test_a_slurm_sweep_without_notice_needs_no_private_folder(head):
    leak = head.submit(DEAD)

    assert by_id(head.sweep(notice_dir=head.root)) == {leak: ("owner_gone", "done")}


def test_no_slurm_job_is_cancelled_without_a_line_in_its_output_or_a_private_folder(head):
    leak, shared = head.submit(DEAD), head.root
    refusing = head.bin_with(scontrol='[ "$1" = notify ] && { echo refused >&2; exit 1; }')

    untold = head.sweep(notice="1s", notice_dir=head.folder / "notices", slurm_bin_dir=refusing)
    unsafe = head.sweep(notice="1s", notice_dir=shared)

    assert (by_id(untold), untold["failed"]) == ({leak: ("owner_gone", "blocked")}, True)
    assert not list((head.folder / "notices").iterdir())
    assert "another user can write" in unsafe["msg"]
    assert head.states(leak) == ["RUNNING"]
