"""One namespace of a lab, in which a test plants objects and runs modules."""

import time

from lab import objects
from lab.wait import until
from support.running import run_module

KEEP, EXPIRES, OWNER = (f"noleak.cluster/{mark}" for mark in ("keep", "expires", "owner"))
NO_SUCH_UID = "00000000-0000-4000-8000-000000000000"


def in_seconds(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + seconds))


def next_second():
    """Kubernetes keeps whole seconds, so what is made after this is younger than all that was made before."""
    time.sleep(1.01 - time.time() % 1)


def owner_mark(pod, cluster="."):
    metadata = pod["metadata"]
    return {OWNER: f"pod:{cluster}/{metadata['namespace']}/{metadata['name']}/{metadata['uid']}"}


def conditions(*types, at=None):
    return [{"type": name, "status": "True", "lastTransitionTime": at or in_seconds(0)} for name in types]


class Scene:
    """On a lab without controllers nothing moves by itself, so the test plays their part through `finish`."""

    def __init__(self, lab, **namespace_options):
        self.lab, self.api = lab, lab.api
        self.namespace = lab.api.namespace(**namespace_options)
        if lab.controllers is True:
            account = {"apiVersion": "v1", "kind": "ServiceAccount"}
            until(lambda: self.api.get({**account, "metadata": {"namespace": self.namespace, "name": "default"}}))

    def pod(self, name, **options):
        if self.lab.kubelets == "none":
            # With no kubelet to confirm a deletion, only a grace period of 0 lets one finish.
            options = {"node": "gpu-1", "grace": 0, **options}
        return self.api.create(objects.pod(self.namespace, name, **options))

    def job(self, name, **options):
        return self.api.create(objects.job(self.namespace, name, **options))

    def workload(self, kind, name, labels=None, annotations=None, owners=(), pod_annotations=None, **pod_options):
        """A Deployment, ReplicaSet, StatefulSet or DaemonSet."""
        metadata = objects.pod(self.namespace, name, labels=labels, annotations=annotations, owners=owners)["metadata"]
        template = {
            "metadata": {"labels": {"app": name}, "annotations": pod_annotations},
            "spec": objects.pod(self.namespace, name, restart="Always", **pod_options)["spec"],
        }
        spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
        return self.api.create({"apiVersion": "apps/v1", "kind": kind, "metadata": metadata, "spec": spec})

    def gone_owner(self, name="gone", uid=NO_SUCH_UID):
        """The annotations of a pod whose marked owner does not exist."""
        return {OWNER: f"pod:./{self.namespace}/{name}/{uid}"}

    def finish(self, obj, state=None, at=None):
        at = at or in_seconds(0)
        if obj["kind"] == "Job":
            steps = ("FailureTarget", "Failed") if state == "Failed" else ("SuccessCriteriaMet", "Complete")
            done = {} if state == "Failed" else {"completionTime": at}
            return self.api.set_status(obj, {"startTime": at, "conditions": conditions(*steps, at=at), **done})
        ended = {"terminated": {"exitCode": int(state == "Failed"), "startedAt": at, "finishedAt": at}}
        return self.set_container(obj, ended, phase=state or "Succeeded")

    def set_container(self, pod, state, **status):
        container = {"name": "main", "image": objects.IMAGE, "imageID": "", "ready": False, "restartCount": 0}
        return self.api.set_status(pod, {"containerStatuses": [{**container, "state": state}], **status})

    def annotate(self, obj, annotations):
        return self.api.patch(obj, {"metadata": {"annotations": annotations}})

    def pods(self, selector=None):
        return self.api.list("v1", "Pod", self.namespace, selector)

    def await_running(self, count):
        def running():
            found = [pod for pod in self.pods() if pod["status"]["phase"] == "Running"]
            return len(found) == count and found

        return until(running, f"{count} running pods")

    def untouched(self, *objs):
        """Whether each is still there, is the same object, and is not being deleted."""
        now = [(obj, self.api.get(obj)) for obj in objs]
        return all(
            current
            and current["metadata"]["uid"] == obj["metadata"]["uid"]
            and "deletionTimestamp" not in current["metadata"]
            for obj, current in now
        )

    def gone(self, *objs):
        return not any(self.api.get(obj) for obj in objs)

    def run(self, module, *, via=None, check=False, **options):
        """Run a module, through the proxy `via` if there is one. An option that is None is left out."""
        env = {**self.lab.env(), **({"KUBECONFIG": str(via.kubeconfig)} if via else {})}
        given = {key: value for key, value in {"timeout": "60s", **options}.items() if value is not None}
        return run_module(module, given, env, check=check)

    def sweep(self, **options):
        return self.run("orphan_sweep", **{"namespaces": [self.namespace], "min_age": 0, **options})
