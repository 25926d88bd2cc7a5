"""examples/jobset-gang.yaml in real pods: the wrapper is PID 1, and has only the account that gang_wrapper installs."""

import pytest
import yaml

from lab import objects
from lab.wait import until
from support.running import ROOT
from support.scene import KEEP, Scene

EXAMPLE = (ROOT / "examples/jobset-gang.yaml").read_text()
WRAPPER = (ROOT / "roles/gang_teardown/files/noleak-gang-wrapper").read_text()
GANG = "scheduling.x-k8s.io/gang-id"
ORCHESTRATOR = """
import os, signal, sys, time
signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
print("parent", os.getppid(), flush=True)
while not os.path.exists("/tmp/done"):
    time.sleep(0.1)
"""


class Gang:
    """The example in a new namespace, beside JobSets that look like its workers."""

    def __init__(self, cluster):
        self.cluster, self.api, self.scene = cluster, cluster.api, Scene(cluster)
        installed = self.scene.run("gang_wrapper", namespaces=[self.scene.namespace], script=WRAPPER)
        assert installed["converged"], installed
        train, roll, leader = yaml.safe_load_all(EXAMPLE)
        self.workers = [self.submit(train), self.submit(roll)]
        self.look_alikes = [
            self.submit(roll, name="run-43-roll", labels={GANG: "run-43"}),
            self.submit(roll, name="run-42-kept", annotations={KEEP: "true"}),
        ]
        self.leader = self.submit(leader)
        self.scene.await_running(5)
        (self.leader_pod,) = self.pods_of(self.leader)
        # Keeps the pod's status readable after it is deleted.
        self.api.patch(self.leader_pod, {"metadata": {"finalizers": ["example.com/read-the-status"]}})
        until(lambda: "parent 1\n" in cluster.log(self.leader_pod), "the wrapper, as PID 1, to start the command")
        self.worker_pods, self.look_alike_pods = self.pods_of(*self.workers), self.pods_of(*self.look_alikes)
        assert len(self.worker_pods) == len(self.look_alike_pods) == 2
        assert self.scene.untouched(*self.workers)

    def submit(self, definition, **metadata):
        """No JobSet controller runs, so this also makes the Job that it would make, but with one pod."""
        metadata = {**definition["metadata"], "namespace": self.scene.namespace, **metadata}
        jobset = self.api.create({**definition, "metadata": metadata})
        spec = self.api.get(jobset)["spec"]["replicatedJobs"][0]["template"]["spec"]
        labels = {f"jobset.sigs.k8s.io/jobset-{key}": jobset["metadata"][key] for key in ("name", "uid")}
        spec["template"]["metadata"] = {"labels": labels}
        (container,) = spec["template"]["spec"]["containers"]
        if "args" in container:
            container["args"] = ["python", "-c", ORCHESTRATOR]
        else:
            container["command"] = ["sh", "-c", objects.RUN_UNTIL_SIGTERM]
        job = objects.job(self.scene.namespace, metadata["name"], owners=[jobset])
        self.api.create({**job, "spec": {**spec, "completions": 1, "parallelism": 1}})
        return jobset

    def pods_of(self, *jobsets):
        names = ",".join(jobset["metadata"]["name"] for jobset in jobsets)
        return self.scene.pods(f"jobset.sigs.k8s.io/jobset-name in ({names})")

    def let_the_command_end(self):
        metadata = self.leader_pod["metadata"]
        # In the background, so that kubectl has returned before the container ends.
        touch = "(sleep 1; touch /tmp/done) >/dev/null 2>&1 &"
        self.cluster.kubectl("exec", "--namespace", metadata["namespace"], metadata["name"], "--", "sh", "-c", touch)

    def assert_only_the_workers_go(self, code):
        assert self.cluster.exit_code(self.leader_pod) == code
        assert self.scene.gone(*self.workers), self.cluster.log(self.leader_pod)
        until(lambda: self.scene.gone(*self.worker_pods), "the workers' pods to free their GPUs", timeout=120)
        assert self.scene.untouched(*self.look_alikes, *self.look_alike_pods)


@pytest.fixture
def gang(cluster):
    return Gang(cluster)


def test_a_normal_exit_removes_the_workers(gang):
    gang.let_the_command_end()
    gang.assert_only_the_workers_go(code=0)
    assert gang.scene.untouched(gang.leader)


def test_sigterm_reaches_the_command_and_then_the_workers_go(gang):
    gang.api.delete(gang.leader_pod)
    gang.assert_only_the_workers_go(code=7)
    assert gang.scene.untouched(gang.leader)


def test_deleting_the_leaders_jobset_removes_the_workers(gang):
    gang.api.delete(gang.leader)
    gang.assert_only_the_workers_go(code=7)
