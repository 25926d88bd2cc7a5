"""What noleak-sbatch submits and records, on both versions."""

import json
import os
import re
import shlex
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab.wait import until
from support.dispatching import DEAD, LIVE, by_id, comment_of, wrap
from support.spank import plugin_options


def test_the_wrapper_keeps_sbatchs_arguments_output_and_exit_code(head):
    script, seen = head.folder / "job.sh", head.folder / "seen"
    script.write_text(f'#!/bin/sh\n#SBATCH --comment="from the script"\necho "$@" > {seen}\nsleep 600\n')
    marks = f"noleak-owner={LIVE} noleak-attempt="

    by_file = wrap(head, LIVE, "-J", "name", "--no-requeue", script, "--comment", "its own")
    assert by_file.stdout.startswith("Submitted batch job ")
    assert comment_of(head, by_file.stdout.split()[-1]).startswith(f"from the script {marks}")
    assert until(lambda: seen.exists() and seen.read_text()) == "--comment its own\n"
    by_stdin = wrap(head, LIVE, "--parsable", "--comm", "mine", stdin=script.read_text()).stdout.strip()
    assert comment_of(head, by_stdin).startswith(f"mine {marks}")

    refused = wrap(head, LIVE, "--partition=none", "--wrap", "true")
    assert (refused.returncode, "invalid partition" in refused.stderr.lower()) == (1, True)
    assert wrap(head, "", "--wrap", "true").returncode == 125
    assert wrap(head, "", "--version").stdout.startswith("slurm")
    assert len(list(head.ledger.iterdir())) == 2
    forget = [*head.wrapper_command()[:2], "--noleak-forget", by_stdin]
    subprocess.run(forget, env=head.wrapper_env(LIVE), check=True)
    assert len(list(head.ledger.iterdir())) == 1
    assert wrap(head, LIVE, "--wait", "--wrap", "exit 7").returncode == 7


def test_parallel_dispatchers_do_not_collide(head):
    with ThreadPoolExecutor(8) as pool:
        outputs = list(pool.map(lambda _: wrap(head, LIVE, "--parsable", "--hold", "--wrap", "true").stdout, range(8)))

    assert sorted(json.loads(path.read_text())["job"]["id"] for path in head.ledger.iterdir()) == sorted(
        map(int, outputs)
    )


def test_the_wrapper_keeps_the_comment_of_a_script_from_standard_input(head):
    script = '#!/bin/sh\n#SBATCH --comment="lr = 0.1 noleak-keep"\nsleep 600\n'

    job = wrap(head, "jenkins:my job/1", "--parsable", "/dev/stdin", stdin=script).stdout.strip()

    assert comment_of(head, job).startswith("lr = 0.1 noleak-keep noleak-owner=jenkins:my%20job/1 ")


def test_the_wrapper_notes_the_job_when_nobody_hears_its_id(head):
    assert wrap(head, LIVE, "--quiet", "--wrap", "sleep 600").stdout == ""
    reader, writer = os.pipe()
    os.close(reader)
    command, env = head.wrapper_command("--wrap", "sleep 600"), head.wrapper_env(LIVE)
    unheard = subprocess.run(command, env=env, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)

    assert (unheard.returncode, unheard.stderr) == (0, b"")
    jobs = [json.loads(record.read_text())["job"] for record in head.ledger.iterdir()]
    assert sorted(str(job["id"]) for job in jobs) == sorted(head.slurm.run("squeue", "-h", "-o%i").split())
    assert all(job["submit_time"] for job in jobs)


def submitted_by(head, command, script):
    """Each component's name, size and comment. Standard input stays open unless it is the script."""
    reader, writer = os.pipe()
    with open(reader, "rb") as stdin, open(writer, "w") as pipe:
        if script is not None:
            pipe.write(script)
            pipe.close()
        done = subprocess.run(
            command,
            env=head.wrapper_env(LIVE),
            cwd=head.folder,
            stdin=stdin,
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
    rows = head.slurm.run("squeue", "--noheader", "--sort=i", "--format=%i %j %C %k").splitlines()
    own = [row.split(" ", 1)[1] for row in rows if re.split("[ +]", row)[0] == done.stdout.strip()]
    return done.returncode, [row.replace("(null)", "").strip() for row in own]


@pytest.mark.skipif(not shutil.which("cc"), reason="builds a Slurm plugin, which needs a C compiler")
def test_the_wrapper_submits_what_sbatch_would_with_every_comment_under_any_options(head):
    scripts = {
        "kept": "#SBATCH --comment=noleak-keep",
        "decoy": "#SBATCH --comment=decoy",
        "flag": "#SBATCH --container-writable --comment noleak-keep",
        "value": "#SBATCH --container-image a --trace --comm='it\\'s' # --comment=remark",
        "quoted": '#SBATCH --comment="a # \\"b\\""c\\ d\n  #SBATCH --comment=indented\ntrue\n#SBATCH --comment=late',
        "het": "#SBATCH -n1 --comment=one\n#SBATCH  HetJob\n#SBATCH -n2 --comment=noleak-keep\n"
        "#SBATCH hetjob\n#SBATCH -n3",
        "second": "#SBATCH -n1\n#SBATCH hetjob\n#SBATCH -n2 --comment=two",
        "first": "#SBATCH -n1 --comment=one\n#SBATCH hetjob\n#SBATCH -n2",
        "named": "#SBATCH -J hetjob\n#SBATCH -J packjob --comment=noleak-keep",
        "named-first": "#SBATCH -J hetjob\n#SBATCH -t5\n#SBATCH --comment=noleak-keep",
        "named-alike": "#SBATCH --comment=noleak-keep\n#SBATCH -J --comment\n#SBATCH -t 5 -J --comment=x",
        "commented": "#SBATCH --comment hetjob\n#SBATCH -t5",
        "het-words": "#SBATCH -n1\n#SBATCH hetjob --comment=beside\n#SBATCH -n2",
        "het-quoted": "#SBATCH -n1\n#SBATCH 'hetjob' # why\n#SBATCH -n2 --comment=two",
        "het-late": "#SBATCH -n1 hetjob\n#SBATCH -n2 --comment=two",
    }
    for name, lines in scripts.items():
        (head.folder / name).write_text(f"#!/bin/sh\n{lines}\nsleep 600\n")
    from_files = [
        *scripts,
        *(f"{options} kept" for options in ("--container-writable", "--resv-ports", "--trace", "--container-wr", "-k")),
        *(
            f"{options} kept"
            for options in ("--container-image decoy", "-HJ decoy", "-J --odd", "--trace --", "--typo")
        ),
        *(f"{options} kept" for options in ("-t 5", "--mem 1M -N 1", "--signal USR1", "-t soon")),
        *(f"-J {name} kept" for name in ("--comment=x", "--comment", "--wrap=x", "--help", "-J --comment=x")),
        "--comment --comment kept",
        "--container-writable kept --comment=argument --help",
        "--container-writable --comment mine kept",
        "--container-writable --wrap true",
        "--wrap '#SBATCH --comment=wrapped'",
        "--container-writable -J name het",
        "--comment=all het",
        "-n4 --trace : -n5 het",
        "-n1 --comment=one : -n2 : -n3 --comment=three kept",
        "-n1 : -n2 kept",
        "--typo",
    ]
    cases = [(line, None) for line in from_files]
    for line, name in (("--container-writable", "flag"), ("--container-image decoy", "het"), ("/dev/fd/0", "kept")):
        cases.append((line, (head.folder / name).read_text()))

    expected, found = {}, {}
    with plugin_options(head.slurm):
        for line, script in cases:
            arguments = ["--parsable", "--hold", *shlex.split(line)]
            expected[line] = submitted_by(head, ["sbatch", *arguments], script)
            code, rows = submitted_by(head, head.wrapper_command(*arguments), script)
            assert all(f"noleak-owner={LIVE} noleak-attempt=" in row for row in rows), line
            found[line] = code, [row.partition(" noleak-owner=")[0] for row in rows]

    assert found == expected
    assert found["--container-writable kept"] == (0, ["kept 1 noleak-keep"])
    assert found["het"][1][:2] == ["het 1 one", "het 2 noleak-keep"]
    assert len(list(head.ledger.iterdir())) == sum(code == 0 for code, _ in found.values())
    assert wrap(head, LIVE, "--wrap", "true", "--job-name").returncode == 125


def forget(head, owner, job):
    command = [*head.wrapper_command()[:2], "--noleak-forget", job]
    return subprocess.run(command, env=head.wrapper_env(owner), check=True, capture_output=True, text=True).stderr


def submit_held(head, owner, workspace):
    return wrap(head, owner, "--parsable", "--hold", "--wrap", "true", WORKSPACES=workspace).stdout.strip()


@pytest.mark.parametrize("sweeps_between", [0, 1])
@pytest.mark.parametrize("through", ["wrapper", "module"])
def test_an_earlier_attempt_cannot_remove_what_a_forgotten_retry_has_left(head, through, sweeps_between):
    shared, its_own = head.workspace("shared"), head.workspace("own")
    first = head.record("first", DEAD, shared, its_own)
    os.utime(first, (1e9, 1e9))
    if through == "wrapper":
        job = submit_held(head, LIVE, shared)
    else:
        head.dispatch(owner=LIVE, attempt="2", workspaces=[str(shared)])
    for _sweep in range(sweeps_between):
        head.sweep()
        assert first.exists() and shared.exists() and not its_own.exists()

    if through == "wrapper":
        forget(head, LIVE, job)
    else:
        head.dispatch(owner=LIVE, attempt="2", state="absent")

    assert list(head.ledger.iterdir()) == [first] and first.stat().st_mtime == 1e9
    assert by_id(head.sweep()) == {"first.json": ("dispatch_left", "done")}
    assert shared.exists() and not its_own.exists() and not first.exists()


@pytest.mark.parametrize("through", ["wrapper", "module"])
def test_forgetting_leaves_a_record_of_the_same_owner_and_one_that_others_can_write(head, through):
    shared = head.workspace("shared")
    job = submit_held(head, LIVE, shared)
    unsafe, sibling = head.record("unsafe", DEAD, shared), head.record("sibling", LIVE, shared)
    unsafe.chmod(0o666)
    before = {path: path.read_bytes() for path in (unsafe, sibling)}

    if through == "wrapper":
        forget(head, LIVE, job)
    else:
        head.dispatch(owner=LIVE, job_id=int(job), state="absent")

    assert {path: path.read_bytes() for path in head.ledger.iterdir()} == before


def test_retries_that_are_forgotten_at_the_same_time_are_all_spared(head):
    folders = [head.workspace(f"part-{number}") for number in range(8)]
    first = head.record("first", DEAD, *folders)
    jobs = [submit_held(head, LIVE, folder) for folder in folders]

    with ThreadPoolExecutor(len(jobs)) as pool:
        assert set(pool.map(lambda job: forget(head, LIVE, job), jobs)) == {""}

    head.sweep()
    assert all(folder.exists() for folder in folders) and not first.exists()


def test_forgetting_takes_the_id_as_sbatch_prints_it_and_says_if_it_finds_no_record(head):
    path = head.record("far", LIVE)
    path.write_text(json.dumps({"format": 1, "owner": LIVE, "job": {"id": 7, "cluster": "east"}}))

    assert "nothing was forgotten" in forget(head, LIVE, "7;west") and path.exists()
    assert forget(head, LIVE, "7;east") == "" and not path.exists()


def test_two_sweeps_release_a_workspace_and_both_records_if_the_retry_has_ended_too(head):
    shared = head.workspace("shared")
    head.record("first", DEAD, shared)
    assert wrap(head, DEAD, "--begin", "now+1hour", "--wrap", "true", WORKSPACES=shared).returncode == 0

    head.sweep()
    head.sweep()

    assert not shared.exists() and not list(head.ledger.iterdir())
