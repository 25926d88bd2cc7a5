"""Sweeps with a notice and a history, and an undo, each killed at a random step. Each stop is checked on arrival."""

import contextlib
import itertools
import json
import shutil
import signal
import tempfile
import threading
import time
from pathlib import Path

from ansible_collections.noleak.cluster.plugins.module_utils._history.reader import HistoryReader

from chaos.fleet_scene import FleetScene
from chaos.kube_fleet import OVERSEEN
from chaos.launcher import Call, ModuleRun
from chaos.verdict import PATIENCE, TIMEOUT, Truth
from lab.gpu_exporter import BUSY, QUIET, STALLED
from lab.prometheus import PrometheusLab
from lab.proxy import FaultProxy
from lab.slurm import VERSIONS, SlurmLab
from support.dispatching import DEAD, LIVE, HeadNode
from support.idle_lab import SHORT_WINDOW, gpus_of_job, gpus_of_pod, relay_to, sample_each_second
from support.idling import old_pod
from support.json_server import JsonServer
from support.kube_cases import leaks
from support.scene import EXPIRES, KEEP, in_seconds, owner_mark

NOTICE = 2
KILLED_SWEEPS = 5
# The loads of the two GPUs of work that must stay: it is busy, partly idle or stalled.
LIVE_LOADS = ((BUSY, BUSY), (BUSY, QUIET), (STALLED, QUIET))
_NO_SERIES = {"status": "success", "data": {"resultType": "vector", "result": []}}
BAD_METRICS = ((403, b"no"), (503, b"down"), (200, b'{"status": "succ'), (200, {**_NO_SERIES, "warnings": ["partial"]}))


class OversightTrial:
    """A subclass plants the work, and calls `step` at each request or command, and `judge_stop` for each stop."""

    # About how many steps a sweep has that are not reads.
    steps = 0
    idle_for = "1h"

    def __init__(self, labs, random, folder):
        self.labs, self.random, self.folder = labs, random, folder
        self.history = Path(tempfile.mkdtemp(dir=folder))
        self.truth, self.options, self.env = Truth(), {}, {}
        self._delivered = {}
        self._refusals = self._bad_metrics = 0.0
        self._run = self._kill_at = None
        self._started = threading.Event()

    def run(self, trial):
        self.trial = trial
        with contextlib.ExitStack() as stack:
            webhook = stack.enter_context(JsonServer(self._receive))
            self.prometheus = stack.enter_context(PrometheusLab())
            metrics = self.prometheus
            if trial.fault == "metrics-fail":
                metrics = stack.enter_context(relay_to(self.prometheus, self._spoil_metrics))
            self.plant(stack)
            self.options["usage"] = {"prometheus_url": metrics.url, "idle_for": self.idle_for}
            self.options["policies"] = [{"match": {"rules": ["idle"]}, "mode": "release", "notice": NOTICE}]
            # A look makes some dozens of queries, so about every second one fails.
            self._bad_metrics = 0.02 if trial.fault == "metrics-fail" else 0
            self.options |= {"min_age": 0, "notice": NOTICE, "history_dir": self.history}
            self.options["notify"] = {"webhook_url": f"{webhook.url}/hook"}
            self._refusals = 0.5 if trial.fault == "webhook-refuses" else 0
            for _ in range(KILLED_SWEEPS):
                trial.judge_run(self.truth, self.killed("orphan_sweep", self.options, self.steps))
                time.sleep(self.random.choice((0, NOTICE)))
            self._refusals = self._bad_metrics = 0
            result = self.unharmed("orphan_sweep", self.options)
            if result.get("summary", {}).get("warned"):
                # The product adds two seconds for the server's clock, which it reads in whole seconds.
                time.sleep(NOTICE + 3)
                result = self.unharmed("orphan_sweep", self.options)
            trial.judge_clean_run(self.truth, result)
            self.afterwards()

    def killed(self, module, options, steps):
        return self.unharmed(module, options, kill_at=self.random.randrange(steps))

    def unharmed(self, module, options, kill_at=None):
        self._started.clear()
        self._kill_at, self._count = kill_at, itertools.count()
        self._run = ModuleRun(
            Call(module, {**options, "timeout": TIMEOUT}, self.env, broken=self.trial.sabotage), self.folder
        )
        self._started.set()
        self.watch(self._run)
        return self._run.finish(PATIENCE)

    def step(self):
        """The step itself still takes effect, and the module never learns that it did."""
        self._started.wait()
        if next(self._count) == self._kill_at:
            self.trial.struck = True
            self._run.cancel(signal.SIGKILL)

    def _spoil_metrics(self, _request):
        return self.random.choice(BAD_METRICS) if self.random.random() < self._bad_metrics else None

    def _receive(self, request):
        self.step()
        if self.random.random() < self._refusals:
            return 403, b"action_prohibited"
        message = json.loads(request.content)
        for finding in message["findings"] if message["event"] == "notice" else ():
            self._delivered.setdefault(finding["id"], time.time())
        return 200, b"ok"

    def judge_stop(self, name, identity, at, history, cluster):
        self.trial.stops_checked += 1
        if at - self._delivered.get(identity, at) < NOTICE:
            self.trial.violations.append(f"STOPPED WITHOUT A NOTICE that had run out: {name}")
        entries = HistoryReader(str(history), cluster).entries()
        if not any(entry.subject.id == identity and entry.state.may_have_happened for entry in entries):
            self.trial.violations.append(f"STOPPED WITHOUT A HISTORY ENTRY: {name}")

    def watch(self, run):
        pass

    def afterwards(self):
        pass


class KubeOversight(OversightTrial):
    steps = 12

    def plant(self, stack):
        self.trial.module = "orphan_sweep and undo"
        self._scene = scene = stack.enter_context(FleetScene(self.labs.kube, OVERSEEN))
        self._job = scene.job("expired", annotations={EXPIRES: in_seconds(-60)})
        scene.pod("of-expired", owners=[self._job], gpus=8)
        for each in (self._job, *leaks(scene, 2, gpus=1)):
            self.truth.leaks[each["metadata"]["name"]] = lambda each=each: scene.gone(each)
        kept = scene.pod("kept", annotations={**scene.gone_owner(), KEEP: "true"})
        for each in (kept, scene.pod("owned", annotations=owner_mark(scene.pod("owner")))):
            self.truth.live[each["metadata"]["name"]] = lambda each=each: not scene.untouched(each)
        idle = old_pod(scene, "idle")
        self.truth.leaks["idle"] = lambda: scene.gone(idle)
        self.prometheus.add(gpus_of_pod(idle, QUIET, QUIET), hours=1.2)
        for number, loads in enumerate(LIVE_LOADS):
            pod = old_pod(scene, f"working-{number}")
            self.truth.live[f"working-{number}"] = lambda pod=pod: not scene.untouched(pod)
            self.prometheus.add(gpus_of_pod(pod, *loads), hours=1.2)
        self._proxy = stack.enter_context(FaultProxy(self.labs.kube))
        for method in ("DELETE", "PATCH", "POST"):
            self._proxy.inject(method, before=self._before_a_write)
        self.options = {"namespaces": [scene.namespace], "concurrency": self.random.choice((1, 16))}
        self.env = {**self.labs.kube.env(), "KUBECONFIG": str(self._proxy.kubeconfig)}

    def _before_a_write(self, request):
        if request.method == "DELETE":
            uid = request.json()["preconditions"]["uid"]
            self.judge_stop(request.path, uid, request.time, self.history, self._proxy.server)
        self.step()

    def afterwards(self):
        """However an undo is cut short, the next one finishes it, and no sweep takes the work away again."""
        options = {"what": f"{self._scene.namespace}/expired", "history_dir": self.history}
        self.killed("undo", options, 3)
        self.unharmed("orphan_sweep", {**self.options, "notice": 0})
        result = self.unharmed("undo", options)
        self.unharmed("orphan_sweep", {**self.options, "notice": 0})
        back = self._scene.api.get(self._job)
        if result.get("failed") or not back or not self._scene.untouched(back):
            self.trial.violations.append(f"the undo did not bring the Job back for good: {result.get('msg')}")


class SlurmOversight(OversightTrial):
    steps = 5
    idle_for = SHORT_WINDOW

    def plant(self, stack):
        version = VERSIONS[self.trial.seed % len(VERSIONS)]
        self.trial.module = f"orphan_sweep on Slurm {version}"
        slurm = stack.enter_context(SlurmLab(version, nodes=2, cloud_nodes=0))
        head = HeadNode(slurm, "head")
        idle, working = (head.submit(None, "--gres=gpu:2") for _ in range(2))
        gpus = gpus_of_job(slurm, idle, QUIET, QUIET) + gpus_of_job(slurm, working, *self.random.choice(LIVE_LOADS))
        sample_each_second(self.prometheus, gpus)
        time.sleep(SHORT_WINDOW + 1)
        for job in (idle, head.submit(DEAD), head.submit(DEAD)):
            self.truth.leaks[f"job {job}"] = lambda job=job: not head.states(job)
        for job in (working, head.submit(LIVE), head.submit(DEAD, words="noleak-keep")):
            self.truth.live[f"job {job}"] = lambda job=job: head.states(job) != ["RUNNING"]
        # Each command that writes announces itself, and waits until the trial has seen it.
        self._steps = Path(tempfile.mkdtemp(dir=self.folder))
        step = f'F={self._steps}/$$; echo "${{0##*/}} $*" > $F.new; mv $F.new $F.step'
        step += "; while [ -e $F.step ]; do sleep 0.02; done"
        stack.callback(shutil.rmtree, self._steps)
        commands = head.bin_with(scancel=step, scontrol=f'if [ "$1" = notify ]; then {step}; fi')
        self.options = head.options(
            target="slurm", live_runs={"ci": ["live"]}, slurm_bin_dir=commands, notice_dir=head.folder / "notices"
        )
        self.env = slurm.env()

    def watch(self, run):
        while run.is_running():
            for path in self._steps.glob("*.step"):
                command, *arguments = path.read_text().split()
                for job in filter(str.isdigit, arguments if command == "scancel" else ()):
                    self.judge_stop(f"job {job}", job, time.time(), self.history, "lab")
                self.step()
                path.unlink()
            time.sleep(0.02)
        for path in self._steps.glob("*.step"):
            path.unlink()


TRIALS = {"kubernetes with oversight": KubeOversight, "slurm with oversight": SlurmOversight}
FAULTS = ("killed-between-steps", "webhook-refuses", "metrics-fail")
