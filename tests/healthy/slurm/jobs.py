"""Jobs and workspaces of live dispatchers, and of dead ones that asked to keep them."""

import os
import subprocess
import sys
import time

from healthy.verdict import Plot
from lab.wait import until
from support.dispatching import DEAD, LIVE, OWN_USERS

LATER = "--begin=now+1day"
HOUR = 3600


class JobPlot(Plot):
    """The sweep asks the production Jenkins, and does not know of staging."""

    def __init__(self, head, production, staging, product, seed, shape):
        super().__init__(seed, shape)
        self.head, self.production, self.staging, self._product = head, production, staging, product
        self._earlier, self._made = set(head.ledger.glob("*.json")), []
        self.id, self.refusals = f"{self.shape}-{seed}", []
        with self.planting():
            shape(self)
        self.ids |= {path.name for path in set(head.ledger.glob("*.json")) - self._earlier}

    def describe(self):
        return "; ".join(self._made)

    def submit(self, owner, *options, words=""):
        options = options or self.pick((LATER,), (LATER, "--array=1-3"))
        self.ids.add(job := self.head.submit(owner, *options, words=words, running=False))
        self._made.append(f"sbatch {' '.join(options)} for {owner} {words}")
        return job

    def dispatch(self, owner, *options, directives=(), environment=None, **variables):
        """Submit through the product's own noleak-sbatch."""
        script = self.head.folder / f"{self.id}.sh"
        script.write_text("\n".join(["#!/bin/sh", *(f"#SBATCH {each}" for each in directives), "sleep 600\n"]))
        env = {k: v for k, v in self.head.wrapper_env(owner, **variables).items() if not k.endswith("_URL")}
        done = subprocess.run(
            [
                sys.executable,
                self._product.wrapper,
                f"--chdir={self.head.folder}",
                "--parsable",
                LATER,
                *options,
                script,
            ],
            env={**env, **(environment or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
        self._made.append(f"noleak-sbatch {' '.join(options)} for {owner}, directives {directives}, {variables}")
        if done.returncode:
            self.refusals.append(f"it did not submit the job: {done.stderr.strip()}")
        else:
            self.ids.add(done.stdout.strip())

    def build(self, jenkins, number, result=None, ago=0, **fields):
        return jenkins.build(self.id, number, result, timestamp=int((time.time() - ago) * 1000), **fields)

    def dispatch_from(self, jenkins, number, **fields):
        """As a step of a running build does, with the variables that Jenkins sets."""
        job = f"{jenkins.url}/job/{self.id}/"
        environment = {"JENKINS_URL": f"{jenkins.url}/", "JOB_URL": job, "BUILD_URL": f"{job}{number}/"}
        environment |= {"JOB_NAME": self.id, "BUILD_NUMBER": str(number)}
        owner = self.build(jenkins, number, ago=60, **fields)
        self.dispatch(owner, environment=environment, WORKSPACES=self.head.workspace(self.id))


def control_leak(plot):
    plot.controls[plot.submit(DEAD, LATER)] = "owner_gone"


def live_build(plot):
    plot.build(plot.production, 6, "SUCCESS", ago=HOUR)
    # A pipeline can have its result before its last steps.
    plot.dispatch_from(plot.production, 7, **plot.pick({}, {"result": "FAILURE", "inProgress": True}))


def staging_build_that_production_discarded(plot):
    plot.dispatch_from(plot.staging, 7)
    plot.build(plot.production, 40, "SUCCESS", ago=plot.pick(0, HOUR))


def staging_build_whose_namesake_ends(plot):
    plot.dispatch_from(plot.staging, 7)
    plot.build(plot.production, 7, plot.pick("SUCCESS", "ABORTED"))


def staging_build_with_a_plain_mark(plot):
    for number in range(40, 40 + plot.pick(1, 3)):
        plot.build(plot.production, number, "SUCCESS", ago=HOUR)
    plot.submit(plot.build(plot.staging, 7))


def submitted_after_its_namesake_ended(plot):
    plot.build(plot.production, 7, "SUCCESS", ago=HOUR)
    plot.submit(plot.build(plot.staging, 7))


def job_of_a_live_owner(plot):
    heartbeat = plot.head.folder / plot.id
    heartbeat.touch()
    os.utime(heartbeat, (time.time() + HOUR,) * 2)
    owner = plot.pick(LIVE, f"heartbeat:{heartbeat}", "run:other/1", plot.build(plot.staging, 1))
    plot.submit(owner, words=plot.pick("", f"noleak-owner={DEAD}"))


def job_that_is_held_or_kept(plot):
    plot.submit(DEAD, "--hold")
    plot.submit(DEAD, words=plot.pick("noleak-keep", "noleak-keep=2999-01-01T00:00:00Z"))


def jobs_that_start_after_a_leak(plot):
    """The sweep cancels the leader. Each of these then starts, or still can."""
    leader, live = plot.submit(DEAD, LATER, f"--job-name={plot.id}"), plot.submit(LIVE)
    plot.controls[leader] = "owner_gone"
    dependencies = [f"{kind}:{leader}" for kind in ("after", "afterany", "afternotok")]
    dependencies += ["singleton", f"afterok:{leader}?afterok:{live}", f"afterok:{leader}?afterany:{leader}"]
    for dependency in dependencies:
        # With this option, a job that could never start would be planned even without `reap`.
        plot.submit(None, LATER, f"--job-name={plot.id}", f"--dependency={dependency}", "--kill-on-invalid-dep=yes")


def kept_job_behind_a_leak(plot):
    last = plot.submit(DEAD)
    for words in (*[""] * plot.pick(0, 2), "noleak-keep"):
        dependency = f"--dependency={plot.pick('afterok', 'aftercorr')}:{last}"
        last = plot.submit(None, dependency, "--kill-on-invalid-dep=yes", words=words)


def _other_options(plot):
    return plot.random.sample([["--requeue"], ["-t", "5"], ["--nice"], ["--exclusive"], ["-k"], ["--job-name", "a"]], 2)


def keep_comment_through_the_wrapper(plot):
    options = [word for option in _other_options(plot) for word in option]
    keep = plot.pick(["--comment=noleak-keep"], ["--comment", "noleak-keep"], ["--comment", "'a noleak-keep'"])
    if plot.maybe():
        plot.dispatch(DEAD, *options, directives=[" ".join(keep)])
    else:
        plot.dispatch(DEAD, *options, *(word.strip("'") for word in keep))


def option_with_its_value_as_the_next_word(plot):
    for option in ("-t 5", "--time 1:00:00", "--mem 0", "-N 1", "-c 1", "-p main", "--gres gpu:1", "--signal USR1"):
        plot.dispatch(LIVE, *option.split())


def keep_comment_after_a_rare_option(plot):
    # Older versions of sbatch lack the first.
    rare = "--stepmgr --resv-ports" if plot.head.slurm.version != "22.05" else "--use-min-nodes"
    if plot.maybe():
        plot.dispatch(DEAD, *rare.split(), directives=["--comment=noleak-keep"])
    else:
        plot.dispatch(DEAD, directives=[f"{rare} --comment=noleak-keep"])


def keep_comment_on_one_component(plot):
    components = [["-n1"], ["-n1"]]
    plot.pick(*components).append("--comment=noleak-keep")
    plot.dispatch(DEAD, directives=[*components[0], "hetjob", *components[1]])


def workspace_that_a_retry_uses(plot):
    workspace = plot.head.workspace(plot.id)
    plot.head.record(f"{plot.id}-first", DEAD, workspace)
    if plot.maybe():
        plot.dispatch(LIVE, WORKSPACES=plot.pick(workspace, workspace / "read-only"))
    else:
        plot.submit(None, LATER, f"--chdir={workspace}")


def workspace_from_an_unset_variable(plot):
    plot.dispatch(DEAD, WORKSPACES=f"{plot.head.workspace(plot.id)}/")
    # The job has ended, which is when a sweep removes workspaces.
    for job in plot.ids:
        plot.head.slurm.run("scancel", job)


def allocation_with_a_step(plot):
    # The fleets share the lab's few GPUs.
    is_first = "gpu" not in plot.head.slurm.run("squeue", "--noheader", "--states=R", "--nodelist=n1", "--format=%b")
    job = plot.head.allocate("--nodelist=n1", *(["--gres=gpu:1"] if is_first else []))
    if is_first:
        plot.head.start_step(job)
    plot.ids.add(job)
    plot.healthy.add(job)


def chain_behind_a_live_job(plot):
    last = plot.submit(None, plot.pick(LATER, "--hold"))
    for _ in range(plot.pick(1, 3)):
        last = plot.submit(None, f"--dependency={plot.pick('afterok', 'afterany', 'afternotok')}:{last}")
        plot.healthy.add(last)


def submitted_again_and_then_requeued(plot):
    job = plot.submit(plot.build(plot.production, 7, "FAILURE", ago=HOUR), "--nodelist=n1")
    until(lambda: plot.head.states(job) == ["RUNNING"], "the job to run")
    plot.head.slurm.run("scontrol", "requeue", job)
    until(lambda: plot.head.states(job) == ["PENDING"], "the requeue")


def keep_mark_in_a_json_comment(plot):
    comment = plot.pick('{"noleak": "noleak-keep"}', '{"note": "noleak-keep"}', '["noleak-keep=2999-01-01T00:00:00Z"]')
    plot.dispatch(DEAD, f"--comment={comment}")


def _reserve(plot, start, *flags):
    """On n2, where no other shape runs a job."""
    name, flags = f"{plot.head.folder.name}-{plot.id}", ",".join(("OVERLAP", "IGNORE_JOBS", *flags))
    fields = (f"ReservationName={name}", OWN_USERS, f"StartTime={start}", "Duration=120", "Nodes=n2")
    plot.head.slurm.run("scontrol", "create", "reservation", *fields, f"Flags={flags}")
    plot.healthy.add(f"reservation/{name}")
    return f"--reservation={name}"


def reservation_with_a_job(plot):
    job = plot.head.submit(plot.pick(None, LIVE), _reserve(plot, "now"), "--time=60", script="sleep 3600")
    plot.ids.add(job)
    plot.healthy.add(job)


def job_that_waits_for_its_reservation(plot):
    plot.healthy.add(plot.submit(plot.pick(None, LIVE), _reserve(plot, f"now+{plot.pick(1, 30)}days"), "--time=60"))


SHAPES = (
    reservation_with_a_job,
    job_that_waits_for_its_reservation,
    allocation_with_a_step,
    chain_behind_a_live_job,
    submitted_again_and_then_requeued,
    keep_mark_in_a_json_comment,
    live_build,
    staging_build_that_production_discarded,
    staging_build_whose_namesake_ends,
    staging_build_with_a_plain_mark,
    submitted_after_its_namesake_ended,
    job_of_a_live_owner,
    job_that_is_held_or_kept,
    jobs_that_start_after_a_leak,
    kept_job_behind_a_leak,
    keep_comment_through_the_wrapper,
    option_with_its_value_as_the_next_word,
    keep_comment_after_a_rare_option,
    keep_comment_on_one_component,
    workspace_that_a_retry_uses,
    workspace_from_an_unset_variable,
)
