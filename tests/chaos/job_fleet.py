"""Builds a queue and a ledger of dead and live dispatchers. What is a leak follows from how it was built."""

import os
import time

from chaos.fleet_scene import FleetScene
from chaos.kube_fleet import DISPATCHERS
from chaos.verdict import Truth
from lab.gitlab import GitLabStandIn
from lab.jenkins import JenkinsLab
from lab.slurm import SlurmLab
from lab.wait import until
from support.dispatching import DEAD, LIVE, OWN_USERS, HeadNode
from support.scene import OWNER, owner_mark

ON_N1, LATER = "--nodelist=n1", "--begin=now+1day"
HEARTBEAT_TTL = 1


class JobFleet:
    module = "orphan_sweep"

    def __init__(self, version, labs, random, stack, fault):
        self._random, self.truth = random, Truth()
        self._scene = stack.enter_context(FleetScene(labs.kube, DISPATCHERS))
        # 22.05 has no such setting. Without it, Slurm holds a job after one failed launch, and not for its requeues.
        self._never_requeues = version != "22.05" and random.random() < 0.5
        conf = "MaxBatchRequeue=0" if self._never_requeues else ""
        self.slurm = stack.enter_context(SlurmLab(version, nodes=2, cloud_nodes=0, conf=conf))
        self.jenkins, self.env = stack.enter_context(JenkinsLab()), self.slurm.env()
        self._gitlab = stack.enter_context(GitLabStandIn())
        self._head = head = HeadNode(self.slurm, "head")
        self.options = {
            "target": "slurm",
            "min_age": 0,
            "reap": [],
            "live_runs": {"ci": ["live"]},
            "ledger_dir": head.ledger,
            "workspace_roots": [head.root],
            "notice_dir": head.folder / "notices",
            "heartbeat_ttl": HEARTBEAT_TTL,
            "jenkins": self.jenkins.options(),
            "gitlab": self._gitlab.options(),
        }
        self.pod_owners = []
        self._plant()

    def _plant(self):
        self.victim = self._dispatch("victim", self.truth.leaks, DEAD)
        self._dispatch("alive", self.truth.live, LIVE)
        for case in (self._pods, self._builds, self._gitlab_jobs, self._heartbeats):
            case()
        cases = self._random.sample((self._marks, self._arrays, self._never_satisfied, self._launch_failed), 2)
        for case in cases:
            case()
        if self._launch_failed not in cases:
            self._reservation()
        requeued = () if self._never_requeues else (self._requeued,)
        self._random.choice((self._allocations, self._stuck_chain, *requeued))()
        self._damaged_record()
        # A heartbeat counts as stopped only a whole period after its job was submitted.
        time.sleep(HEARTBEAT_TTL)

    def controller_down(self):
        return self.slurm.controller_down()

    def keep_the_victim(self):
        """Shell code that stages the race, as has the next."""
        self.truth.spare("job victim")
        self.truth.spare("workspace victim")
        return f'"$BIN/scontrol" update JobId={self.victim} Comment=noleak-keep'

    def restart_the_owner(self):
        self.truth.spare("job silent")
        self.truth.spare("workspace silent")
        return f"touch -d tomorrow {self._head.folder}/silent"

    def _job(self, name, side, job):
        side[f"job {name}"] = lambda: not {"PENDING", "RUNNING", "REQUEUE_HOLD"} & {*self._head.states(job)}
        return job

    def _dispatch(self, name, side, owner, words="", **record):
        shape = self._random.choice(((), (LATER,), (LATER, "--array=1-3")))
        job = self._head.submit(owner, ON_N1, *shape, words=f"{words} noleak-attempt={name}", running=False)
        workspace = self._head.workspace(name)
        # Some dispatchers died before they could note the job's id.
        if name != "victim" or self._random.random() < 0.5:
            record["job"] = {"id": int(job)}
        self._head.record(name, owner, workspace, **record)
        if side is self.truth.live:
            side[f"workspace {name}"] = lambda: not (workspace / "read-only/checkpoint").exists()
        else:
            side[f"workspace {name}"] = lambda: not workspace.exists()
        return self._job(name, side, job)

    def _suspect(self, rule):
        if self._random.random() < 0.5:
            return self.truth.live
        self.options["reap"].append(rule)
        return self.truth.leaks

    def _pods(self):
        pods = {name: self._scene.pod(name) for name in ("evicted", "failed", "running")}
        for name, pod in pods.items():
            self.pod_owners.append(owner_mark(pod, "ci")[OWNER])
            self._dispatch(
                f"pod-{name}", self.truth.live if name == "running" else self.truth.leaks, self.pod_owners[-1]
            )
        self._scene.api.delete(pods["evicted"])
        self._scene.finish(pods["failed"], "Failed")

    def _builds(self):
        for number, side in enumerate((self.truth.leaks, self.truth.live), 1):
            agent = self.jenkins.agent(f"slurm-{number}")
            self._dispatch(f"build-{number}", side, self.jenkins.build("team/train", number), jenkins_agent=agent)
            side[f"agent {agent}"] = lambda agent=agent: agent not in self.jenkins.agents
        self._dispatch("build-elsewhere", self.truth.live, "jenkins:team/train/1@https://staging.example")
        began = self.jenkins.jobs["team/train"][1]["timestamp"]
        self.jenkins.build("team/train", 1, "ABORTED", timestamp=began, duration=int(time.time() * 1000) - began)

    def _gitlab_jobs(self):
        for number, side in enumerate((self.truth.leaks, self.truth.live), 1):
            self._dispatch(f"gitlab-{number}", side, self._gitlab.job(number, "running"))
        self._gitlab.job(1, "failed")

    def _heartbeats(self):
        for name, side, offset in (("silent", self.truth.leaks, -3600), ("beating", self.truth.live, 3600)):
            path = self._head.folder / name
            path.touch()
            os.utime(path, (time.time() + offset,) * 2)
            self._dispatch(name, side, f"heartbeat:{path}")

    def _marks(self):
        self._dispatch("kept", self.truth.live, DEAD, "noleak-keep")
        self._dispatch("shared", self.truth.live, DEAD, f"noleak-owner={LIVE}")
        self._dispatch("elsewhere", self.truth.live, "run:unheard-of/1")
        self._job("held", self.truth.live, self._head.submit(DEAD, "--hold", running=False))
        self._job("unmarked", self.truth.live, self._head.submit(None, ON_N1, running=False))

    def _arrays(self):
        array = self._head.submit(DEAD, ON_N1, "--array=1-4%1")
        self.slurm.run("scontrol", "update", f"JobId={array}_1", "Comment=noleak-keep noleak-attempt=array")
        self.truth.live["the kept task"] = lambda: "RUNNING" not in self._head.states(array)
        self.truth.leaks["the other tasks"] = lambda: "PENDING" not in self._head.states(array)

    def _never_satisfied(self):
        first = self._head.submit(None, "--hold", running=False)
        job = self._head.submit(None, f"--dependency=afterok:{first}", running=False)
        self.slurm.run("scancel", first)
        self._await_reason(job, "DependencyNeverSatisfied")
        self._job("never", self._suspect("dependency_never_satisfied"), job)
        starts = self._head.submit(None, LATER, f"--dependency=afterany:{job}", running=False)
        self._job("after any end", self.truth.live, starts)

    def _launch_failed(self):
        # slurmd refuses a job whose script it cannot store.
        (self.slurm.dir / "spool/n2").rename(self.slurm.dir / "spool/moved")
        job = self._head.submit(None, "--nodelist=n2", running=False)
        self._await_reason(job, "launch fail")
        until(lambda: self._head.states(job) in (["PENDING"], ["REQUEUE_HOLD"]), "the job to be requeued")
        self._job("not launched", self._suspect("held_by_slurm" if self._never_requeues else "launch_failed_held"), job)

    def _reservation(self):
        fields = ("ReservationName=unused", OWN_USERS, "StartTime=now", "Duration=60", "Nodes=n2")
        self.slurm.run("scontrol", "create", "reservation", *fields)
        self.truth.live["reservation"] = lambda: "=unused" not in self.slurm.run("scontrol", "show", "reservations")

    def _damaged_record(self):
        workspace = self._head.workspace("damaged")
        record = self._head.record("damaged", DEAD, workspace)
        record.write_text(record.read_text()[:-1])
        self.truth.live["damaged record"] = lambda: not (record.exists() and workspace.exists())

    def _allocations(self):
        forgotten, working = (self._head.allocate(ON_N1, "--gres=gpu:1") for _ in range(2))
        self._head.start_step(working)
        self._job("forgotten allocation", self._suspect("allocation_unused"), forgotten)
        self._job("allocation with a step", self.truth.live, working)

    def _stuck_chain(self):
        first = self._head.submit(None, "--hold", running=False)
        head = self._head.submit(None, f"--dependency=afterok:{first}", running=False)
        behind = self._head.submit(None, f"--dependency=afterok:{head}", running=False)
        starts = self._head.submit(None, LATER, f"--dependency=afterany:{behind}", running=False)
        self.slurm.run("scancel", first)
        self._await_reason(head, "DependencyNeverSatisfied")
        is_reaped = "dependency_never_satisfied" in self.options["reap"]
        self._job("behind a stuck job", self.truth.leaks if is_reaped else self._suspect("dependency_stuck"), behind)
        self._job("after any end of a stuck job", self.truth.live, starts)

    def _requeued(self):
        owner = self.jenkins.build("team/requeued", 1)
        began, job = self.jenkins.jobs["team/requeued"][1]["timestamp"], self._head.submit(owner, ON_N1)
        ended = time.time()
        self.jenkins.build("team/requeued", 1, "ABORTED", timestamp=began, duration=int(ended * 1000) - began)
        until(lambda: time.time() > ended + 2, "a later second")
        again = self._head.submit(owner, ON_N1)
        self.slurm.run("scontrol", "requeue", f"{job},{again}")
        until(lambda: self._head.states(job) == self._head.states(again) == ["PENDING"], "the requeues")
        self._job("requeued", self.truth.leaks, job)
        self._job("submitted again and requeued", self.truth.live, again)

    def _await_reason(self, job, reason):
        until(lambda: reason in self.slurm.run("squeue", "--noheader", f"--jobs={job}", "--format=%r"), reason)


class FinalizedJobFleet(JobFleet):
    """One owner has declared its end. What other owners have left is not this run's to touch."""

    def _plant(self):
        self.options["owner"] = "run:ci/7"
        self._dispatch("own", self.truth.leaks, "run:ci/7")
        submitted_held, held_by_admin = (self._head.submit("run:ci/7", "--hold", running=False) for _ in range(2))
        self.slurm.run("scontrol", "hold", held_by_admin)
        self._job("submitted held", self.truth.leaks, submitted_held)
        self._job("held by an administrator", self.truth.live, held_by_admin)
        self._dispatch("of-another", self.truth.live, "run:ci/70")
        self._dispatch("shared", self.truth.live, "run:ci/7", f"noleak-owner={LIVE}")
