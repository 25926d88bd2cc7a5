"""What a sweep does when the network or the API server misbehaves."""

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core import retry
from ansible_collections.noleak.cluster.plugins.module_utils._core.deadline import Deadline
from ansible_collections.noleak.cluster.plugins.module_utils._kube.client import transport as transport_module
from ansible_collections.noleak.cluster.plugins.module_utils._kube.client.credentials import Credentials
from ansible_collections.noleak.cluster.plugins.module_utils._kube.client.discovery import Discovery, Endpoint
from ansible_collections.noleak.cluster.plugins.module_utils._kube.client.transport import ApiError, Transport

from support.scene import EXPIRES, NO_SUCH_UID, in_seconds

NAMES = [f"pod-{number}" for number in range(5)]


@pytest.fixture
def connect(proxy, tmp_path, monkeypatch):
    """Makes a transport in this process, with pages of two objects and no pauses of its own."""
    monkeypatch.setattr(transport_module, "PAGE_SIZE", 2)
    monkeypatch.setattr(retry, "backoff", lambda attempt: 0.0)

    def connect(request_timeout=30):
        deadline = Deadline(60)
        options = {"kubeconfig": str(proxy.kubeconfig), "request_timeout": 30, "concurrency": 4}
        return Transport(Credentials(options, deadline, str(tmp_path)), deadline, request_timeout)

    return connect


@pytest.fixture
def list_pods(scene, connect):
    for name in NAMES:
        scene.pod(name)
    path = Endpoint("v1", "pods").path(scene.namespace)
    return lambda **how: connect(**how).list(path, lambda pod: pod["metadata"]["name"], {})


def leaks(scene, count):
    return [scene.pod(f"leak-{number}", annotations={EXPIRES: in_seconds(-60)}) for number in range(count)]


def deletes(proxy):
    return [request for request in proxy.requests if request.method == "DELETE"]


def test_a_list_reads_each_page_once(list_pods, proxy):
    assert list_pods() == NAMES
    assert ["continue=" in request.path for request in proxy.requests] == [False, True, True]


def test_a_list_whose_token_expires_starts_again(list_pods, proxy):
    proxy.inject(path="continue=", after=1, times=1, status=410)
    assert list_pods() == NAMES
    assert sum("continue=" not in request.path for request in proxy.requests) == 2


@pytest.mark.parametrize("trouble", [{"fault": "cut"}, {"fault": "reset"}, {"status": 500}, {"status": 503}], ids=str)
def test_a_page_that_fails_is_read_again(list_pods, proxy, trouble):
    proxy.inject(path="continue=", times=2, **trouble)
    assert list_pods() == NAMES
    assert len(proxy.requests) == 5


@pytest.mark.parametrize("trouble", [{"fault": "cut"}, {"fault": "reset"}, {"status": 500}, {"status": 410}], ids=str)
def test_a_list_that_cannot_be_finished_is_an_error_and_never_a_part(list_pods, proxy, trouble):
    proxy.inject(path="continue=", **trouble)
    with pytest.raises(ApiError):
        list_pods()


@pytest.mark.parametrize("trouble", [{"gzip_share": 1, "fault": "cut"}, {"gzip_share": 0.5}], ids=str)
def test_a_compressed_page_that_is_cut_off_is_read_again_and_never_taken_for_all(list_pods, proxy, trouble):
    proxy.inject(path="continue=", times=2, **trouble)
    proxy.inject(gzip_share=1)
    assert list_pods() == NAMES

    proxy.clear()
    proxy.inject(path="continue=", **trouble)
    with pytest.raises(ApiError):
        list_pods()


@pytest.mark.parametrize("fault", ["hang", "trickle"])
def test_request_timeout_ends_a_reply_that_does_not_finish(list_pods, proxy, fault):
    proxy.inject(times=1, fault=fault)
    assert list_pods(request_timeout=1) == NAMES
    assert proxy.requests[1].path == proxy.requests[0].path


def test_a_redirect_is_not_followed(list_pods, proxy):
    proxy.inject(times=1, status=302, headers={"Location": f"{proxy.server}/api/v1/pods"})
    with pytest.raises(ApiError, match="302"):
        list_pods()
    assert len(proxy.requests) == 1


def test_throttled_writes_come_back_at_half_the_pace(scene, proxy):
    pods, peaks = leaks(scene, 12), []

    def start_counting(_):
        peaks.append(proxy.most_concurrent)
        proxy.most_concurrent = 0

    proxy.inject(method="DELETE", times=8, status=429, delay=0.5)
    proxy.inject(method="DELETE", times=1, before=start_counting, delay=0.2)
    proxy.inject(method="DELETE", delay=0.2)
    proxy.inject(method="POST", times=1, before=start_counting)
    assert scene.sweep(via=proxy, concurrency=8)["converged"] and scene.gone(*pods)
    assert peaks[1] <= 4 < peaks[0]


def test_deletes_overlap_up_to_the_limit_and_each_names_its_object(scene, proxy):
    uids = {pod["metadata"]["name"]: pod["metadata"]["uid"] for pod in leaks(scene, 12)}
    proxy.inject(method="DELETE", delay=0.2)
    assert scene.sweep(via=proxy, concurrency=3)["summary"]["done"] == 12
    assert 2 <= proxy.most_concurrent <= 3
    sent = {request.path.rpartition("/")[2]: request.json() for request in deletes(proxy)}
    assert {name: body["preconditions"]["uid"] for name, body in sent.items()} == uids
    assert {body["propagationPolicy"] for body in sent.values()} == {"Background"}


def test_a_write_is_repeated_only_if_it_did_not_arrive(scene, proxy):
    pods = leaks(scene, 3)
    proxy.inject(method="DELETE", path="leak-0", times=1, fault="lose_reply")
    proxy.inject(method="DELETE", path="leak-1", times=1, fault="reset")
    proxy.inject(method="DELETE", path="leak-2", times=1, status=500)
    result = scene.sweep(via=proxy)
    assert result["converged"] and result["changed"] and result["summary"]["done"] == 3
    assert scene.gone(*pods)
    assert sorted(request.path[-1] for request in deletes(proxy)) == ["0", "1", "1", "2", "2"]


@pytest.mark.parametrize("status", [404, 503])
@pytest.mark.parametrize("path", ["^/apis$", "^/apis/policy/v1$"])
def test_a_failed_discovery_is_an_error_and_not_a_missing_kind(connect, proxy, path, status):
    assert Discovery(connect()).endpoint("policy", "PodDisruptionBudget").plural == "poddisruptionbudgets"
    assert Discovery(connect()).endpoint("not.installed.example", "Lease") is None
    proxy.inject(path=path, status=status)
    with pytest.raises(ApiError, match="discovery failed") as raised:
        Discovery(connect()).endpoint("policy", "PodDisruptionBudget")
    assert not raised.value.proves_absent("PodDisruptionBudget")


def test_a_failed_discovery_blocks_only_what_depends_on_it(scene, proxy):
    owner = {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "name": "gone", "uid": NO_SUCH_UID}
    dependent, (leak,) = scene.pod("dependent", owners=[owner]), leaks(scene, 1)
    proxy.inject(path="^/apis/policy/v1$", status=404)
    result = scene.sweep(via=proxy)
    assert not result.failed and "discovery failed" in str(result["warnings"])
    assert scene.untouched(dependent) and scene.gone(leak)


def test_text_that_imitates_the_shape_of_a_page_hides_no_keep_mark(scene):
    imitation = {"a": ',"managedFields":[', "managedFields": "[", "z": ']},"spec":{'}
    pod = scene.pod("kept", annotations={**scene.gone_owner(), **imitation, "noleak.cluster/keep": "true"})

    assert scene.sweep(check=True).outcomes == {"kept": ("owner_gone", "kept")}
    assert scene.api.get(pod)["metadata"]["managedFields"]
