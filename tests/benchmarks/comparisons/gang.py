"""The teardown of one large gang against `kubectl delete`, each until the gang's pods are gone."""

import argparse
from concurrent.futures import ThreadPoolExecutor

from benchmarks import fleet
from benchmarks.arguments import at_least
from benchmarks.measure import Contender, compare, module_contender
from benchmarks.report import print_figures
from benchmarks.training_pod import training_pod
from lab import objects, statuses
from lab.api import THREADS
from lab.kube import KubeLab
from support.running import playbook_command, playbook_env
from support.scene import Scene

GANG, ROLE = "scheduling.x-k8s.io/gang-id", "noleak.cluster/role"
GANG_ID = "run"
PODS_PER_JOB = 100
SHAPES = ("jobs", "pods")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pods", type=at_least(1), default=1000, help="(default: %(default)s)")
    parser.add_argument("--members", choices=SHAPES, default="jobs", help="what carries the gang label (default: jobs)")


def run(options: argparse.Namespace) -> None:
    print(f"\nA gang of {options.pods} pods, whose members are {options.members}")
    with KubeLab(
        nodes=fleet.nodes_for(options.pods), kubelets="none", controllers="garbage-collector-controller"
    ) as lab:
        gang = Gang(lab, options.pods, options.members)
        figures = compare([gang.playbook(), gang.module(), gang.kubectl()], options.runs)
    print_figures(figures, {"KUBECTL": figures[-1]})


class Gang:
    """The contenders. Each gets a freshly planted gang, and must leave exactly its leader and a bystander."""

    def __init__(self, lab: KubeLab, pods: int, members: str) -> None:
        self.lab, self.pods, self.members = lab, pods, members
        self.scene = Scene(lab, prefix="gang")
        self.env = playbook_env(lab.env())
        self.named = {"namespace": self.scene.namespace, "gang_id": GANG_ID}
        self.spared = [
            self.scene.pod("run-orch", labels={GANG: GANG_ID, ROLE: "leader"}),
            self.scene.pod("other-train", labels={GANG: "other"}),
        ]

    def playbook(self) -> Contender:
        command = playbook_command("cleanup.yml", variables={"noleak_gangs": [self.named]})
        return Contender("cleanup.yml with noleak_gangs", command, self.env, self._fault, prepare=self._plant)

    def module(self) -> Contender:
        return module_contender("gang_teardown", self.named, self.env, self._fault, self._plant)

    def kubectl(self) -> Contender:
        command = [self.lab.bin / "kubectl", "delete", self.members, "--namespace", self.scene.namespace]
        command += ["--selector", f"{GANG}={GANG_ID},{ROLE}!=leader"]
        if self.members == "jobs":
            # Otherwise kubectl returns while the pods still hold their devices.
            command.append("--cascade=foreground")
        return Contender(f"kubectl delete {self.members}", command, self.env, self._fault, prepare=self._plant)

    def _plant(self) -> None:
        jobs = []
        for first in range(0, self.pods, PODS_PER_JOB) if self.members == "jobs" else ():
            job = self.scene.job(f"run-train-{first}", labels={GANG: GANG_ID})
            jobs.append({**objects.owner_reference(job), "blockOwnerDeletion": True})

        def plant_pod(rank: int) -> None:
            owners = [jobs[rank // PODS_PER_JOB]] if jobs else []
            node = self.lab.nodes[rank // fleet.PODS_PER_NODE]
            # With no kubelet to confirm a deletion, only a grace period of 0 lets one finish.
            pod = training_pod(self.scene.namespace, f"run-rank-{rank}", "run", node=node, owners=owners, grace=0)
            if not owners:
                pod["metadata"]["labels"][GANG] = GANG_ID
            created = self.lab.api.create(pod)
            self.lab.api.set_status(created, statuses.started(created))

        with ThreadPoolExecutor(THREADS) as pool:
            list(pool.map(plant_pod, range(self.pods)))

    def _fault(self, _output: str) -> str | None:
        if not self.scene.untouched(*self.spared):
            return "deleted the leader or a member of another gang"
        left = len(self.scene.pods()) - len(self.spared) + len(self.lab.api.list("batch/v1", "Job"))
        return f"left {left} pods or Jobs of the gang" if left else None
