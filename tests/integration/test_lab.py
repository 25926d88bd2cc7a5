"""The lab itself: what the other tests take for granted."""

import contextlib
import json
import os
import select
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import parsedate_to_datetime
from pathlib import Path

import pytest
import urllib3

from lab import cgroups, objects
from lab.api import Api, ApiError
from lab.cache import cached
from lab.errors import LabError
from lab.kube import KubeLab, choose_kubelets
from lab.kubeconfig import write_kubeconfig
from lab.proxy import FaultProxy
from lab.statuses import is_ready
from lab.wait import until

HAS_REAL_KUBELETS = choose_kubelets("auto", nodes=2) == "real"
needs_real_kubelets = pytest.mark.skipif(not HAS_REAL_KUBELETS, reason="real kubelets cannot run here")
LAB_COMMAND = [sys.executable, "-m", "lab"]
LAB_ENV = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
NAMESPACES = "/api/v1/namespaces"


@pytest.fixture(scope="module")
def real_lab():
    with KubeLab(kubelets="real") as lab:
        yield lab


@pytest.fixture(scope="module")
def stand_in_lab():
    with KubeLab(kubelets="stand-in") as lab:
        yield lab


@pytest.fixture(params=[pytest.param("real_lab", marks=needs_real_kubelets), "stand_in_lab"])
def either_lab(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def fault_proxy(stand_in_lab):
    with FaultProxy(stand_in_lab) as proxy:
        yield proxy


@pytest.fixture
def send(stand_in_lab, fault_proxy):
    headers = {"Authorization": f"Bearer {stand_in_lab.token}"}
    options = {"ca_certs": str(stand_in_lab.ca_file), "retries": False, "timeout": 10, "maxsize": 4}
    with urllib3.connection_from_url(fault_proxy.server, headers=headers, **options) as pool:
        yield pool.request


def reach_phase(api, pod, phase):
    until(lambda: api.get(pod)["status"]["phase"] == phase, f"{pod['metadata']['name']} to be {phase}")
    return api.get(pod)


def waiting_reason(pod):
    return next(
        (each["state"].get("waiting", {}).get("reason") for each in pod["status"].get("containerStatuses", ())), None
    )


def descendants(root):
    children = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            children.setdefault(int(stat.read_text().rpartition(")")[2].split()[1]), []).append(int(stat.parent.name))
    family = [root]
    for pid in family:
        family += children.get(pid, [])
    return family[1:]


@needs_real_kubelets
def test_a_real_pod_has_its_mounts_and_gets_sigterm(real_lab, tmp_path):
    api, namespace = real_lab.api, real_lab.api.namespace()
    metadata = {"namespace": namespace, "name": "settings"}
    api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"word": "hello"}})
    script = """
        trap 'echo SIGTERM > /host/signal; exit 0' TERM
        echo $(cat /settings/word) $(cat /about/name)
        /tools/kubectl auth whoami -o jsonpath={.status.userInfo.username}; echo
        touch /host/started; sleep 600 & wait
    """
    pod = objects.pod(namespace, "worker", gpus=8, script=script, grace=30)
    volumes = {
        "host": {"hostPath": {"path": str(tmp_path)}},
        "tools": {"hostPath": {"path": str(real_lab.bin)}},
        "settings": {"configMap": {"name": "settings"}},
        "about": {"downwardAPI": {"items": [{"path": "name", "fieldRef": {"fieldPath": "metadata.name"}}]}},
    }
    mounts = {name: f"/{name}" for name in volumes}
    for folder in filter(os.path.isdir, ("/lib", "/lib64")):  # kubectl is linked dynamically.
        volumes[folder[1:]], mounts[folder[1:]] = {"hostPath": {"path": folder}}, folder
    pod["spec"]["volumes"] = [{"name": name, **source} for name, source in volumes.items()]
    pod["spec"]["containers"][0]["volumeMounts"] = [
        {"name": name, "mountPath": path, "readOnly": name != "host"} for name, path in mounts.items()
    ]
    api.create(pod)
    until((tmp_path / "started").exists, "the script to start")
    reach_phase(api, pod, "Running")
    log = real_lab.kubectl("logs", "-n", namespace, "worker")
    assert log.splitlines() == ["hello worker", f"system:serviceaccount:{namespace}:default"]

    api.delete(pod)
    until(lambda: api.get(pod) is None, "the pod to go")
    assert (tmp_path / "signal").read_text() == "SIGTERM\n"


def test_pods_behave_alike_on_both_kinds_of_kubelet(either_lab):
    api, namespace = either_lab.api, either_lab.api.namespace()
    running, failing, greedy, pulling, job = api.create_many(
        [
            objects.pod(namespace, "running", gpus=2, finalizers=["example.com/hold"]),
            objects.pod(namespace, "failing", exit_code=1),
            objects.pod(namespace, "greedy", gpus=65, node="gpu-1"),
            objects.pod(namespace, "pulling", image=objects.MISSING_IMAGE),
            objects.job(namespace, "done", exit_code=0),
        ]
    )
    assert is_ready(reach_phase(api, running, "Running"))
    api.delete(running)
    assert reach_phase(api, failing, "Failed")["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"] == 1
    assert reach_phase(api, greedy, "Failed")["status"]["reason"] == "OutOfnvidia.com/gpu"
    until(lambda: waiting_reason(api.get(pulling)) in ("ErrImagePull", "ImagePullBackOff"), "the pull to fail")
    until(lambda: api.get(job)["status"].get("completionTime"), "the Job to complete")
    reach_phase(api, running, "Succeeded")
    api.patch(running, {"metadata": {"finalizers": None}})
    until(lambda: api.get(running) is None, "the pod to go")


def test_a_frozen_node_is_lost_and_comes_back(request):
    def lose_and_recover(lab):
        api = lab.api
        pod = reach_phase(api, api.create(objects.pod(api.namespace(), "stuck", node="gpu-2")), "Running")
        healthy, lost = api.list("v1", "Node")
        with lab.frozen("gpu-2"):
            api.delete(pod)
            until(lambda: not is_ready(api.get(lost)), "the node to be lost")
            assert api.get(pod)["status"]["phase"] == "Running"
            assert is_ready(api.get(healthy))
        until(lambda: api.get(pod) is None and is_ready(api.get(lost)), "the node to catch up")

    # Both at once, since each waits out the node controller's grace period.
    names = ["stand_in_lab", "real_lab"] if HAS_REAL_KUBELETS else ["stand_in_lab"]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lose_and_recover, [request.getfixturevalue(name) for name in names]))


def test_nothing_is_left_when_the_owner_is_killed():
    with subprocess.Popen(LAB_COMMAND, env=LAB_ENV, stdout=subprocess.PIPE, text=True, start_new_session=True) as owner:
        try:
            export = next(line for line in owner.stdout if "export" in line)
            kubeconfig, path = (word.partition("=")[2] for word in export.split()[1:])
            kubectl = [f"{path.partition(':')[0]}/kubectl", f"--kubeconfig={kubeconfig}"]
            state = Path(kubeconfig).parent
            for arguments in (
                ["run", "idle", f"--image={objects.IMAGE}"],
                ["wait", "--for=condition=Ready", "pod/idle"],
            ):
                subprocess.run([*kubectl, *arguments], env={"HOME": str(state / "home")}, check=True)
            processes = []
            for pid in descendants(owner.pid):
                with contextlib.suppress(ProcessLookupError):
                    processes.append(os.pidfd_open(pid))
        finally:
            os.killpg(owner.pid, signal.SIGKILL)
    assert len(processes) >= (12 if HAS_REAL_KUBELETS else 5)
    until(lambda: len(select.select(processes, [], [], 0)[0]) == len(processes), "every process to end")
    for process in processes:
        os.close(process)
    assert not state.exists()
    assert state.name not in Path("/proc/self/mountinfo").read_text()
    assert not any((hierarchy.parent / state.name).exists() for hierarchy in cgroups.hierarchies())


def test_the_users_own_cluster_settings_are_not_read(stand_in_lab, tmp_path):
    (tmp_path / ".kube").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as decoy:
        address = f"127.0.0.1:{decoy.getsockname()[1]}"
        write_kubeconfig(tmp_path / ".kube/config", f"https://{address}", stand_in_lab.ca_file, "secret")
        os.mkfifo(tmp_path / "trap")  # Whoever opens this blocks.
        hostile = {
            "HOME": str(tmp_path),
            "KUBECONFIG": str(tmp_path / "trap"),
            "K8S_AUTH_HOST": f"https://{address}",
            "KUBERNETES_MASTER": f"https://{address}",
            "https_proxy": f"http://{address}",
            "NOLEAK_CACHE_DIR": stand_in_lab.env()["NOLEAK_CACHE_DIR"],
        }
        command = [*LAB_COMMAND, "--kubelets=none", "--", "sh", "-c", "kubectl get nodes -o name; env; exit 7"]
        done = subprocess.run(command, env=LAB_ENV | hostile, capture_output=True, text=True, timeout=120, check=False)
        assert not select.select([decoy], [], [], 0)[0]
    assert done.returncode == 7
    assert "node/gpu-2" in done.stdout
    assert address not in done.stdout


def test_the_server_accepts_the_labs_credentials(stand_in_lab):
    lab, review = stand_in_lab, "/apis/authentication.k8s.io/v1/selfsubjectreviews"
    robot = Api(lab.server, lab.service_account_token("default", "robot"), lab.ca_file)
    assert robot.request("POST", review, {})["status"]["userInfo"]["username"] == "system:serviceaccount:default:robot"
    with pytest.raises(ApiError) as refusal:
        robot.list("v1", "Pod")
    assert refusal.value.status == 403
    robot.close()

    certificate, key = map(str, lab.client_certificate("ada", ["operators"]))
    with urllib3.connection_from_url(lab.server, ca_certs=str(lab.ca_file), cert_file=certificate, key_file=key) as ada:
        user = ada.request("POST", review, json={}).json()["status"]["userInfo"]
    assert (user["username"], user["groups"][0]) == ("ada", "operators")


def test_the_client_finds_a_new_kind(stand_in_lab):
    api = stand_in_lab.api
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "example.com",
        "scope": "Namespaced",
        "names": {"kind": "Run", "plural": "runs"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    definition = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": spec}
    api.create({**definition, "metadata": {"name": "runs.example.com"}})
    run = api.create({"apiVersion": "example.com/v1", "kind": "Run", "metadata": {"name": "first"}})
    api.set_status(run, {"phase": "Done"})
    assert [each["status"] for each in api.list("example.com/v1", "Run")] == [{"phase": "Done"}]


def test_an_unknown_kind_of_kubelet_is_refused():
    with pytest.raises(LabError, match="must be one of"):
        KubeLab(kubelets="fake")


def test_the_cache_is_built_once_and_a_failed_build_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("NOLEAK_CACHE_DIR", str(tmp_path))
    builds = []

    def build(folder):
        builds.append(list(folder.iterdir()))
        (folder / "program").touch()
        time.sleep(0.1)
        if len(builds) == 1:
            raise LabError("interrupted")

    with pytest.raises(LabError):
        cached("tool", 1, build)
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(lambda _: cached("tool", 1, build), range(4)))) == 1
    assert builds == [[], []]


def test_proxy_passes_requests_and_their_credentials(stand_in_lab, fault_proxy, send):
    assert "gpu-1" in stand_in_lab.kubectl(f"--kubeconfig={fault_proxy.kubeconfig}", "get", "nodes")
    assert send("GET", f"{NAMESPACES}?limit=1", headers={"Authorization": "Bearer wrong"}).status == 401
    logged = fault_proxy.requests[-1]
    assert (logged.method, logged.path, logged.status) == ("GET", f"{NAMESPACES}?limit=1", 401)
    with send("GET", f"{NAMESPACES}?watch=true", preload_content=False) as stream:
        assert json.loads(stream.readline())["type"] == "ADDED"


def test_proxy_answers_with_a_status_for_the_chosen_requests(fault_proxy, send):
    fault_proxy.inject(method="DELETE", status=500)
    fault_proxy.inject(method="GET", path="namespaces$", after=1, times=2, status=503, headers={"Retry-After": "1"})
    replies = [send("GET", NAMESPACES) for _ in range(4)]
    assert [reply.status for reply in replies] == [200, 503, 503, 200]
    assert (replies[1].json()["reason"], replies[1].headers["Retry-After"]) == ("ServiceUnavailable", "1")
    assert fault_proxy.most_concurrent == 1
    fault_proxy.inject(status=403)
    fault_proxy.clear()
    assert send("GET", NAMESPACES).status == 200


@pytest.mark.parametrize(
    ("fault", "error", "arrives"),
    [
        ("hang", "timed out", False),
        ("reset", "reset|closed", False),
        ("lose_reply", "reset|closed", True),
        ("cut", "IncompleteRead", True),
    ],
)
def test_proxy_breaks_a_write(stand_in_lab, fault_proxy, send, fault, error, arrives):
    obj = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": fault.replace("_", "-")}}
    fault_proxy.inject(fault=fault)
    with pytest.raises(urllib3.exceptions.HTTPError, match=error):
        send("POST", f"{NAMESPACES}/default/configmaps", json=obj, timeout=1 if fault == "hang" else 10)
    assert bool(stand_in_lab.api.get(obj)) == arrives
    assert fault_proxy.requests[0].json() == obj


def test_proxy_trickles(fault_proxy, send):
    fault_proxy.inject(fault="trickle")
    start = time.monotonic()
    with send("GET", NAMESPACES, preload_content=False) as reply:
        assert reply.read(2) == b'{"'
    assert time.monotonic() - start >= 1


def test_proxy_stages_a_race(stand_in_lab, fault_proxy, send):
    obj = stand_in_lab.api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "raced"}})
    fault_proxy.inject(path="raced", before=lambda request: stand_in_lab.api.delete(obj))
    assert send("GET", f"{NAMESPACES}/default/configmaps/raced").status == 404


def test_proxy_delays_and_shifts_the_clock(fault_proxy, send):
    fault_proxy.inject(delay=1, clock_offset=-3600)
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda _: send("GET", NAMESPACES), range(3)))
    assert time.time() - fault_proxy.requests[0].time >= 1
    assert fault_proxy.most_concurrent == 3
    assert parsedate_to_datetime(replies[0].headers["Date"]).timestamp() == pytest.approx(time.time() - 3600, abs=30)
