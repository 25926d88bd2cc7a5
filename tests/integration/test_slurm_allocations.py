"""Allocations, reservations, holds and requeues, on both versions, with and without accounting."""

import json
import secrets
import time

import pytest

from lab.slurm import VERSIONS, SlurmLab
from lab.wait import until
from support.dispatching import DEAD, LIVE, OWN_USERS, HeadNode, by_id, comment_of, wrap

RULE = "allocation_unused"
DONE, WARNED, REPORTED = (RULE, "done"), (RULE, "warned"), (RULE, "reported")
NO_STEP_LIST = 'case "$*" in *--steps*) echo "error: no answer" >&2; exit 1;; esac'
NO_SECOND_LOOK = '[ $N = 1 ] || { echo "error: no answer" >&2; exit 1; }'


@pytest.fixture(scope="module", params=VERSIONS)
def accounting_lab(request):
    # 22.05 has no such setting, and gives up only after five failed launches.
    conf = "" if request.param == "22.05" else "MaxBatchRequeue=0"
    with SlurmLab(request.param, cloud_nodes=0, conf=conf, accounting=True) as slurm:
        yield slurm


@pytest.fixture
def accounted(accounting_lab):
    head = HeadNode(accounting_lab, secrets.token_hex(4))
    yield head
    head.clear_queue()


def reap(head, **options):
    return head.sweep(reap=[RULE], notice_dir=head.folder / "notices", **options)


def await_accounting(head, job):
    until(lambda: job in head.slurm.run("sacct", f"--jobs={job}", "--noheader", "--format=JobIDRaw"), "accounting")


def check_that_only_the_forgotten_allocation_goes(head, forgotten):
    working, without_gpus = head.allocate("--gres=gpu:1"), head.allocate()
    owned = head.allocate("--gres=gpu:1", f"--comment=noleak-owner={LIVE}")
    batch = head.submit(None, "--gres=gpu:1")
    head.start_step(working)
    unread = head.bin_with(squeue=NO_STEP_LIST)

    reported = head.sweep()
    assert by_id(reported) == {forgotten: REPORTED}
    assert reported["summary"]["accelerators_held"]["gres/gpu"]["suspect"] == 1
    assert by_id(reap(head, min_age="1h")) == {}
    assert "not checked for steps" in str(head.sweep(slurm_bin_dir=unread)["warnings"])
    assert "Could not read the steps" in reap(head, slurm_bin_dir=unread)["msg"]
    policy = {"match": {"rules": [RULE]}, "mode": "release"}
    result = head.sweep(policies=[policy], notice_dir=head.folder / "notices")

    assert (by_id(result), result["summary"]["accelerators_freed"]) == ({forgotten: DONE}, {"gres/gpu": 1})
    assert [head.states(job) for job in (forgotten, working, without_gpus, owned, batch)] == [[], *[["RUNNING"]] * 4]


def check_that_a_step_between_two_sweeps_voids_the_notice(head, job):
    # `salloc --no-shell` has no terminal to write to.
    options = {"notice": "1s", "slurm_bin_dir": head.bin_with(scontrol='[ "$1" != notify ] || exit 0')}
    assert by_id(reap(head, **options)) == {job: WARNED}
    (stored,) = (head.folder / "notices").glob("*.json")
    first = json.loads(stored.read_text())
    until(lambda: time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()) > first["due"], "the notice to run out")

    head.slurm.run("srun", f"--jobid={job}", "true")

    assert by_id(reap(head, **options)) == {job: WARNED}
    assert json.loads(stored.read_text())["given"] > first["due"]
    until(lambda: by_id(reap(head, **options)) == {job: DONE}, "the second notice to run out")


def test_a_forgotten_allocation_goes_without_accounting(head):
    check_that_only_the_forgotten_allocation_goes(head, head.allocate("--gres=gpu:1"))


def test_a_forgotten_allocation_goes_with_accounting(accounted):
    await_accounting(accounted, job := accounted.allocate("--gres=gpu:1"))
    assert "slurmdbd" in reap(accounted, slurm_bin_dir=accounted.bin_with(sacct="exit 1"))["msg"]
    check_that_only_the_forgotten_allocation_goes(accounted, job)


def test_the_counters_show_a_step_between_two_sweeps(head):
    check_that_a_step_between_two_sweeps_voids_the_notice(head, head.allocate("--gres=gpu:1"))


def test_accounting_shows_a_step_between_two_sweeps(accounted):
    await_accounting(accounted, job := accounted.allocate("--gres=gpu:1"))
    check_that_a_step_between_two_sweeps_voids_the_notice(accounted, job)


def test_a_step_or_a_failed_read_at_the_second_look_stops_the_cancel(head):
    job = head.allocate("--gres=gpu:1")
    script = f"""if [ $N = 3 ]; then
        "$BIN/sbatch" --quiet --chdir={head.folder} --wrap "env -i $BIN/srun --jobid={job} /bin/sleep 600"
        until "$BIN/squeue" --steps --format=%i | grep -qx {job}.0; do sleep 0.1; done
    fi"""
    unread = head.bin_with(squeue=f"if [ $N -gt 2 ]; then {NO_STEP_LIST}; fi")

    assert by_id(reap(head, slurm_bin_dir=unread)) == {job: (RULE, "blocked")}
    assert by_id(reap(head, slurm_bin_dir=head.bin_with(squeue=script))) == {job: (RULE, "kept")}
    assert head.states(job) == ["RUNNING"]


def test_a_step_in_one_component_keeps_a_heterogeneous_allocation(head):
    job = head.allocate("--gres=gpu:1", "--nodelist=n1", ":", "--nodelist=n2")
    assert by_id(head.sweep()) == {job: REPORTED}
    head.start_step(job, component=1)

    assert by_id(reap(head)) == {}


def test_a_reservation_is_reported_with_the_gpus_that_have_no_job(head):
    def reserve(name, *fields):
        head.slurm.run("scontrol", "create", "reservation", f"ReservationName={name}", OWN_USERS, *fields)

    reserve("big-run", "StartTime=now", "Duration=60", "Nodes=n[1-2]")
    reserve("later", "StartTime=now+1day", "Duration=60", "Nodes=n1")
    try:
        head.submit(None, "--reservation=big-run", "--time=10", "--nodelist=n1", "--gres=gpu:1")
        result, young = head.sweep(), head.sweep(min_age="1h")
        head.slurm.run("scontrol", "update", "ReservationName=big-run", "Flags=MAINT")
        in_maintenance = head.sweep()
    finally:
        head.clear_queue()
        for name in ("big-run", "later"):
            head.slurm.run("scontrol", "delete", f"ReservationName={name}")

    assert by_id(result) == {"reservation/big-run": ("reservation_unused", "reported")}
    assert result.finding("big-run")["nodes"] == ["n2"]
    held = result["summary"]["accelerators_held"]["gres/gpu"]
    assert (held["total"], held["suspect"]) == (3, 2)
    assert by_id(young) == by_id(in_maintenance) == {}


def test_a_job_that_slurm_has_given_up_on_and_a_stuck_chain_go_only_if_reaped(accounted):
    head = accounted
    first = head.submit(None, "--hold", running=False)
    never = head.submit(None, f"--dependency=afterok:{first}", running=False)
    behind, starts = (head.submit(None, f"--dependency={k}:{never}", running=False) for k in ("afterok", "afterany"))
    healthy = head.submit(None, f"--dependency=afterok:{head.submit(None, '--nodelist=n1')}", running=False)
    head.slurm.run("scancel", first)
    expected = {never: "dependency_never_satisfied", behind: "dependency_stuck", starts: "dependency_stuck"}
    spool = head.slurm.dir / "spool/n2"
    spool.rename(spool.with_name("moved"))
    try:
        held = head.submit(None, "--nodelist=n2", running=False)
        expected[held] = "launch_failed_held" if head.slurm.version == "22.05" else "held_by_slurm"
        until(lambda: by_id(head.sweep()) == {job: (rule, "reported") for job, rule in expected.items()}, timeout=40)
    finally:
        spool.with_name("moved").rename(spool)
        head.slurm.run("sh", "-c", "scontrol update NodeName=n2 State=RESUME || true")
    rules = ["dependency_stuck", expected[held]]
    # A requeued job's submit time lies a second ahead.
    until(lambda: head.sweep(reap=rules, check=True)["summary"]["planned"] == 2)

    unread = head.sweep(reap=rules, slurm_bin_dir=head.bin_with(squeue=NO_SECOND_LOOK))
    assert (unread.failed, unread["summary"]["blocked"], unread["changed"]) == (True, 2, False)
    assert head.sweep(reap=rules)["summary"]["done"] == 2
    assert [head.states(job) for job in (behind, held, never, starts, healthy)] == [[], [], *[["PENDING"]] * 3]


def test_a_job_whose_environment_cannot_be_loaded_goes_only_if_reaped(head, other_user):
    if head.slurm.version < "25":
        pytest.skip("this release has no such hold")
    job = head.submit(DEAD, "--get-user-env", "--export=NONE", user=other_user, running=False)
    until(lambda: "env retrieval" in head.slurm.run("squeue", f"--jobs={job}", "--format=%r"), "the hold")
    until(lambda: head.states(job) == ["PENDING"], "the requeue")

    assert by_id(head.sweep()) == {job: ("held_by_slurm", "reported")}
    until(lambda: by_id(head.sweep(reap=["held_by_slurm"])) == {job: ("held_by_slurm", "done")})


def test_a_job_that_slurm_requeued_after_its_build_goes_and_one_that_was_submitted_again_stays(head, jenkins):
    owner, began = jenkins.build("train", 1), jenkins.jobs["train"][1]["timestamp"]
    marked = head.submit(owner, "--nodelist=n1")
    recorded = wrap(head, owner, "--parsable", "--nodelist=n1", "--wrap", "sleep 600").stdout.strip()
    until(lambda: head.states(recorded) == ["RUNNING"])
    ended = time.time()
    jenkins.build("train", 1, "ABORTED", timestamp=began, duration=int(ended * 1000) - began)
    until(lambda: time.time() > ended + 2, "a later second")
    again = head.submit(None, "--nodelist=n1", words=comment_of(head, recorded))
    head.slurm.run("scontrol", "update", "NodeName=n1", "State=DOWN", "Reason=lost")
    # It may have come back by itself already.
    head.slurm.run("sh", "-c", "scontrol update NodeName=n1 State=RESUME || true")
    until(lambda: all(head.states(job) == ["PENDING"] for job in (marked, recorded, again)), "the requeues")
    no_state = "s,^StateSaveLocation .*,StateSaveLocation = /none,"
    elsewhere = head.bin_with(scontrol=f'"$BIN/scontrol" "$@" | sed "{no_state}"; exit')
    leak, suspect = ("owner_finished", "done"), ("owner_unknown", "reported")

    unread = head.sweep(jenkins=jenkins.options(), slurm_bin_dir=head.bin_with(squeue=NO_SECOND_LOOK))
    assert (unread.failed, unread["changed"]) == (True, False)
    assert [by_id(unread)[job] for job in (marked, recorded)] == [("owner_finished", "blocked")] * 2
    # Away from the controller's own host, only the ledger has the first submit time.
    first = by_id(head.sweep(jenkins=jenkins.options(), slurm_bin_dir=elsewhere))
    second = by_id(head.sweep(jenkins=jenkins.options()))

    assert first == {recorded: leak, marked: suspect, again: suspect}
    assert second == {marked: leak, again: suspect}


def test_finalize_takes_a_job_that_was_submitted_held_and_no_other_hold(head):
    submitted_held = head.submit(DEAD, "--hold", running=False)
    by_user, by_admin = (head.submit(DEAD, "--begin=now+1day", running=False) for _ in range(2))
    head.slurm.run("scontrol", "uhold", by_user)
    head.slurm.run("scontrol", "hold", by_admin)
    of_another = head.submit(LIVE, "--hold", running=False)

    assert head.sweep(owner=DEAD, slurm_bin_dir=head.bin_with(squeue="exit 1")).failed
    assert by_id(head.sweep(owner=DEAD)) == {
        submitted_held: ("owner_finalized", "done"),
        **dict.fromkeys([by_user, by_admin], ("owner_finalized", "kept")),
    }
    assert head.states(of_another) == ["PENDING"]


def test_a_json_comment_is_still_json_after_the_wrapper_and_a_snooze(head):
    job = wrap(head, DEAD, "--parsable", '--comment={"team": "a b"}', "--wrap", "sleep 600").stdout.strip()
    until(lambda: head.states(job) == ["RUNNING"])
    options = {"notice": "1h", "notice_dir": head.folder / "notices"}

    (finding,) = (each for each in head.sweep(**options)["findings"] if each["id"] == job)
    head.slurm.run("sh", "-c", finding["detail"].partition("run: ")[2])

    comment, result = json.loads(comment_of(head, job)), head.sweep(**options)
    assert (comment["team"], list(comment)) == ("a b", ["team", "noleak"])
    assert by_id(result)[job] == ("owner_gone", "kept")
    assert not result.get("warnings")
