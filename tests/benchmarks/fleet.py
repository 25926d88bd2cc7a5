"""Fills a lab without controllers with a busy cluster's workloads, of which 5% have leaked."""

import itertools
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from benchmarks import copying
from benchmarks.training_pod import training_pod
from lab import objects, statuses
from lab.api import THREADS
from lab.kube import KubeLab
from lab.objects import Object
from support.scene import EXPIRES, Scene, in_seconds

PODS_PER_WORKLOAD = 5
PODS_PER_NAMESPACE = 100
PODS_PER_NODE = 50
AN_HOUR_AGO = -3600


class Leak(NamedTuple):
    namespace: str
    name: str
    rule: str


class Workload:
    """A few pods and their owners. Each public method plants one kind, and returns the leaks in it."""

    def __init__(self, scene: Scene, name: str, size: int, node: str) -> None:
        self._scene, self._name, self._size, self._node = scene, name, size, node

    def running_job(self) -> list[Leak]:
        self._pods(owners=[self._job()])
        return []

    def completed_job(self) -> list[Leak]:
        job = self._job()
        self._pods(owners=[job], exit_code=0)
        self._scene.finish(job)
        return []

    def deployment(self) -> list[Leak]:
        deployment = self._scene.workload("Deployment", self._name, gpus=1)
        replica_set = self._scene.workload("ReplicaSet", f"{self._name}-7d9f8", owners=[deployment], gpus=1)
        self._pods(owners=[replica_set], restart="Always")
        return []

    def bare_pods(self) -> list[Leak]:
        self._pods()
        return []

    def failed_job_with_live_pods(self) -> list[Leak]:
        job = self._job()
        names = self._pods(owners=[job])
        self._scene.finish(job, "Failed")
        return self._leaks(names, "owner_finished")

    def pods_of_a_gone_owner(self) -> list[Leak]:
        return self._leaks(self._pods(annotations=self._scene.gone_owner(f"{self._name}-driver")), "owner_gone")

    def expired_pods(self) -> list[Leak]:
        return self._leaks(self._pods(annotations={EXPIRES: in_seconds(AN_HOUR_AGO)}), "expired")

    def _job(self) -> Object:
        job = objects.job(self._scene.namespace, self._name)
        job["spec"]["template"]["spec"] = training_pod(self._scene.namespace, self._name, self._name)["spec"]
        job["spec"]["parallelism"] = self._size
        return self._scene.api.create(job)

    def _pods(self, **options: object) -> list[str]:
        names = [f"{self._name}-{index}" for index in range(self._size)]
        for name in names:
            # No kubelet runs, so only a grace period of 0 lets a deletion finish.
            pod = training_pod(self._scene.namespace, name, self._name, node=self._node, grace=0, **options)
            created = self._scene.api.create(pod)
            self._scene.api.set_status(created, statuses.started(created))
        return names

    def _leaks(self, names: list[str], rule: str) -> list[Leak]:
        return [Leak(self._scene.namespace, name, rule) for name in names]


# With one leaked workload, these make a round of twenty.
HEALTHY = [Workload.running_job] * 8 + [Workload.deployment] * 7 + [Workload.completed_job, Workload.bare_pods] * 2
LEAKED = [Workload.failed_job_with_live_pods, Workload.pods_of_a_gone_owner, Workload.expired_pods]


def nodes_for(pods: int) -> int:
    return -(-pods // PODS_PER_NODE)


def plant(lab: KubeLab, pods: int) -> set[Leak]:
    scenes = [Scene(lab, prefix="team") for _ in range(0, pods, PODS_PER_NAMESPACE)]
    kinds = (kind for leaked in itertools.cycle(LEAKED) for kind in (leaked, *HEALTHY))

    def plant_one(first: int, kind) -> list[Leak]:
        scene, node = scenes[first // PODS_PER_NAMESPACE], lab.nodes[first // PODS_PER_NODE]
        return kind(Workload(scene, f"run-{first}", min(PODS_PER_WORKLOAD, pods - first), node))

    with ThreadPoolExecutor(THREADS) as pool:
        return {leak for leaks in pool.map(plant_one, range(0, pods, PODS_PER_WORKLOAD), kinds) for leak in leaks}


def in_whole_namespaces(pods: int) -> int:
    return pods - pods % PODS_PER_NAMESPACE


def large_lab(nodes: int) -> KubeLab:
    """A lab for `multiply`, which needs the names of all nodes to be equally long."""
    lab = KubeLab(nodes=nodes, kubelets="none", controllers=False)
    lab.nodes = [f"gpu-{number:06}" for number in range(1, nodes + 1)]
    return lab


def multiply(lab: KubeLab, pods: int) -> set[Leak]:
    """The same as `plant`, for whole namespaces. Only one of each sort is made through the API; the rest are copies."""
    count, sorts = pods // PODS_PER_NAMESPACE, len(LEAKED)
    own_nodes = lab.nodes[: sorts * PODS_PER_NAMESPACE // PODS_PER_NODE]
    leaks = plant(lab, min(count, sorts) * PODS_PER_NAMESPACE)
    names = sorted({leak.namespace for leak in leaks})
    originals = {name: copying.Original(lab, name, [name, *own_nodes]) for name in names}
    copies = [(number, names[number % sorts], f"team-{number:08x}") for number in range(sorts, count)]

    def lines() -> Iterator[str]:
        nodes = itertools.cycle(lab.nodes)
        for number, name, new_name in copies:
            yield from originals[name].copy(number, {name: new_name, **{node: next(nodes) for node in own_nodes}})

    copying.store(lab, lines())
    return leaks | {leak._replace(namespace=new) for _, name, new in copies for leak in leaks if leak.namespace == name}
