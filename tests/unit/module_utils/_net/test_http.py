"""The HTTP client, against servers on loopback."""

import json

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core import retry
from ansible_collections.noleak.cluster.plugins.module_utils._core.deadline import Deadline
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import ActionFailed, InputError, TryAgain
from ansible_collections.noleak.cluster.plugins.module_utils._net.http import HttpClient

from lab.pki import Authority
from support.json_server import JsonServer

FINE = (200, {"fine": True})


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(retry, "backoff", lambda attempt: 0)


def client(url, **options):
    http = HttpClient("CI", "ci", url, Deadline(20), **options)
    http.headers["Authorization"] = "Bearer dummy"
    return http


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_no_redirect_is_followed_so_the_token_goes_nowhere_else(status):
    with JsonServer({"/": FINE}) as other, JsonServer({"/a": (status, {}, {"Location": f"{other.url}/"})}) as server:
        http = client(server.url)
        assert [http.get("/a").status, http.post("/a", body={}).status] == [status] * 2
    assert [request.headers["Authorization"] for request in server.requests] == ["Bearer dummy"] * 2
    assert not other.requests


def test_cookies_come_back_and_netrc_does_not_replace_the_login(tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login someone password else\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with JsonServer({"/a?q=x+%26y": (*FINE, {"Set-Cookie": "session=1; Path=/"}), "/b": FINE}) as server:
        http = client(server.url)
        assert http.get("/a", q="x &y").body == http.post("/b", body={"n": 1}).body == {"fine": True}
    sent = server.requests[-1]
    assert (sent.headers["Cookie"], sent.headers["Authorization"]) == ("session=1", "Bearer dummy")
    assert json.loads(sent.content) == {"n": 1}


def test_reads_are_retried_until_one_has_failed_for_good_and_writes_never():
    with JsonServer({"/a": [(503, {}), (429, {}), (200, "no object"), FINE], "/b": (500, {})}) as server:
        http = client(server.url)
        assert http.get("/a").body == {"fine": True}
        with pytest.raises(TryAgain):
            http.post("/b")
        for path in ("/b", "/a"):
            with pytest.raises(ActionFailed, match=r"CI at .* answered 500"):
                http.get(path)
    assert [request.path for request in server.requests] == ["/a"] * 4 + ["/b"] * 7


def test_a_server_is_trusted_only_with_its_own_ca(tmp_path):
    own, other = Authority(tmp_path / "own"), Authority(tmp_path / "other")
    with JsonServer({"/a": FINE}, own.server(["127.0.0.1"], [])) as server:
        for ca_cert in (None, str(other.certificate)):
            with pytest.raises(TryAgain, match="CERTIFICATE_VERIFY_FAILED"):
                client(server.url, ca_cert=ca_cert).post("/a")
        assert not server.requests
        assert client(server.url, ca_cert=str(own.certificate)).get("/a").status == 200
    with pytest.raises(InputError, match=r"ci\.ca_cert"):
        client(server.url, ca_cert=str(tmp_path / "missing"))


def test_the_environments_proxy_is_used_except_for_this_machine(monkeypatch):
    with JsonServer({"/a": FINE}) as server, JsonServer({}) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        # Another name for the same server, which the client does not know to be this machine.
        remote = server.url.replace("127.0.0.1", "127.1")
        assert [client(url).get("/a").status for url in (server.url, remote)] == [200, 404]
    assert [request.path for request in proxy.requests] == [f"{remote}/a"]


@pytest.mark.parametrize("url", ["", "ci.example", "file:///tmp", "https://me:secret@ci.example", "https://ci/?a"])
def test_only_a_plain_url_is_accepted(url):
    with pytest.raises(InputError, match=r"^ci\.url is not a plain URL") as refusal:
        client(url)
    assert "secret" not in str(refusal.value)
