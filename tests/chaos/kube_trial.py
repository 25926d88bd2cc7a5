"""One sweep of a generated Kubernetes fleet under one fault, and one clean sweep after it."""

import contextlib
import threading
import time
from dataclasses import replace

from chaos.kube_fleet import KubeFleet
from chaos.launcher import SIGNALS, Call, ModuleRun
from chaos.named_fleets import DaemonSetFleet, FinalizedFleet, GangFleet
from chaos.playbook_run import BY_RUNNER, PlaybookRun
from chaos.verdict import PATIENCE, SHORT_TIMEOUT, TIMEOUT, Trial
from lab.proxy import FaultProxy

# About how many requests the longest run makes, so that a fault can fall on any of them.
REQUESTS = 90
FLEETS = (*[KubeFleet] * 6, GangFleet, GangFleet, DaemonSetFleet, DaemonSetFleet, FinalizedFleet)


class KubeTrial:
    def __init__(self, lab, random, folder):
        self._lab, self._random, self._folder = lab, random, folder
        self._timeout, self._clock_offset, self._twins = TIMEOUT, 0, 1
        self._cancel_with = self._cancelled_at = None
        self._as_playbook = False
        self._started = threading.Event()
        # The fault has come about if any of these has applied, or if there is none.
        self._triggers = []

    def run(self, trial: Trial):
        is_a_sweep = trial.sabotage or trial.fault in (
            "playbook-signalled",
            "ansible-runner-cancel",
            "403-on-the-owners",
        )
        kind = KubeFleet if is_a_sweep else self._random.choice(FLEETS)
        with contextlib.ExitStack() as stack:
            self._fleet = kind(self._lab, self._random, trial.seed * 10 + trial.runs, stack)
            self._run(trial, self._fleet)

    def _run(self, trial, fleet):
        trial.module = fleet.module
        # With each try that the fault missed, it comes earlier.
        self._reach = max(2, REQUESTS >> trial.runs)
        time.sleep(fleet.settles_in)
        with FaultProxy(self._lab) as self._proxy:
            FAULTS[trial.fault](self)
            options = {**fleet.options, "timeout": self._timeout, "request_timeout": 2 if trial.fault == "hang" else 30}
            env = {**self._lab.env(), "KUBECONFIG": str(self._proxy.kubeconfig)}
            call = Call(fleet.module, options, env, self._clock_offset, trial.sabotage)
            self._runs = [self._start(call) for _ in range(self._twins)]
            self._started.set()
            for run in self._runs:
                trial.judge_run(fleet.truth, run.finish(PATIENCE))
                changes = [request.time for request in self._proxy.requests if request.method != "GET"]
                trial.judge_timing(run, self._timeout, self._cancelled_at, changes)
        trial.struck = not self._triggers or any(rule.matched > rule.after for rule in self._triggers)
        fleet.scene.await_the_controller()
        clean = Call(fleet.module, {**fleet.options, "timeout": 60}, self._lab.env())
        trial.judge_clean_run(fleet.truth, ModuleRun(clean, self._folder).finish(PATIENCE))

    def inject(self, **rule):
        self._triggers.append(self._proxy.inject(**rule))

    def _start(self, call):
        if self._as_playbook:
            return PlaybookRun(
                replace(call, options={**call.options, "concurrency": 1}), self._folder, self._cancel_with
            )
        return ModuleRun(
            replace(call, options={**call.options, "concurrency": self._random.choice((1, 4, 16))}), self._folder
        )

    def somewhere(self, **effect):
        """From a random request on, for a few requests or for good."""
        times = self._random.choice((1, 2, 5, 20, None))
        self.inject(after=self._random.randrange(self._reach), times=times, **effect)
        if times in (20, None):
            self._timeout = SHORT_TIMEOUT

    def forbid_one_kind(self):
        kind = self._random.choice(
            ("/jobs", "/jobs", "pytorchjobs", "replicasets", "/pods", "/nodes", "/namespaces/[^/]+$")
        )
        self.inject(path=kind, status=403, after=self._random.choice((0, 0, 1, 2)))
        self._timeout = SHORT_TIMEOUT * 2

    def break_discovery(self):
        path = self._random.choice(("^/apis$", "^/apis/kubeflow.org/v1$", "^/apis/[^/]+/[^/]+$"))
        self.inject(path=path, status=self._random.choice((404, 503)), times=self._random.choice((1, None)))

    def expire_a_list(self):
        self._fleet.pad()
        self.inject(
            path="continue=", status=410, after=self._random.randrange(3), times=self._random.choice((1, 2, None))
        )
        self._timeout = SHORT_TIMEOUT * 3

    def lose_replies(self):
        for method in ("DELETE", "PATCH"):
            self.inject(
                method=method,
                fault="lose_reply",
                after=self._random.randrange(3),
                times=self._random.choice((1, 3, None)),
            )

    def race_at_the_write(self):
        interfere = self._random.choice((self._fleet.recreate_the_victim, self._fleet.keep_the_victim))
        self.inject(method="DELETE", path="/pods/victim", times=1, before=lambda _: interfere())

    def race_after_the_plan(self):
        interfere = self._random.choice(self._fleet.races)
        once, pending = threading.Lock(), [interfere]

        def at_the_second_look(request):
            # It begins with the metadata of all kinds of work, and the other requests wait here for the race.
            with once:
                if pending and "PartialObjectMetadata" in request.headers["Accept"]:
                    pending.pop()()

        self.inject(method="GET", path=r"^(?!.*/(podgroups|namespaces)\?).*\?", before=at_the_second_look)

    def two_sweeps(self):
        self._twins = 2

    def wrong_clock(self):
        self._clock_offset = self._random.choice((-86400, 86400))

    def cancel(self, how, *, as_playbook=False):
        self._cancel_with, self._as_playbook = how, as_playbook

        def cancel_now(_request):
            self._started.wait()
            self._cancelled_at = time.time()
            self._runs[0].cancel(how)

        at_a_write = as_playbook or self._random.random() < 0.5
        moment = (
            {"method": "DELETE", "after": self._random.randrange(2)}
            if at_a_write
            else {"after": self._random.randrange(self._reach)}
        )
        self.inject(**moment, times=1, before=cancel_now, delay=0.3)
        # Slow writes, so that a run that went on would still be writing a second later.
        for method in ("DELETE", "PATCH", "POST"):
            self._proxy.inject(method=method, delay=0.3)


FAULTS = {
    "401": lambda trial: trial.somewhere(status=401),
    "403-on-one-kind": KubeTrial.forbid_one_kind,
    "403-on-the-owners": lambda trial: trial.inject(path="/jobs", status=403),
    "discovery": KubeTrial.break_discovery,
    "410-in-mid-list": KubeTrial.expire_a_list,
    "429": lambda trial: trial.somewhere(status=429, headers={"Retry-After": "1"}),
    "500": lambda trial: trial.somewhere(status=500),
    **{name: lambda trial, name=name: trial.somewhere(fault=name) for name in ("cut", "reset", "hang")},
    "lost-reply": KubeTrial.lose_replies,
    "race-at-the-write": KubeTrial.race_at_the_write,
    "race-after-the-plan": KubeTrial.race_after_the_plan,
    "two-sweeps": KubeTrial.two_sweeps,
    "clock-a-day-off": KubeTrial.wrong_clock,
    **{each.name: lambda trial, each=each: trial.cancel(each) for each in SIGNALS},
    "playbook-signalled": lambda trial: trial.cancel(trial._random.choice(SIGNALS), as_playbook=True),
    "ansible-runner-cancel": lambda trial: trial.cancel(BY_RUNNER, as_playbook=True),
}
