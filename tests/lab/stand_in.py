"""A stand-in for kubelets: threads that report what kubelets would, and run nothing."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime

import urllib3

from lab import statuses
from lab.api import Api, ApiError
from lab.objects import Object

LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"


def heartbeat_seconds(nodes: int) -> int:
    """Large fleets beat more slowly, so that their leases do not keep the API server busy."""
    return max(2, nodes // 25)


def register_nodes(api: Api, nodes: Sequence[str], gpus: int) -> None:
    api.create_many(
        {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"}},
            "status": statuses.ready_node(gpus),
        }
        for name in nodes
    )


class StandIn:
    def __init__(self, api: Api, nodes: Sequence[str], gpus: int) -> None:
        self._api, self._nodes, self._gpus = api, nodes, gpus
        self._served = set(nodes)
        self._gpus_held: dict[str, dict[str, int]] = {node: {} for node in nodes}  # By node, then by pod UID.
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        for work in (self._renew_leases, self._follow_nodes, self._follow_pods):
            threading.Thread(target=self._repeat, args=(work,), daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    @contextlib.contextmanager
    def frozen(self, node: str) -> Iterator[None]:
        with self._lock:
            self._served.discard(node)
        try:
            yield
        finally:
            self._served.add(node)
            if current := self._api.get({"apiVersion": "v1", "kind": "Node", "metadata": {"name": node}}):
                self._sync_node(current)
            for pod in self._api.request("GET", f"/api/v1/pods?fieldSelector=spec.nodeName%3D{node}")["items"]:
                self._sync_pod(pod)

    def _repeat(self, work: Callable[[], None]) -> None:
        while not self._stopping.is_set():
            # A new watch replays every object, which makes up for whatever failed.
            with contextlib.suppress(ApiError, urllib3.exceptions.HTTPError):
                work()
            self._stopping.wait(0.2)

    def _renew_leases(self) -> None:
        for node in self._nodes:
            if node in self._served:
                renewed = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
                spec = {"holderIdentity": node, "leaseDurationSeconds": 40, "renewTime": renewed}
                try:
                    self._api.request("PATCH", f"{LEASES}/{node}", {"spec": spec})
                except ApiError as error:
                    if error.status != 404:
                        raise
                    self._api.request("POST", LEASES, {"metadata": {"name": node}, "spec": spec})
        self._stopping.wait(heartbeat_seconds(len(self._nodes)))

    def _follow_nodes(self) -> None:
        for event, node in self._api.watch("v1", "Node"):
            if event != "DELETED":
                self._sync_node(node)

    def _follow_pods(self) -> None:
        for event, pod in self._api.watch("v1", "Pod"):
            if event == "DELETED":
                with self._lock:
                    self._gpus_held.get(pod["spec"].get("nodeName"), {}).pop(pod["metadata"]["uid"], None)
            else:
                self._sync_pod(pod)

    def _sync_node(self, node: Object) -> None:
        if node["metadata"]["name"] in self._served and not statuses.is_ready(node):
            self._api.set_status(node, {"conditions": statuses.ready_node(self._gpus)["conditions"]})

    def _sync_pod(self, pod: Object) -> None:
        with self._lock:
            if pod["spec"].get("nodeName") not in self._served:
                return
            try:
                self._advance(pod)
            except ApiError as error:
                if error.status not in (404, 409):  # The pod has changed, and the watch brings that change next.
                    raise

    def _advance(self, pod: Object) -> None:
        """Take one step. The change that it makes comes back through the watch and prompts the next."""
        metadata, containers = pod["metadata"], pod["status"].get("containerStatuses")
        path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
        held = self._gpus_held[pod["spec"]["nodeName"]]
        if statuses.has_ended(pod):
            held.pop(metadata["uid"], None)
            if metadata.get("deletionGracePeriodSeconds"):
                self._api.request("DELETE", path, {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}})
            return
        if "deletionTimestamp" in metadata:
            status = statuses.stopped(pod)
        elif not containers:
            status = self._admit(pod, held)
        elif all(each["ready"] for each in containers) and not statuses.is_ready(pod):
            status = statuses.recovered(pod)
        else:
            return
        patch = {"metadata": {"resourceVersion": metadata["resourceVersion"]}, "status": status}
        self._api.request("PATCH", f"{path}/status", patch)

    def _admit(self, pod: Object, held: dict[str, int]) -> Object:
        held.pop(pod["metadata"]["uid"], None)
        wanted, used = statuses.gpus_of(pod), sum(held.values())
        if used + wanted > self._gpus:
            return statuses.rejected(wanted, used, self._gpus)
        if wanted:
            held[pod["metadata"]["uid"]] = wanted
        return statuses.started(pod)
