"""The shell wrapper under dash and busybox, with the real kubectl and API server."""

import os
import shutil
import signal
import subprocess
import time

import pytest

from lab import programs
from lab.kube import KubeLab
from lab.proxy import FaultProxy
from support import custom_kinds
from support.running import ROOT
from support.scene import KEEP, NO_SUCH_UID, conditions

WRAPPER = ROOT / "roles/gang_teardown/files/noleak-gang-wrapper"
GANG, LEADER = "scheduling.x-k8s.io/gang-id", {"noleak.cluster/role": "leader"}
SHORT = {"GRACE_PERIOD": "6", "TEARDOWN_TIMEOUT": "2"}
both_shells = pytest.mark.parametrize("shell", ["dash", "busybox"])


@pytest.fixture(scope="module")
def still_lab():
    """A lab of its own, so that other tests do not see the JobSet definition."""
    with KubeLab(kubelets="none", controllers=False) as lab:
        custom_kinds.install(lab.api, [custom_kinds.KINDS["JobSet"]])
        yield lab


@pytest.fixture
def proxy(still_lab):
    with FaultProxy(still_lab) as proxy:
        yield proxy


@pytest.fixture
def shell():
    return "dash"


@pytest.fixture
def gang(scene, shell):
    if not shutil.which("dpkg" if shell == "busybox" else shell):
        pytest.skip(f"{shell} is not available")
    gang = Gang(scene, [programs.container_runtime() / "bin/busybox", "sh"] if shell == "busybox" else [shell])
    yield gang
    for process in gang.started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)


class Gang:
    def __init__(self, scene, shell):
        self.scene, self.shell, self.started = scene, shell, []
        # Its name alone must protect it: it has neither the leader's label nor a name like *-orch.
        self.own, self.worker = self.add("run-main"), self.add("run-train")

    def add(self, name, labels=None, **metadata):
        return custom_kinds.create(self.scene, "JobSet", name, labels={GANG: "run", **(labels or {})}, **metadata)

    def start(self, script, via=None, **settings):
        settings = {"GANG_ID": "run", "JOBSET_NAME": "run-main", "NAMESPACE": self.scene.namespace, **settings}
        env = {**self.scene.lab.env(), **{f"NOLEAK_{k}": v for k, v in settings.items() if v is not None}}
        env["KUBECONFIG"] = str((via or self.scene.lab).kubeconfig)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [*self.shell, WRAPPER, "sh", "-c", script]
        self.started.append(subprocess.Popen(command, env=env, text=True, start_new_session=True, **pipes))
        return self.started[-1]

    def run(self, script, stdin="", **how):
        return self.end(self.start(script, **how), stdin)

    def terminate(self, on_term="exit 7", meanwhile=lambda: None, **how):
        process = self.start(f"trap '{on_term}' TERM; echo ready; while :; do sleep 0.1; done", **how)
        assert process.stdout.readline() == "ready\n"
        process.terminate()
        meanwhile()
        return self.end(process, "\n")

    def end(self, process, stdin):
        self.output, self.log = process.communicate(stdin, timeout=40)
        return process.returncode


@both_shells
@pytest.mark.parametrize("code", [0, 3])
def test_the_workers_go_and_the_command_keeps_its_input_output_and_code(gang, code):
    assert gang.run(f"cat; exit {code}", stdin="a b\n") == code
    assert gang.output == "a b\n"
    assert gang.log == f"noleak-gang-wrapper: Deleted JobSet {gang.scene.namespace}/run-train.\n"
    assert gang.scene.gone(gang.worker) and gang.scene.untouched(gang.own)


@both_shells
@pytest.mark.parametrize("code", [0, 7])
def test_sigterm_is_forwarded_and_the_workers_outlast_the_commands_shutdown(gang, code):
    def still_there():
        time.sleep(0.4)
        assert gang.scene.untouched(gang.worker)

    assert gang.terminate(f"read line; exit {code}", meanwhile=still_there) == code
    assert gang.scene.gone(gang.worker) and gang.scene.untouched(gang.own)


@both_shells
def test_a_command_that_hangs_in_shutdown_is_killed_in_time_for_the_teardown(gang):
    started = time.monotonic()
    assert gang.terminate("", GRACE_PERIOD="12", TEARDOWN_TIMEOUT="8") == 137
    assert time.monotonic() - started < 12
    assert "was killed" in gang.log and gang.scene.gone(gang.worker)


def test_look_alikes_stay(gang, scene):
    def ended(jobset):
        return custom_kinds.set_status(scene, jobset, {"conditions": conditions("Completed")})

    spared = [
        gang.add("run2-train", {GANG: "run2"}),
        gang.add("run-kept", annotations={KEEP: "true"}),
        ended(gang.add("run-done")),
        ended(gang.add("run-orch")),
        Gang(type(scene)(scene.lab), gang.shell).worker,
    ]
    assert gang.run("true") == 0
    assert scene.gone(gang.worker) and scene.untouched(gang.own, *spared)


@pytest.mark.parametrize(("name", "labels"), [("run-orch", None), ("run-second", LEADER)])
def test_another_live_leader_keeps_the_gang(gang, name, labels):
    other = gang.add(name, labels)
    assert gang.run("true") == 0
    assert gang.scene.untouched(other, gang.worker) and f"{name} has not ended" in gang.log


@pytest.mark.parametrize("settings", [{"JOBSET_NAME": "stranger"}, {"JOBSET_UID": NO_SUCH_UID}])
def test_a_gang_that_is_not_its_own_stays(gang, settings):
    assert gang.run("true", **settings) == 0
    assert gang.scene.untouched(gang.own, gang.worker) and "Leaving gang run alone" in gang.log


def test_a_worker_made_during_the_shutdown_belongs_to_a_later_run(gang):
    later = []

    def resubmit():
        time.sleep(1.5)
        later.append(gang.add("run-roll"))

    gang.terminate("read line; exit 0", meanwhile=resubmit)
    assert gang.scene.gone(gang.worker) and gang.scene.untouched(*later)


def test_a_worker_replaced_after_the_list_is_not_deleted_in_its_place(gang, proxy):
    replaced = []

    def replace(_request):
        gang.scene.api.delete(gang.worker)
        replaced.append(gang.add("run-train", {GANG: "other"}))

    proxy.inject(method="DELETE", times=1, before=replace)
    assert gang.run("true", via=proxy) == 0
    assert replaced and gang.scene.untouched(*replaced)


def test_what_will_be_restarted_keeps_its_gang(gang):
    restartable = {"TEARDOWN_ON": "success,deletion,42"}
    assert gang.run("exit 1", **restartable) == 1
    assert gang.terminate("exit 0", **restartable) == 0
    gang.scene.api.patch(gang.own, {"spec": {"suspend": True}})
    gang.terminate()
    assert gang.scene.untouched(gang.worker) and "suspended" in gang.log

    gang.scene.api.patch(gang.own, {"spec": {"suspend": False}})
    assert gang.run("exit 42", **restartable) == 42
    assert gang.scene.gone(gang.worker)
    worker = gang.add("run-roll")
    gang.scene.api.delete(gang.own)
    gang.terminate(**restartable)
    assert gang.scene.gone(worker)


@pytest.mark.parametrize(
    ("shell", "fault"),
    [
        ("dash", {"status": 403}),
        ("dash", {"fault": "cut"}),
        ("dash", {"fault": "hang"}),
        ("busybox", {"fault": "hang"}),
    ],
)
def test_a_failed_or_hung_read_deletes_nothing_and_ends_in_time(gang, proxy, fault):
    proxy.inject(method="GET", path="/jobsets", **fault)
    started = time.monotonic()
    process = gang.start("exit 3", via=proxy, **SHORT)
    assert process.wait(10) == 3
    assert time.monotonic() - started < 4
    gang.end(process, "")
    assert "Gave up" in gang.log and gang.scene.untouched(gang.worker)


def test_a_failed_delete_is_tried_again(gang, proxy):
    proxy.inject(method="DELETE", times=1, status=500)
    assert gang.run("true", via=proxy) == 0
    assert gang.scene.gone(gang.worker)


@both_shells
def test_a_bad_setting_is_refused_before_the_command_runs(gang, proxy):
    bad = {
        "GANG_ID": [None, "", " ", "run,a=b", "run\n", "-run", "*", "r" * 64],
        "GANG_LABEL": ["", "!a", "a,b"],
        "JOBSET_NAME": [None],
        "NAMESPACE": [None, "a/b"],
        "LEADER": [""],
        "TEARDOWN_ON": ["", "succes", "success,"],
        "GRACE_PERIOD": ["5m", "4", "030"],
        "TEARDOWN_TIMEOUT": ["0", "27"],
        "KUBECTL": ["no-such-kubectl"],
    }
    for name, value in ((name, value) for name, values in bad.items() for value in values):
        assert gang.run("echo ran", via=proxy, **{name: value}) == 125, (name, value)
        assert not gang.output and f"NOLEAK_{name}" in gang.log
    assert not proxy.requests


def test_a_jobset_that_exists_outside_the_gang_was_not_deleted(gang):
    gang.add("stranger", {GANG: "another"})
    assert gang.terminate(JOBSET_NAME="stranger") == 7
    assert gang.scene.untouched(gang.worker) and "stranger is not a member" in gang.log
