"""One run of a Slurm module on a generated fleet under one fault, and one clean run after it."""

import contextlib
import itertools
import time

from chaos.job_fleet import FinalizedJobFleet, JobFleet
from chaos.launcher import SIGNALS, Call, ModuleRun
from chaos.node_fleet import BUSY, IDLE, STALE, ListedNodeFleet, NamedNodeFleet, NodeFleet
from chaos.verdict import PATIENCE, SHORT_TIMEOUT, TIMEOUT
from lab.proxy import FaultProxy
from lab.slurm import VERSIONS
from support.dispatching import HeadNode

LOG_A_CHANGE = 'date +%s.%N >> "${0%/*}/changes"'
NOTE_THE_FAULT = 'touch "${0%/*}/struck"'
ANY_FLEET = (NodeFleet, NodeFleet, ListedNodeFleet, NamedNodeFleet, JobFleet, JobFleet, FinalizedJobFleet)


class SlurmTrial:
    """Each has a Slurm of its own, so that no trial depends on those before it."""

    def __init__(self, labs, random, folder):
        self._labs, self._random, self._folder = labs, random, folder
        self._timeout, self._twins, self._cancels, self._cluster_fault = TIMEOUT, 1, False, None
        # Shell code that runs ahead of each of Slurm's commands.
        self._scripts = {"scancel": LOG_A_CHANGE, "scontrol": f'[ "$1" != update ] || {LOG_A_CHANGE}'}
        self._has_struck = lambda: True

    def run(self, trial):
        stage, fleets = FAULTS[trial.fault]
        with contextlib.ExitStack() as stack:
            version = VERSIONS[trial.seed // 2 % len(VERSIONS)]
            self._fleet = fleet = self._random.choice(fleets)(version, self._labs, self._random, stack, trial.fault)
            trial.module = f"{fleet.module} on Slurm {version}"
            with stage(self) or contextlib.nullcontext():
                self._commands = HeadNode(fleet.slurm, "faults").bin_with(**self._scripts)
                call = self._call(self._cluster_fault, slurm_bin_dir=self._commands, timeout=self._timeout)
                runs = [ModuleRun(call, self._folder) for _ in range(self._twins)]
                cancelled_at = self._cancel(runs[0]) if self._cancels else None
                results = [run.finish(PATIENCE) for run in runs]
            trial.struck = self._has_struck()
            for run, result in zip(runs, results, strict=True):
                trial.judge_run(fleet.truth, result)
                trial.judge_timing(run, self._timeout, cancelled_at, self._times_of_changes())
            clean = self._call(None, slurm_bin_dir=fleet.slurm.bin, timeout=60)
            trial.judge_clean_run(fleet.truth, ModuleRun(clean, self._folder).finish(PATIENCE))

    def _call(self, cluster_fault, **options):
        if getattr(self._fleet, "pod_owners", None):
            options["pod_owners"] = {"ci": self._ask_the_cluster(cluster_fault)}
        return Call(self._fleet.module, {**self._fleet.options, **options}, self._fleet.env)

    def _ask_the_cluster(self, fault):
        with FaultProxy(self._labs.kube) as proxy:
            if fault:
                rule = proxy.inject(**fault)
                self._has_struck = lambda: rule.matched > rule.after
            options = {"cluster_name": "ci", "owners": self._fleet.pod_owners, "timeout": 6 if fault else TIMEOUT}
            env = {**self._labs.kube.env(), "KUBECONFIG": str(proxy.kubeconfig)}
            return ModuleRun(Call("owner_info", options, env), self._folder).finish(PATIENCE)

    def _times_of_changes(self):
        log = self._commands / "changes"
        requests = self._fleet.ec2.requests if getattr(self._fleet, "ec2", None) else ()
        return [
            *map(float, log.read_text().split() if log.exists() else ()),
            *(request.time for request in requests if request.action == "TerminateInstances"),
        ]

    def _cancel(self, run):
        """At one of its commands, or a moment after."""
        calls = self._random.randrange(1, 7)
        while run.is_running() and sum(each.stat().st_size for each in self._commands.glob("*.calls")) < calls:
            time.sleep(0.01)
        time.sleep(self._random.uniform(0, 0.2))
        was_running, cancelled_at = run.is_running(), time.time()
        run.cancel(self._random.choice(SIGNALS))
        self._has_struck = lambda: was_running
        return cancelled_at

    def _ahead_of(self, command, condition, script):
        self._scripts[command] = (
            f"{self._scripts.get(command, '')}\nif {condition}; then {NOTE_THE_FAULT}; {script}; fi"
        )
        self._has_struck = lambda: (self._commands / "struck").exists()

    @contextlib.contextmanager
    def _in_ec2(self, action=None, **effect):
        rule = self._fleet.ec2.inject(action, **effect)
        self._has_struck = lambda: rule.matched > rule.after
        yield
        rule.times = 0

    def controller_down(self):
        self._timeout = SHORT_TIMEOUT
        return self._fleet.controller_down()

    def controller_hung(self):
        self._timeout = SHORT_TIMEOUT
        return self._fleet.slurm.controller_hung()

    def controller_stops_answering(self):
        """In mid-run, for a few commands or for good."""
        self._timeout, first = SHORT_TIMEOUT * 2, self._random.randrange(2, 8)
        last, effect = first + self._random.choice((0, 2, 1000)), self._random.choice(("exit 1", "exec sleep 60"))
        calls = '$(cat "${0%/*}"/*.calls | wc -l)'
        for command in ("scontrol", "sinfo", "squeue", "scancel"):
            self._ahead_of(command, f"[ {calls} -ge {first} -a {calls} -le {last} ]", effect)

    def partial_update(self):
        node = f"cloud-{STALE[0]}"
        only_one = f'"$BIN/scontrol" update NodeName={node} NodeAddr={node} NodeHostName={node}'
        self._ahead_of(
            "scontrol", 'expr "$*" : "update.*\\[" >/dev/null', f"{only_one}; exit {self._random.randrange(2)}"
        )

    def cut_json(self):
        for command in ("squeue", "sinfo", "scontrol"):
            condition = f'[ $N -eq {self._random.randrange(1, 5)} ] && expr "$*" : ".*--json" >/dev/null'
            self._ahead_of(command, condition, f'"$BIN/{command}" "$@" | head -c 2000; exit')

    def refuse_in_ec2(self, **effect):
        self._timeout = SHORT_TIMEOUT * 2
        return self._in_ec2(after=self._random.randrange(4), times=self._random.choice((1, 3, None)), **effect)

    def hide_instances(self):
        """An idle node's from one look, which asks twice. A busy node's from all."""
        instances = self._fleet.instances
        if self._random.random() < 0.3:
            return self._in_ec2("DescribeInstances", omit=(instances[BUSY],))
        moment = {"after": self._random.choice((0, 0, 1, 2)), "times": self._random.choice((1, 2))}
        return self._in_ec2("DescribeInstances", omit=(instances[IDLE], instances[BUSY]), **moment)

    def race_for_nodes(self):
        fleet, listings = self._fleet, itertools.count(1)
        races = (fleet.keep_the_orphan, fleet.claim_the_orphan, fleet.resume_a_stale_node, fleet.drain_a_resumable_node)
        interfere = self._random.choice(races)

        def at_the_second_look(request):
            if request.params.get("Filter.1.Name", "").startswith("tag:") and next(listings) == 2:
                interfere()

        return self._in_ec2("DescribeInstances", before=at_the_second_look)

    def race_for_jobs(self):
        interfere = self._random.choice((self._fleet.keep_the_victim, self._fleet.restart_the_owner))
        self._ahead_of("squeue", "[ $N -eq 2 ]", interfere())

    def break_the_cluster(self):
        effect = self._random.choice([{"status": code} for code in (401, 403, 404, 500)] + [{"fault": "cut"}])
        self._cluster_fault = {"after": self._random.randrange(5), "times": self._random.choice((1, None)), **effect}

    @contextlib.contextmanager
    def break_jenkins(self):
        self._timeout, jenkins = SHORT_TIMEOUT * 3, self._fleet.jenkins
        pattern = self._random.choice(("", "/job/", "/computer", "POST"))
        # A 403 or 404 for the jobs alone is how Jenkins hides them from a user, and rightly makes only suspects.
        jenkins.faults = {pattern: self._random.choice((429, 500, 503) if pattern == "/job/" else (403, 404, 500))}
        yield
        jenkins.faults = {}

    def two_sweeps(self):
        self._twins = 2

    def signal(self):
        self._cancels = True
        # Slow commands, so that a run that went on would still be changing things a second later.
        for command in ("scontrol", "sinfo", "squeue", "scancel"):
            self._scripts[command] = f"{self._scripts.get(command, '')}\nsleep 0.2"


# How each is staged, and the fleets that it can hit.
FAULTS = {
    "controller-down": (SlurmTrial.controller_down, ANY_FLEET),
    "controller-hung": (SlurmTrial.controller_hung, ANY_FLEET),
    "controller-stops-answering": (SlurmTrial.controller_stops_answering, ANY_FLEET),
    "partial-update": (SlurmTrial.partial_update, (NodeFleet, NamedNodeFleet)),
    "cut-json": (SlurmTrial.cut_json, ANY_FLEET),
    "ec2-throttled": (lambda trial: trial.refuse_in_ec2(status=503, code="RequestLimitExceeded"), (NodeFleet,)),
    "ec2-500": (lambda trial: trial.refuse_in_ec2(status=500), (NodeFleet,)),
    "instance-missing": (SlurmTrial.hide_instances, (NodeFleet,)),
    "race-for-nodes": (SlurmTrial.race_for_nodes, (NodeFleet,)),
    "race-for-jobs": (SlurmTrial.race_for_jobs, (JobFleet,)),
    "owners-cluster-fails": (SlurmTrial.break_the_cluster, (JobFleet,)),
    "jenkins-fails": (SlurmTrial.break_jenkins, (JobFleet,)),
    "two-sweeps": (SlurmTrial.two_sweeps, ANY_FLEET),
    "signal": (SlurmTrial.signal, ANY_FLEET),
}
