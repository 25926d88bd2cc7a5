"""Both Slurm modules on a generated fleet under one fault, and clean runs after them."""

import contextlib
import signal
import time
from functools import partial

from chaos.launcher import Call, ModuleRun
from chaos.verdict import Truth
from lab.ec2 import Ec2Lab
from lab.slurm import SlurmLab
from support.dispatching import DEAD, LIVE, HeadNode

TAGS = {"cluster": "chaos"}
UP, OFF = ("cloud-1", "cloud-2"), ("cloud-3", "cloud-4", "cloud-5")
LATER = "--begin=now+1day"
TIMEOUT, SHORT_TIMEOUT, PATIENCE = 40, 3, 120
LOG_A_CHANGE = 'date +%s.%N >> "${0%/*}/changes"'
FAULTS = (
    "controller-down",
    "controller-hung",
    "partial-update",
    "cut-json",
    "ec2-throttled",
    "ec2-500",
    "instance-missing",
    "two-sweeps",
    "signal",
)


class SlurmBench:
    """A Slurm and an EC2 that one trial at a time may use."""

    def __init__(self, version, stack):
        self.slurm = stack.enter_context(SlurmLab(version, nodes=1, cloud_nodes=5, conf="MinJobAge=2"))
        self.ec2 = stack.enter_context(Ec2Lab())
        for number, node in enumerate(UP, 1):
            self.slurm.power_up(node, f"127.0.2.{number}")


class SlurmTrial:
    def __init__(self, bench, random, folder):
        self._slurm, self._ec2, self._random, self._folder = bench.slurm, bench.ec2, random, folder
        self._truth = Truth()

    def run(self, trial, broken=None):
        self._head = HeadNode(self._slurm, f"trial-{trial.seed}")
        self._plant_nodes()
        self._plant_jobs()
        scripts = {"scancel": LOG_A_CHANGE, "scontrol": f'[ "$1" != update ] || {LOG_A_CHANGE}'}
        timeout = SHORT_TIMEOUT if trial.fault.startswith(("controller", "ec2")) else TIMEOUT
        with self._fault(trial.fault, scripts):
            commands = self._head.bin_with(**scripts)
            calls = self._calls(slurm_bin_dir=commands, timeout=timeout)
            runs = [ModuleRun(call, self._folder) for call in calls * (2 if trial.fault == "two-sweeps" else 1)]
            cancelled_at = self._cancel(runs) if trial.fault == "signal" else None
            results = [run.finish(PATIENCE) for run in runs]
        log = commands / "changes"
        changes = [*map(float, log.read_text().split() if log.exists() else ())]
        changes += [request.time for request in self._ec2.requests if request.action == "TerminateInstances"]
        self._ec2.clear()
        trial.judge_run(self._truth, results)
        trial.rules |= {finding["rule"] for result in results for finding in result.get("findings", ())}
        for run in runs:
            trial.judge_timing(run, timeout, cancelled_at, changes)
        clean = [ModuleRun(call, self._folder) for call in self._calls()]
        trial.judge_clean_run(self._truth, [run.finish(PATIENCE) for run in clean])
        self._head.clear_queue()
        self._ec2.reset()

    def _calls(self, **options):
        shared = {"min_age": 0, "slurm_bin_dir": self._slurm.bin, "timeout": 60, **options}
        jobs = {
            "target": "slurm",
            "live_runs": {"ci": ["live"]},
            "ledger_dir": self._head.ledger,
            "workspace_roots": [self._head.root],
        }
        ec2 = {"region": self._ec2.region, "tags": TAGS, "endpoint_url": self._ec2.endpoint}
        return [
            Call("slurm_node_reset", {**shared, "ec2": ec2}, self._ec2.env()),
            Call("orphan_sweep", {**shared, **jobs}, self._ec2.env()),
        ]

    def _plant_nodes(self):
        leaks, live = self._truth.leaks, self._truth.live

        def instance(address, tags=TAGS):
            (launched,) = self._ec2.launch(address, tags, age=7200)
            return launched, lambda: self._ec2.state(launched) != "running"

        self._in_use = []
        for number, node in enumerate(UP, 1):
            launched, live[f"instance of {node}"] = instance(f"127.0.2.{number}")
            live[node] = partial(self._is_cut_off, node, f"127.0.2.{number}")
            self._in_use.append(launched)
        live["instance of another cluster"] = instance("127.0.2.98", {"cluster": "other"})[1]
        leaks["orphan instance"] = instance("127.0.2.99")[1]
        for node in OFF:
            # The cloud may have given a stale address to a live node's instance.
            address = self._random.choice(("127.0.2.1", f"127.0.2.{node[-1]}"))
            self._slurm.run("scontrol", "update", f"NodeName={node}", f"NodeAddr={address}", f"NodeHostName=old-{node}")
            leaks[f"address of {node}"] = lambda node=node: (
                {self._slurm.node(node).address, self._slurm.node(node).hostname} == {node}
            )
            if address != "127.0.2.1":
                leaks[f"instance of {node}"] = instance(address)[1]

    def _is_cut_off(self, name, address):
        node = self._slurm.node(name)
        return node.address != address or any(flag.startswith("POWER") for flag in node.flags)

    def _plant_jobs(self):
        head = self._head
        cases = {
            "dead": (self._truth.leaks, DEAD, ""),
            "alive": (self._truth.live, LIVE, ""),
            "kept": (self._truth.live, DEAD, "noleak-keep"),
            "shared": (self._truth.live, DEAD, f"noleak-owner={LIVE}"),
        }
        for name, (side, owner, words) in cases.items():
            shape = self._random.choice(((), (LATER,), (LATER, "--array=1-3")))
            job, workspace = (
                head.submit(owner, *shape, words=f"{words} noleak-attempt={name}", running=not shape),
                head.workspace(name),
            )
            head.record(name, owner, workspace)
            side[f"job {name}"] = lambda job=job: not {"PENDING", "RUNNING"} & {*head.states(job)}
            side[f"workspace {name}"] = lambda workspace=workspace: not (workspace / "read-only/checkpoint").exists()

    def _fault(self, name, scripts):
        random, ec2 = self._random, self._ec2
        moment = {"after": random.randrange(4), "times": random.choice((1, 3, None))}
        if name == "controller-down":
            return self._controller_down()
        if name == "controller-hung":
            return self._slurm.controller_hung()
        if name == "partial-update":
            only_the_first = '"$BIN/scontrol" update NodeName=cloud-3 NodeAddr=cloud-3 NodeHostName=cloud-3'
            scripts["scontrol"] += f'\ncase "$*" in update*\\[*) {only_the_first}; exit {random.randrange(2)};; esac'
        elif name == "cut-json":
            for command in ("squeue", "sinfo", "scontrol"):
                cut = f'[ $N -ne {random.randrange(1, 5)} ] || {{ "$BIN/{command}" "$@" | head -c 2000; exit; }}'
                scripts[command] = f'{scripts.get(command, "")}\ncase "$*" in *--json) {cut};; esac'
        elif name == "ec2-throttled":
            ec2.inject(status=503, code="RequestLimitExceeded", **moment)
        elif name == "ec2-500":
            ec2.inject(status=500, **moment)
        elif name == "instance-missing":
            # From at most one of the two looks.
            ec2.inject(
                "DescribeInstances",
                omit=tuple(self._in_use),
                after=random.choice((0, 0, 1)),
                times=random.choice((1, 2)),
            )
        return contextlib.nullcontext()

    @contextlib.contextmanager
    def _controller_down(self):
        with self._slurm.controller_down():
            yield
        # 24.11 gives a node that registers again the address that it called from, which is the same for all in the lab.
        for number, node in enumerate(UP, 1):
            self._slurm.run(
                "scontrol", "update", f"NodeName={node}", f"NodeAddr=127.0.2.{number}", f"NodeHostName=up-{number}"
            )

    def _cancel(self, runs):
        time.sleep(self._random.uniform(0.05, 1.0))
        number = self._random.choice((signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGKILL))
        for run in runs:
            run.cancel(number)
        return time.time()
