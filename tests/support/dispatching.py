"""A head node with a ledger and a place for workspaces, on which a test plays the dispatchers."""

import json
import os
import pwd
import secrets
import shlex
import subprocess
import sys

from lab.wait import until
from support.running import ROOT, run_module

WRAPPER = ROOT / "roles/slurm_dispatch/files/noleak-sbatch"
DEAD, LIVE = "run:ci/dead", "run:ci/live"
# The field of a reservation that lets the tests' user submit to it.
OWN_USERS = f"Users={pwd.getpwuid(os.getuid()).pw_name}"


class HeadNode:
    def __init__(self, slurm, name):
        self.slurm = slurm
        # Under the lab's folder, which every user can reach from inside the lab.
        self.folder = slurm.dir / "jobs" / name
        self.ledger, self.root = self.folder / "ledger", self.folder / "workspaces"
        for folder in (self.folder, self.ledger, self.root):
            folder.mkdir()
            folder.chmod(0o1777)

    def options(self, **more):
        return {"slurm_bin_dir": self.slurm.bin, "ledger_dir": self.ledger, "timeout": 60, **more}

    def sweep(self, check=False, **options):
        usual = {"target": "slurm", "min_age": 0, "live_runs": {"ci": ["live"]}, "workspace_roots": [self.root]}
        return run_module("orphan_sweep", self.options(**{**usual, **options}), self.slurm.env(), check=check)

    def dispatch(self, check=False, **options):
        return run_module("slurm_dispatch", self.options(**options), self.slurm.env(), check=check)

    def submit(self, owner, *options, words="", running=True, **how):
        comment = [f"--comment={f'noleak-owner={owner}' if owner else ''} {words}"]
        job = self.slurm.submit(*comment, *options, **how)
        if running:
            until(lambda: "RUNNING" in self.states(job), f"job {job} to run")
        return job

    def allocate(self, *options):
        """As a client that has gone leaves it."""
        name = secrets.token_hex(4)
        self.slurm.run("salloc", "--no-shell", f"--job-name={name}", *options)
        return min(self.slurm.run("squeue", "--noheader", f"--name={name}", "--format=%A").split(), key=int)

    def start_step(self, job, component=0):
        """Its srun runs in a batch job, and so ends with the lab."""
        where = f"--jobid={job} --het-group={component}" if component else f"--jobid={job}"
        self.slurm.submit("--nodelist=n1", script=f"env -i {self.slurm.bin}/srun {where} /bin/sleep 3600")
        step = f"{int(job) + component}.0"
        until(lambda: step in self.slurm.run("squeue", "--steps", "--format=%i").split(), "the step")

    def states(self, job):
        """Of each task or component, from the text output."""
        rows = self.slurm.run("squeue", "--noheader", "--array", "--format=%i %T").splitlines()
        return [row.split()[1] for row in sorted(rows) if row.replace("_", " ").replace("+", " ").split()[0] == job]

    def workspace(self, name, user=None):
        folder = self.root / name
        (folder / "read-only").mkdir(parents=True)
        (folder / "read-only/checkpoint").write_text("weights")
        for path in (folder, *folder.rglob("*")) if user else ():
            os.chown(path, pwd.getpwnam(user).pw_uid, -1)
        (folder / "read-only").chmod(0o555)
        return folder

    def record(self, name, owner, *workspaces, user=None, **fields):
        """Written by hand in format 1, as a user could."""
        path = self.ledger / f"{name}.json"
        path.write_text(json.dumps({"format": 1, "owner": owner, "workspaces": list(map(str, workspaces)), **fields}))
        path.chmod(0o600)
        if user:
            os.chown(path, pwd.getpwnam(user).pw_uid, -1)
        return path

    def wrapper_env(self, owner, **variables):
        named = {f"NOLEAK_{name}": str(value) for name, value in variables.items()}
        return {
            **self.slurm.env(),
            "JENKINS_URL": "",
            "NOLEAK_OWNER": owner,
            "NOLEAK_LEDGER_DIR": str(self.ledger),
            **named,
        }

    def wrapper_command(self, *arguments):
        return [sys.executable, str(WRAPPER), f"--chdir={self.folder}", *map(str, arguments)]

    def bin_with(self, **scripts):
        """Slurm's commands, some with shell code that runs first. In it, $N counts that command's calls."""
        folder = self.folder / f"bin-{len(list(self.folder.iterdir()))}"
        folder.mkdir()
        for real in self.slurm.bin.iterdir():
            count = f'echo >> "$0.calls"; N=$(wc -l < "$0.calls"); BIN={shlex.quote(str(self.slurm.bin))}'
            (folder / real.name).write_text(
                f'#!/bin/sh\n{count}\n{scripts.get(real.name, "")}\nexec "$BIN/{real.name}" "$@"\n'
            )
            (folder / real.name).chmod(0o755)
        return folder

    def clear_queue(self):
        self.slurm.run("scancel", "--quiet", "--partition=main")
        until(lambda: not self.slurm.run("squeue", "--noheader").strip(), "an empty queue")


def by_id(result):
    return {finding["id"]: (finding["rule"], finding["outcome"]) for finding in result["findings"]}


def wrap(head, owner, *arguments, stdin="", **variables):
    env = head.wrapper_env(owner, **variables)
    return subprocess.run(
        head.wrapper_command(*arguments), env=env, input=stdin, capture_output=True, text=True, check=False
    )


def comment_of(head, job):
    return head.slurm.run("squeue", "--noheader", f"--jobs={job}", "--format=%k").strip()
