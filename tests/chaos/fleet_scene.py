"""A namespace in which one controller is played, and which leaves nothing behind."""

import contextlib
import copy
import threading
import time

from lab.api import ApiError
from lab.wait import until
from support.scene import Scene

_POLL = 0.25


def is_off(workload):
    spec = workload["spec"]
    return bool(spec.get("suspend")) or spec.get("replicas") == 0 or spec.get("active") is False


class FleetScene(Scene):
    def __init__(self, lab, prefix):
        super().__init__(lab, prefix=prefix)
        self._collections, self._switches, self._errors = {}, [], []
        self._ending = threading.Event()
        self._controller = threading.Thread(target=self._stop_pods, daemon=True)
        # The copy shares the connections.
        self.api = copy.copy(lab.api)
        self.api.request = self._noting_collections

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._ending.set()
        if self._controller.ident:
            self._controller.join()
        self._clear()
        if self._errors:
            raise self._errors[0]

    def stop_when_off(self, switch, pod):
        """As the controller of a workload does, once that is suspended or has no replicas."""
        self._switches.append((switch, pod))
        if not self._controller.ident:
            self._controller.start()

    def await_the_controller(self):
        """A sweep that is ahead of it rightly finds a stop under way. A last write may still be in flight."""
        if self._switches:
            time.sleep(2 * _POLL)
            until(lambda: not self._switched_off(), "the controller")

    def _switched_off(self):
        return [(switch, pod) for switch, pod in list(self._switches) if is_off(self.api.get(switch) or switch)]

    def _noting_collections(self, method, path, body=None):
        if method == "POST" and f"/namespaces/{self.namespace}/" in path:
            self._collections[path] = None
        return self.lab.api.request(method, path, body)

    def _stop_pods(self):
        try:
            while not self._ending.wait(_POLL):
                for switch, pod in self._switched_off():
                    with _unless_gone():
                        self.api.delete(pod)
                    self._switches.remove((switch, pod))
        except Exception as error:
            self._errors.append(error)

    def _clear(self):
        """No namespace controller runs, and what is left would slow every later read of the whole cluster."""
        request = self.lab.api.request
        # Pods go first, or the garbage collector would delete them one by one.
        for path in sorted(self._collections, key=lambda path: not path.endswith("/pods")):
            deleted = request("DELETE", f"{path}?gracePeriodSeconds=0&propagationPolicy=Background")
            for held in (each["metadata"] for each in deleted.get("items") or () if each["metadata"].get("finalizers")):
                with _unless_gone():
                    request("PATCH", f"{path}/{held['name']}", {"metadata": {"finalizers": None}})
        namespace = request("DELETE", path := f"/api/v1/namespaces/{self.namespace}")
        request("PUT", f"{path}/finalize", {**namespace, "spec": {"finalizers": []}})


@contextlib.contextmanager
def _unless_gone():
    try:
        yield
    except ApiError as error:
        if error.status != 404:
            raise
