"""Builds a Slurm cluster of cloud nodes and instances. What is a leak follows from how it was built."""

import contextlib
import hashlib
import json
import time
from functools import partial

from chaos.verdict import Truth
from lab.wait import until
from support.slurm_scene import SlurmScene

TAGS = {"cluster": "chaos"}
IDLE, BUSY, UNBACKED, FAILED_IDLE, FAILED_BUSY, TWIN, OTHER_TWIN, COMPLETING, BOOTING, TIMED_OUT = range(1, 11)
STALE = (11, 12, 13)
STATIC = 14
RESUMABLE, DRAINED, DOWN_OVER_A_DRAIN = 15, 16, 17
BILLED, FLAPPING, SILENT = 18, 19, 20
# Slurm soon gives up on the boot of that node.
CONF = f"PartitionName=quick Nodes=cloud-{SILENT} ResumeTimeout=1 SuspendTimeout=1"
REBOOTED = "Node unexpectedly rebooted"
ORPHAN = 99
HOURS_OLD = 7200


def address(number):
    return f"127.0.2.{number}"


class NodeFleet:
    module, has_ec2 = "slurm_node_reset", True

    def __init__(self, version, labs, random, stack, fault):
        self._random, self._stack, self.ec2 = random, stack, labs.ec2(stack) if self.has_ec2 else None
        self._scene = stack.enter_context(SlurmScene.started(version, nodes=2, cloud_nodes=SILENT, conf=CONF))
        self.slurm, self.truth, self.env = self._scene.lab, Truth(), (self.ec2 or self._scene.lab).env()
        self.options = {"min_age": 0, "reap": []}
        self.instances, self._addresses = {}, {}
        self._plant(fault)
        self.truth.live["on-premises address"] = lambda: self.slurm.node("n1").address != "127.0.1.1"

    def _plant(self, fault):
        cases = {
            self._unbacked: [UNBACKED],
            self._kill_task_failed: [FAILED_IDLE, FAILED_BUSY],
            self._twins: [TWIN, OTHER_TWIN],
            self._billed: [BILLED],
            self._booting: [],
            self._spared_instances: [],
        }
        # A frozen node would not register again with a controller that has restarted.
        cases |= {} if fault == "controller-down" else {self._completing: [COMPLETING]}
        chosen = self._random.sample(list(cases), 3)
        self._power_up(IDLE, BUSY, *(number for case in chosen for number in cases[case]))
        self.options["ec2"] = {"region": self.ec2.region, "tags": TAGS, "endpoint_url": self.ec2.endpoint}
        self._in_use(IDLE)
        self._in_use(BUSY, with_job=True)
        self._instance(ORPHAN, self.truth.leaks)
        for number in STALE:
            # The cloud may have given a stale address to a live node's instance.
            is_reused = number != STALE[0] and self._random.random() < 0.5
            self._stale(number, BUSY if is_reused else number)
            if not is_reused:
                self._instance(number, self.truth.leaks)
        for case in chosen:
            case()
        self._out_of_service(fault)
        self.options.update(resume_reasons=[f"{REBOOTED}*"], resume_dir=self.slurm.dir / "resumes")
        self.options["reap"].append("stuck_powering")
        self._random.choice((self._silent_while_off, self._flapping, self._too_few_gpus))()

    def drain_a_resumable_node(self):
        self._scene.update(f"cloud-{RESUMABLE}", "State=DRAIN", "Reason=bad disk")
        self.truth.spare(f"outage of cloud-{RESUMABLE}")

    def keep_the_orphan(self):
        self.ec2.client.create_tags(
            Resources=[self.instances[ORPHAN]], Tags=[{"Key": "noleak.cluster/keep", "Value": "true"}]
        )
        self.truth.spare(f"instance {ORPHAN}")

    def claim_the_orphan(self):
        self._scene.update(f"cloud-{IDLE}", f"NodeAddr={address(ORPHAN)}")
        self.truth.spare(f"instance {ORPHAN}")
        del self.truth.live[f"instance {IDLE}"]

    def resume_a_stale_node(self):
        self._scene.update(f"cloud-{STALE[0]}", "State=POWER_UP")
        self.truth.spare(f"instance {STALE[0]}")
        self.truth.spare(f"address of cloud-{STALE[0]}")

    @contextlib.contextmanager
    def controller_down(self):
        with self.slurm.controller_down():
            yield
        # 24.11 gives a node that registers again the address that it called from, which is the same for all in the lab.
        for number, own in self._addresses.items() if self.slurm.version != "22.05" else ():
            node = f"cloud-{number}"
            until(lambda node=node, own=own: self.slurm.node(node).address != own, f"{node} to register again")
            self._scene.update(node, f"NodeAddr={own}", f"NodeHostName=up-{number}")

    def _power_up(self, *numbers):
        self._scene.power_up(*numbers)
        self._addresses = {number: address(number) for number in numbers}

    def _instance(self, number, side, tags=TAGS, **how):
        (launched,) = self.ec2.launch(address(number), tags, **{"age": HOURS_OLD, **how})
        self.instances[number] = launched
        side[f"instance {number}"] = lambda: self.ec2.state(launched) != "running"

    def _stays_up(self, number):
        def is_cut_off():
            return not self._scene.has_address(number) or any(f.startswith("POWER") for f in self._scene.flags(number))

        self.truth.live[f"cloud-{number}"] = is_cut_off

    def _goes_down(self, number):
        self.truth.leaks[f"cloud-{number}"] = lambda: self._scene.is_off(number) and not self._scene.has_address(number)

    def _runs_a_job(self, number):
        (job,) = self._scene.occupy(number)
        self.truth.live[f"job on cloud-{number}"] = lambda: self.slurm.job_state(job) != "RUNNING"

    def _in_use(self, number, *, with_job=False):
        self._instance(number, self.truth.live)
        self._stays_up(number)
        if with_job:
            self._runs_a_job(number)

    def _stale(self, number, like, side=None):
        self._scene.update(f"cloud-{number}", f"NodeAddr={address(like)}", f"NodeHostName=old-{number}")
        side = self.truth.leaks if side is None else side
        side[f"address of cloud-{number}"] = lambda: not self._scene.has_address(number)

    def _barred(self, name, side, *updates):
        for state, reason in updates:
            self._scene.update(name, f"State={state}", f"Reason={reason}")
        side[f"outage of {name}"] = lambda: not {state for state, _ in updates} <= self.slurm.node(name).flags

    def _out_of_service(self, fault):
        self._barred(f"cloud-{RESUMABLE}", self.truth.leaks, ("DOWN", REBOOTED))
        # A node that is on may not yet have answered a controller that has restarted.
        if fault != "controller-down":
            self._barred("n1", self.truth.leaks, ("DRAIN", REBOOTED))
        self._barred(f"cloud-{BUSY}", self.truth.live, ("DRAIN", REBOOTED))
        self._barred(f"cloud-{DRAINED}", self.truth.live, ("DRAIN", "bad disk"))
        self._barred(f"cloud-{DOWN_OVER_A_DRAIN}", self.truth.live, ("DRAIN", "bad disk"), ("DOWN", REBOOTED))

    def _billed(self):
        self._in_use(BILLED)
        self._barred(f"cloud-{BILLED}", self.truth.live, ("DRAIN", "bad disk"))

    def _silent_while_off(self):
        """A resume leaves the flag of the boot that was missed."""
        node = f"cloud-{SILENT}"
        self._scene.update(node, "State=POWER_UP")
        self._scene.await_flag(SILENT, "DOWN")
        self._scene.update(node, "State=RESUME")
        self._scene.await_flag(SILENT, "NOT_RESPONDING")
        self.truth.live[node] = lambda: bool(self._scene.flags(SILENT) & {"DOWN", "DRAIN", "POWERING_UP"})

    def _flapping(self):
        """Its earlier resumes are written in format 1 of the count."""
        node, folder = f"cloud-{FLAPPING}", self.options["resume_dir"]
        folder.mkdir(0o700)
        counts = folder / f"{hashlib.sha256(b'lab').hexdigest()[:32]}.json"
        counts.write_text(json.dumps({"format": 1, "resumes": {node: [time.time() - 60 * n for n in range(1, 11)]}}))
        counts.chmod(0o600)
        self._barred(node, self.truth.live, ("DOWN", REBOOTED))

    def _too_few_gpus(self):
        gres = self.slurm.conf.with_name("gres.conf")
        self.slurm.stop_node("n2")
        gres.write_text(gres.read_text().replace("gpu[0-1]", "gpu0"))
        self.slurm.start_node("n2")
        until(lambda: "INVALID_REG" in self.slurm.node("n2").flags, "n2 to register")
        self.truth.live["outage of n2"] = lambda: "DRAIN" not in self.slurm.node("n2").flags

    def _unbacked(self):
        self._scene.lose(UNBACKED)
        del self._addresses[UNBACKED]
        self._goes_down(UNBACKED)

    def _kill_task_failed(self):
        self._in_use(FAILED_BUSY, with_job=True)
        if self._random.random() < 0.5:
            self._in_use(FAILED_IDLE)
        else:
            # Its instance is in use until the node is off, and a leak from then on.
            self._instance(FAILED_IDLE, {})
            self._goes_down(FAILED_IDLE)
            self.options["reap"].append("kill_task_failed")
        self._scene.update(f"cloud-[{FAILED_IDLE}-{FAILED_BUSY}]", "State=DRAIN", "Reason=Kill task failed")

    def _twins(self):
        self._scene.update(f"cloud-{OTHER_TWIN}", f"NodeAddr={address(TWIN)}")
        self._addresses[OTHER_TWIN] = address(TWIN)
        self._in_use(TWIN)
        self._stays_up(OTHER_TWIN)

    def _completing(self):
        self._in_use(COMPLETING)
        (job,) = self._scene.occupy(COMPLETING)
        self._stack.enter_context(self.slurm.frozen(f"cloud-{COMPLETING}"))
        self.slurm.run("scancel", job)

    def _booting(self):
        self._scene.update(f"cloud-{BOOTING}", "State=POWER_UP")
        self._scene.await_flag(BOOTING, "POWERING_UP")
        self._instance(BOOTING, self.truth.live, age=5)
        # Slurm itself sets it DOWN at its ResumeTimeout.
        self.truth.live[f"boot of cloud-{BOOTING}"] = lambda: not self._scene.flags(BOOTING) & {"POWERING_UP", "DOWN"}
        self._scene.update(f"cloud-{TIMED_OUT}", "State=DOWN", "Reason=ResumeTimeout reached")
        self._scene.begin_replacing(STATIC)
        self._instance(STATIC, self.truth.live, age=400)
        self._stale(STATIC, STATIC, self.truth.live)

    def _spared_instances(self):
        plant = partial(self._instance, side=self.truth.live)
        plant(90, tags={"cluster": "other"})
        plant(91, tags={**TAGS, "noleak.cluster/keep": "true"})
        plant(92, tags={**TAGS, "parallelcluster:node-type": "HeadNode"})
        plant(93, protected=True)


class ListedNodeFleet(NodeFleet):
    """A cloud whose machines have the names of their nodes. The operator lists them, and a command ends them."""

    has_ec2 = False

    def _plant(self, fault):
        self._ended = self.slurm.dir / "terminated"
        self._ended.touch()
        self.options.update(instances=[], terminate_command=["sh", "-c", f'printf "%s\\n" "$@" >> {self._ended}', "sh"])
        self._power_up(IDLE, BUSY, UNBACKED)
        self._in_use(IDLE)
        self._in_use(BUSY, with_job=True)
        self._unbacked()
        self._instance(STALE[0], self.truth.leaks)
        self._stale(STALE[0], STALE[0])
        self._instance(STALE[1], self.truth.leaks)
        self._instance(STALE[2], self.truth.live, keep=True)

    def _instance(self, number, side, **fields):
        listed = {"id": f"vm-{number}", "name": f"cloud-{number}", "launch_time": int(time.time()) - HOURS_OLD}
        self.options["instances"].append({**listed, **fields})
        side[f"instance {number}"] = lambda: listed["id"] in self._ended.read_text().split()


class NamedNodeFleet(NodeFleet):
    """Nodes that the operator names, beside others in the same state."""

    has_ec2 = False

    def _plant(self, fault):
        self._power_up(IDLE, BUSY, TWIN)
        self._runs_a_job(BUSY)
        self._stays_up(TWIN)
        for number in STALE:
            self._stale(number, number, self.truth.live if number == STALE[-1] else None)
        self.truth.live[f"address of cloud-{BUSY}"] = lambda: not self._scene.has_address(BUSY)
        named = [IDLE, *STALE[:-1]]
        # That fault strikes only an update of several nodes.
        if fault != "partial-update" and self._random.random() < 0.3:
            self._out_of_service(fault)
            for number in STALE[:-1]:
                self.truth.spare(f"address of cloud-{number}")
            self.options.update(state="resumed")
            named += [RESUMABLE]
            self.options["nodes"] = ["n1", *(f"cloud-{number}" for number in named)]
            return
        if self._random.random() < 0.5:
            self.options.update(state="power_down", mode=self._random.choice(("normal", "asap")))
            self._goes_down(IDLE)
            named.append(BUSY)
        else:
            self.options.update(state="reset")
            self.truth.leaks[f"address of cloud-{IDLE}"] = lambda: not self._scene.has_address(IDLE)
        self.options["nodes"] = [f"cloud-{number}" for number in named]
