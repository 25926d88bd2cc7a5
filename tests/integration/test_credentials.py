"""Every way to name a cluster and log in to it, on the current kubernetes package and on the oldest supported."""

import base64
import contextlib
import gzip
import json
import os
import select
import socket
import socketserver
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
import yaml
from ansible_collections.noleak.cluster.plugins.module_utils._ansible.kubernetes import with_environment
from ansible_collections.noleak.cluster.plugins.module_utils._core.deadline import Deadline
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import InputError
from ansible_collections.noleak.cluster.plugins.module_utils._kube.client import credentials
from ansible_collections.noleak.cluster.plugins.module_utils._kube.client.transport import ApiError, Transport

from lab.wait import until
from support.kubeconfigs import kubeconfig_of
from support.packages import OLD_CLIENT, installed
from support.running import run_module
from support.scene import EXPIRES, in_seconds


@pytest.fixture(params=["current client", "old client"])
def sweep(request, scene):
    """Runs the module with no credentials but those given."""
    base = {key: value for key, value in scene.lab.env().items() if key != "KUBECONFIG"}
    if request.param == "old client":
        base["NOLEAK_TEST_PACKAGES"] = str(installed(*OLD_CLIENT))

    def sweep(env=None, **options):
        options = {"namespaces": [scene.namespace], "min_age": 0, "timeout": "60s", **options}
        return run_module("orphan_sweep", options, {**base, **{k: str(v) for k, v in (env or {}).items()}})

    return sweep


@pytest.fixture
def connect(still_lab, tmp_path, monkeypatch):
    """Makes a transport in this process, for what does not depend on the version of the client."""
    for name in os.environ.keys() - still_lab.env().keys():
        monkeypatch.delenv(name)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "absent"))

    def connect(**given):
        options = with_environment({"request_timeout": 30, "concurrency": 4, **given}, os.environ)
        deadline = Deadline(60)
        return Transport(credentials.Credentials(options, deadline, str(tmp_path)), deadline, 30)

    return connect


def user_info(transport):
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
    reply = transport.write("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", review)
    return reply["status"]["userInfo"]


def who(transport):
    return user_info(transport)["username"]


def encoded(path):
    return base64.b64encode(path.read_bytes()).decode()


def kubeconfig(lab, user, **cluster):
    cluster = {"server": lab.server, "certificate-authority-data": encoded(lab.ca_file), **cluster}
    return kubeconfig_of(user, cluster)


def plugin(folder, script):
    """A kubeconfig user whose credential plugin is a shell script, which logs each of its runs to `folder`/runs."""
    path = folder / "plugin"
    path.write_text(f"#!/bin/sh\ncd '{folder}'\necho run >> runs\n{script}\n")
    path.chmod(0o700)
    return {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": str(path)}}


def issue(**status):
    reply = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status}
    return f"printf %s '{json.dumps(reply)}'"


def runs(folder):
    return len((folder / "runs").read_text().split())


def leak(scene, name="leak"):
    return scene.pod(name, annotations={EXPIRES: in_seconds(-60)})


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


@pytest.fixture
def tunnel(still_lab):
    """An HTTP proxy that wants a password, and joins every tunnel to the lab whatever name is asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            server.targets.append(self.path)
            allowed = self.headers["Proxy-Authorization"] == "Basic " + base64.b64encode(b"ann:pr@xy-pass").decode()
            self.send_response_only(200 if allowed else 407)
            self.end_headers()
            if allowed:
                port = int(still_lab.server.rpartition(":")[2])
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)) as upstream:
                    other = {upstream: self.connection, self.connection: upstream}
                    while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                        other[source].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads, server.targets = True, []
        server.address = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_variables_that_awx_injects_are_enough(sweep, scene):
    pod, lab = leak(scene), scene.lab
    names = {"HOST": lab.server, "API_KEY": lab.token, "VERIFY_SSL": "True", "SSL_CA_CERT": lab.ca_file}
    result = sweep({f"K8S_AUTH_{name}": value for name, value in names.items()})
    assert result["server"] == lab.server and scene.gone(pod)
    assert lab.token not in json.dumps(result)


def test_a_client_certificate_logs_in_under_the_aliases_of_its_options(sweep, still_lab):
    certificate, key = still_lab.client_certificate("ann", ["system:masters"])
    result = sweep(host=still_lab.server, cert_file=certificate, key_file=key, verify_ssl=False)
    assert result["converged"] and "is not checked" in str(result["warnings"])


def test_an_inline_kubeconfig_works_and_only_its_secrets_are_masked(sweep, scene):
    certificate, key = scene.lab.client_certificate("ann", ["system:masters"])
    leak(scene, "default")
    user = {"client-certificate-data": encoded(certificate), "client-key-data": encoded(key)}
    result = sweep(kubeconfig=kubeconfig(scene.lab, user))
    assert result["server"] == scene.lab.server and result.outcomes == {"default": ("expired", "done")}
    assert encoded(key) not in json.dumps(result)


def test_a_plugin_can_issue_a_certificate(sweep, still_lab, tmp_path):
    certificate, key = still_lab.client_certificate("ann", ["system:masters"])
    user = plugin(tmp_path, issue(clientCertificateData=certificate.read_text(), clientKeyData=key.read_text()))
    assert sweep(kubeconfig=kubeconfig(still_lab, user))["converged"]


def test_a_token_that_expires_in_mid_run_is_renewed_once_for_all_threads(sweep, scene, proxy, tmp_path):
    pods = [leak(scene, f"leak-{number}") for number in range(4)]
    together = threading.Barrier(4)
    proxy.inject(method="DELETE", times=4, status=401, before=lambda request: together.wait(30))
    user = plugin(tmp_path, issue(token=scene.lab.token))
    assert sweep(kubeconfig=kubeconfig(scene.lab, user, server=proxy.server))["converged"]
    assert scene.gone(*pods) and runs(tmp_path) == 2


def test_a_proxy_is_used_with_its_password_unless_no_proxy_names_the_server(sweep, still_lab, tunnel):
    options = {"kubeconfig": still_lab.kubeconfig, "proxy": f"http://ann:pr%40xy-pass@{tunnel.address}"}
    assert sweep(**options, no_proxy="other.example,127.0.0.0/8")["converged"] and not tunnel.targets
    result = sweep(**options)
    assert result["converged"] and set(tunnel.targets) == {still_lab.server.removeprefix("https://")}
    assert "xy-pass" not in json.dumps(result)


def test_impersonation_uses_the_rights_of_the_other_user(sweep, still_lab, proxy):
    env = {"K8S_AUTH_KUBECONFIG": proxy.kubeconfig, "K8S_AUTH_IMPERSONATE_GROUPS": "one, two"}
    result = sweep(env, impersonate_user="nobody")
    assert result.failed and 'User "nobody" cannot' in result["msg"]
    assert proxy.requests[0].headers.getlist("Impersonate-Group") == ["one", "two"]


def test_the_server_sees_the_same_impersonated_user_as_from_kubectl(connect, still_lab, tmp_path):
    extra = {"example.com/cost centre%": ["a", "b"]}
    user = {"token": still_lab.token, "as": "ann", "as-uid": "7", "as-groups": ["ml"], "as-user-extra": extra}
    config = tmp_path / "config"
    config.write_text(json.dumps(kubeconfig(still_lab, user)))
    seen = user_info(connect(kubeconfig=str(config)))
    assert (seen["uid"], seen["extra"]) == ("7", extra)
    assert (
        seen
        == json.loads(still_lab.kubectl("auth", "whoami", f"--kubeconfig={config}", "-ojson"))["status"]["userInfo"]
    )


def test_no_plugin_runs_when_a_certificate_is_given(connect, still_lab, tmp_path):
    certificate, key = map(str, still_lab.client_certificate("ann"))
    user = plugin(tmp_path, "exit 1")
    own = {"client-certificate": certificate, "client-key-data": encoded(Path(key))}
    assert who(connect(kubeconfig=kubeconfig(still_lab, {**user, **own}))) == "ann"
    assert who(connect(kubeconfig=kubeconfig(still_lab, user), client_cert=certificate, client_key=key)) == "ann"
    assert not (tmp_path / "runs").exists()


def test_a_plugin_gets_the_same_cluster_info_as_from_kubectl(connect, still_lab, tmp_path):
    user = plugin(tmp_path, f'printf %s "$KUBERNETES_EXEC_INFO" > info; {issue(token=still_lab.token)}')
    user["exec"] |= {"provideClusterInfo": True, "interactiveMode": "Never"}
    extensions = [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "gpu"}}]
    cluster = {"certificate-authority-data": None, "certificate-authority": str(still_lab.ca_file), "unknown": 1}
    config = tmp_path / "config"
    config.write_text(json.dumps(kubeconfig(still_lab, user, extensions=extensions, **cluster)))
    assert who(connect(kubeconfig=str(config))) == "admin"
    info = json.loads((tmp_path / "info").read_text())
    (tmp_path / "info").unlink()
    still_lab.kubectl("auth", "whoami", f"--kubeconfig={config}")
    assert info == json.loads((tmp_path / "info").read_text())
    assert info["spec"]["cluster"]["certificate-authority-data"] == encoded(still_lab.ca_file)


def test_secrets_that_an_error_quotes_are_masked_and_paths_are_not(sweep, still_lab, tmp_path):
    user = plugin(tmp_path, 'echo "$CLOUD_SECRET refused in $REGION" >&2; exit 3')
    user["exec"]["env"] = [{"name": "CLOUD_SECRET", "value": "hunter2-x"}, {"name": "REGION", "value": "north"}]
    result = sweep(kubeconfig=kubeconfig(still_lab, user))
    assert "refused in north" in result["msg"] and "hunter2-x" not in json.dumps(result)
    assert "/no/such.key cannot be read" in sweep(kubeconfig=still_lab.kubeconfig, client_key="/no/such.key")["msg"]


def test_content_that_is_given_in_place_of_a_path_is_not_shown(scene):
    lab = scene.lab
    config = kubeconfig(lab, {"token": lab.token})
    certificate, key = lab.client_certificate("ann", ["system:masters"])
    packed, text = base64.b64encode(json.dumps(config).encode()).decode(), yaml.safe_dump(config)
    wrong = [packed, base64.b64encode(gzip.compress(text.encode())).decode(), text, f"token: {lab.token}", lab.token]
    wrong.append(f"https://ann:{lab.token[:12]}@files.example/config")
    cases = [(value, {"kubeconfig": value}, {}) for value in wrong]
    cases += [(packed, {}, {name: packed}) for name in ("KUBECONFIG", "K8S_AUTH_KUBECONFIG")]
    for value in (encoded(key), key.read_text()):
        cases.append((value, {"host": lab.server, "client_cert": certificate, "client_key": value}, {}))
        cases.append((value, {"kubeconfig": kubeconfig(lab, {"client-key": value})}, {}))

    for value, options, env in cases:
        result = run_module("orphan_sweep", {"namespaces": [scene.namespace], **options}, {**lab.env(), **env})
        assert "not the path of a file" in result["msg"] or "a path or a dictionary" in result["msg"]
        shown = json.dumps(result)
        assert max(value.split(), key=len) not in shown and lab.token[:12] not in shown


def test_proxy_headers_and_a_kubeconfigs_proxy_url(connect, still_lab, tunnel):
    config = kubeconfig(still_lab, {"token": still_lab.token}, **{"proxy-url": f"http://{tunnel.address}"})
    assert who(connect(kubeconfig=config, proxy_headers={"proxy_basic_auth": "ann:pr@xy-pass"})) == "admin"
    with pytest.raises(ApiError, match=r"proxy .* password") as raised:
        who(connect(kubeconfig=config))
    assert not raised.value.retryable


def test_the_environments_proxy_is_for_every_server_but_loopback(connect, still_lab, tunnel, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"http://ann:pr%40xy-pass@{tunnel.address}")
    assert who(connect(kubeconfig=str(still_lab.kubeconfig))) == "admin" and not tunnel.targets
    monkeypatch.setattr(credentials, "_is_loopback", lambda host: False)
    assert who(connect(kubeconfig=str(still_lab.kubeconfig))) == "admin" and tunnel.targets


@pytest.mark.parametrize(
    ("script", "sentence"),
    [
        ("echo session ended >&2; exit 3", r"exited with 3 \(session ended\)"),
        ("echo not json", "printed no token"),
        (issue(token=7), "printed no token"),
    ],
)
def test_a_plugin_that_fails_is_named(connect, still_lab, tmp_path, script, sentence):
    with pytest.raises(InputError, match=f"credential plugin .* {sentence}"):
        connect(kubeconfig=kubeconfig(still_lab, plugin(tmp_path, script)))


def test_a_missing_plugin_is_named_with_its_hint(connect, still_lab):
    user = {"exec": {"command": "no-such-plugin", "installHint": "Ask the\nplatform team"}}
    with pytest.raises(InputError, match=r"'no-such-plugin' cannot be started .*Ask the platform team"):
        connect(kubeconfig=kubeconfig(still_lab, user))


def test_a_plugin_that_hangs_is_ended_with_its_children(connect, still_lab, tmp_path):
    user = plugin(tmp_path, "sleep 100 & echo $! > child; wait")
    with pytest.raises(InputError, match="gave no answer in 1s"):
        connect(kubeconfig=kubeconfig(still_lab, user), request_timeout=1)
    until(lambda: has_ended(int((tmp_path / "child").read_text())), "the plugin's child to end", 10)


@pytest.mark.parametrize("later", [issue(token="expired"), "exit 1"], ids=["rejected", "failing"])
def test_a_plugin_that_does_not_help_is_not_run_for_every_request(connect, still_lab, tmp_path, later):
    script = f"if [ $(wc -l < runs) = 1 ]; then {issue(token='expired')}; else {later}; fi"
    transport = connect(kubeconfig=kubeconfig(still_lab, plugin(tmp_path, script)))
    for _ in range(5):
        with pytest.raises(ApiError, match="log in again"):
            who(transport)
    assert runs(tmp_path) == 2


def test_of_several_files_the_first_wins_and_paths_are_relative_to_each(connect, still_lab, tmp_path, monkeypatch):
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir()
    second.mkdir()
    (tmp_path / "empty").touch()
    (second / "ca.crt").write_bytes(still_lab.ca_file.read_bytes())
    user = plugin(first, issue(token=still_lab.token))
    user["exec"]["command"] = "./plugin"
    (first / "config").write_text(yaml.safe_dump({**kubeconfig(still_lab, user), "clusters": None}))
    loser = {**kubeconfig(still_lab, {"token": "wrong"}), "current-context": "other"}
    loser["clusters"][0]["cluster"] = {"server": still_lab.server, "certificate-authority": "ca.crt"}
    (second / "config").write_text(yaml.safe_dump(loser))
    files = [tmp_path / "empty", tmp_path / "absent", first / "config", second / "config"]
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, files)))
    assert who(connect()) == "admin"


def test_a_broken_kubeconfig_is_not_quoted(connect, tmp_path):
    (tmp_path / "config").write_text("users:\n- token: hunter2: x\n")
    with pytest.raises(InputError, match="not valid YAML near line 2") as raised:
        connect(kubeconfig=str(tmp_path / "config"))
    assert "hunter2" not in str(raised.value)


def test_an_option_wins_over_the_kubeconfig(connect, scene):
    token = scene.lab.service_account_token(scene.namespace, "robot")
    assert who(connect(kubeconfig=str(scene.lab.kubeconfig), api_key=token)).endswith(":robot")


def test_a_token_wins_over_the_kubeconfigs_certificate(connect, still_lab):
    certificate, key = still_lab.client_certificate("ann")
    config = kubeconfig(still_lab, {"client-certificate": str(certificate), "client-key": str(key)})
    assert who(connect(kubeconfig=config)) == "ann"
    assert who(connect(kubeconfig=config, api_key=still_lab.token)) == "admin"


def test_variables_do_not_redirect_a_task_that_names_its_kubeconfig(connect, still_lab, proxy, monkeypatch):
    monkeypatch.setenv("K8S_AUTH_HOST", proxy.server)
    monkeypatch.setenv("K8S_AUTH_API_KEY", "another")
    assert who(connect(kubeconfig=str(still_lab.kubeconfig))) == "admin" and not proxy.requests


def test_an_unknown_certificate_authority_is_refused(connect, still_lab):
    with pytest.raises(ApiError, match=r"not trusted .* set ca_cert"):
        who(connect(host=still_lab.server, api_key="dummy"))


def test_a_certificate_for_another_name_is_refused_as_such(sweep, scene):
    config = yaml.safe_load(scene.lab.kubeconfig.read_text())
    config["clusters"][0]["cluster"]["tls-server-name"] = "another.invalid"

    result = sweep(kubeconfig=config)

    assert result.failed and "use an address that the certificate names" in result["msg"]


def test_a_pods_own_credentials_are_used_only_when_asked_for(connect, still_lab, tmp_path, monkeypatch):
    monkeypatch.setattr(credentials, "SERVICE_ACCOUNT", str(tmp_path))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", still_lab.server.rpartition(":")[2])
    (tmp_path / "ca.crt").write_bytes(still_lab.ca_file.read_bytes())
    (tmp_path / "token").write_text("about-to-be-rotated")
    with pytest.raises(InputError, match="There is no kubeconfig"):
        connect()
    transport = connect(in_cluster=True)
    (tmp_path / "token").write_text(still_lab.token + "\n")
    assert who(transport) == "admin"


@pytest.mark.parametrize("login", ["token", "tokenFile", "auth-provider"])
def test_each_kind_of_token_in_a_kubeconfig_is_sent(sweep, scene, tmp_path, login):
    (tmp_path / "token").write_text(f"{scene.lab.token}\n")
    provider = {"name": "gcp", "config": {"access-token": scene.lab.token, "expiry": in_seconds(3600)}}
    user = {login: {"token": scene.lab.token, "tokenFile": str(tmp_path / "token"), "auth-provider": provider}[login]}
    leaked = leak(scene)
    assert sweep(kubeconfig=kubeconfig(scene.lab, user))["changed"] and scene.gone(leaked)


def test_a_name_and_password_are_sent_as_basic_authentication(tmp_path):
    given = {"host": "https://127.0.0.1:1", "username": "ann", "password": "pass:word"}
    options = with_environment({"request_timeout": 30, "concurrency": 4, **given}, {})
    headers = credentials.Credentials(options, Deadline(60), str(tmp_path)).session().headers
    assert headers == (("Authorization", "Basic " + base64.b64encode(b"ann:pass:word").decode()),)
