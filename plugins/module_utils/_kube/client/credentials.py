"""Turns credential options into a server address, a connection pool and request headers."""

from __future__ import annotations

import base64
import ipaddress
import os
import tempfile
import threading
import time
import urllib.request
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, unquote, urlsplit

from ..._core.deadline import Deadline
from ..._core.errors import InputError, NoleakError
from ..._core.files import read_file
from ..._core.packages import require
from ..._core.paths import is_plain_path
from ..._core.times import parse_time
from .exec_plugin import run_exec_plugin
from .kubeconfig import Context, load_context
from .pool import Proxy, Tls, open_pool

T = TypeVar("T")

SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"
_RENEW_BEFORE_EXPIRY = 30
# Credentials that are refused, or a plugin that fails, must not start a login for every request.
_PAUSE_BETWEEN_LOGINS = 10
_LOGIN_KEYS = ("token", "tokenFile", "username", "password", "exec", "auth-provider")
_CERTIFICATE_KEYS = ("client-certificate", "client-certificate-data", "client-key", "client-key-data")


class Session(NamedTuple):
    pool: Any
    headers: tuple[tuple[str, str], ...]
    renew_at: float


class Credentials:
    def __init__(self, options: Mapping[str, Any], deadline: Deadline, scratch_folder: str):
        self._options = options
        self._deadline = deadline
        self._scratch_folder = scratch_folder
        self._context = deadline.start(lambda: choose_context(options)).result()
        self._lock = threading.Lock()
        self._next_login = 0.0
        self._login_failure: InputError | None = None
        self.context_name = self._context.name
        self.url = self._context.cluster["server"]
        address = urlsplit(self.url)
        self.server = address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()
        self._is_local = _is_loopback(address.hostname or "")
        self.compresses = not self._context.cluster.get("disable-compression")
        self.verifies_server = not self._context.cluster.get("insecure-skip-tls-verify")
        self._session = self._log_in()

    def session(self) -> Session:
        session = self._session
        if time.time() >= session.renew_at:
            self.renew(session)
        return self._session

    def renew(self, stale: Session) -> bool:
        """Log in again, once for all threads. False if there is no newer session than `stale`."""
        if not self._context.user.keys() & {"exec", "tokenFile", "auth-provider"}:
            return False
        with self._lock:
            if self._session is stale and time.monotonic() >= self._next_login:
                try:
                    self._session, self._login_failure = self._log_in(), None
                except InputError as error:
                    self._login_failure = error
                self._next_login = time.monotonic() + _PAUSE_BETWEEN_LOGINS
            if self._login_failure:
                raise self._login_failure
            return self._session is not stale

    def _log_in(self) -> Session:
        user, renew_at = dict(self._context.user), float("inf")
        plugin = user.pop("exec", None)
        try:
            if plugin and not _has_login(user):
                cluster = self._in_time(self._cluster_for_plugin)
                issued = run_exec_plugin(plugin, cluster, self._deadline, self._options["request_timeout"])
                user.update(_as_user_entry(issued))
                if expiry := parse_time(issued.get("expirationTimestamp")):
                    # A short-lived token or a wrong clock must not start the plugin for every request.
                    renew_at = max(expiry - _RENEW_BEFORE_EXPIRY, time.time() + _RENEW_BEFORE_EXPIRY)
            authorization = self._in_time(lambda: self._authorization(user))
            pool = self._in_time(lambda: open_pool(self._tls(user), self._proxy(), self._options["concurrency"] + 1))
        except NoleakError:
            raise
        except Exception as error:
            # A library's message can quote the credentials.
            raise InputError(
                f"The credentials for {self.server} cannot be loaded ({type(error).__name__}); "
                "check that they work with kubectl."
            ) from None
        return Session(pool, self._headers(authorization, user), renew_at)

    def _in_time(self, function: Callable[[], T]) -> T:
        return self._deadline.start(function).result(self._options["request_timeout"])

    def _cluster_for_plugin(self) -> dict[str, Any]:
        cluster = dict(self._context.cluster)
        if authority := _content(cluster, "certificate-authority"):
            cluster["certificate-authority-data"] = base64.b64encode(authority).decode()
        return {**cluster, "proxy-url": self._options.get("proxy") or cluster.get("proxy-url")}

    def _authorization(self, user: dict[str, Any]) -> str | None:
        if "auth-provider" in user and (provided := self._ask_auth_provider(user["auth-provider"])):
            return provided
        if token := user.get("token") or (_content(user, "tokenFile") or b"").decode():
            return f"Bearer {token}"
        if user.keys() >= {"username", "password"}:
            login = f"{user['username']}:{user['password']}"
            return str(require("urllib3").util.make_headers(basic_auth=login)["authorization"])
        return None

    def _ask_auth_provider(self, provider: dict[str, Any]) -> str | None:
        """The kubernetes package renews these tokens. It is slow to import, so no other login waits for it."""
        configuration = require("kubernetes.client").Configuration()
        require("kubernetes.config.kube_config").KubeConfigLoader(
            {
                "current-context": "chosen",
                "contexts": [{"name": "chosen", "context": {"cluster": "chosen", "user": "chosen"}}],
                "clusters": [{"name": "chosen", "cluster": {}}],
                "users": [{"name": "chosen", "user": {"auth-provider": provider}}],
            },
            config_persister=self._context.save if self._options.get("persist_config") else None,
            temp_file_path=self._scratch_folder,
        ).load_and_set(configuration)
        # The key's name differs between versions of the package; there is only ever one.
        return next(iter(configuration.api_key.values()), None)

    def _tls(self, user: Mapping[str, Any]) -> Tls:
        cluster = self._context.cluster
        if not self.url.lower().startswith("https:"):
            return Tls(self.verifies_server)
        return Tls(
            self.verifies_server,
            cluster.get("tls-server-name"),
            self._as_file(cluster, "certificate-authority"),
            self._as_file(user, "client-certificate"),
            self._as_file(user, "client-key"),
        )

    def _as_file(self, entry: Mapping[str, Any], key: str) -> str | None:
        """OpenSSL takes only paths. A file is read here first, because its errors do not say which entry is wrong."""
        content = _content(entry, key)
        if content is None or f"{key}-data" not in entry:
            return entry.get(key)
        with tempfile.NamedTemporaryFile(dir=self._scratch_folder, delete=False) as file:
            file.write(content)
        return file.name

    def _proxy(self) -> Proxy | None:
        # As for kubectl, the environment's proxy is not for loopback.
        ambient = {} if self._is_local else urllib.request.getproxies_environment()
        named = self._options.get("proxy") or self._context.cluster.get("proxy-url")
        url = named or ambient.get(urlsplit(self.url).scheme)
        if not url:
            return None
        url = url if "://" in url else f"http://{url}"
        try:
            address = require("urllib3").util.parse_url(url)
        except ValueError:
            raise InputError("The proxy's address is not a URL; write it like http://proxy.example:3128.") from None
        no_proxy = self._options.get("no_proxy") or (None if named else ambient.get("no"))
        if require("requests.utils").should_bypass_proxies(self.url, no_proxy or ""):
            return None
        wanted = {key: value for key, value in (self._options.get("proxy_headers") or {}).items() if value}
        if address.auth:
            wanted.setdefault("proxy_basic_auth", unquote(address.auth))
        return Proxy(url, require("urllib3").util.make_headers(**wanted))

    def _headers(self, authorization: str | None, user: Mapping[str, Any]) -> tuple[tuple[str, str], ...]:
        headers = [("Authorization", authorization.strip())] if authorization else []
        headers += _impersonation(self._options, user)
        for name, value in headers:
            if not (value.isascii() and value.isprintable()):
                raise InputError(
                    f"The value for the {name} header has a line break or a non-ASCII character; remove it."
                )
        return tuple(headers)


def _has_login(user: Mapping[str, Any]) -> bool:
    """If so, client-go runs no plugin: plugin/pkg/client/auth/exec/exec.go, UpdateTransportConfig."""
    has_certificate = all(user.keys() & {key, f"{key}-data"} for key in ("client-certificate", "client-key"))
    return has_certificate or bool(user.keys() & {"token", "tokenFile"}) or user.keys() >= {"username", "password"}


def _content(entry: Mapping[str, Any], key: str) -> bytes | None:
    """What a kubeconfig's entry gives as `key`-data, or else in the file `key`."""
    if f"{key}-data" in entry:
        try:
            return base64.b64decode("".join(entry[f"{key}-data"].split()), validate=True)
        except ValueError:
            raise InputError(f"The {key}-data is not base64; encode the whole PEM file with base64.") from None
    if key not in entry:
        return None
    if not is_plain_path(entry[key]):
        raise InputError(f"The {key} is not the path of a file; save it in one, and give that file's path.")
    return read_file(entry[key], f"The {key} file {entry[key]}")


def _impersonation(options: Mapping[str, Any], user: Mapping[str, Any]) -> list[tuple[str, str]]:
    headers = [("Impersonate-Uid", user["as-uid"])] if "as-uid" in user else []
    groups = options.get("impersonate_groups") or user.get("as-groups") or []
    headers += [("Impersonate-Group", group) for group in groups]
    for key, values in user.get("as-user-extra", {}).items():
        headers += [(f"Impersonate-Extra-{quote(str(key), safe='')}", value) for value in values or ()]
    if acting_as := options.get("impersonate_user") or user.get("as"):
        return [("Impersonate-User", acting_as), *headers]
    if headers:
        raise InputError(
            "Groups, a UID or extra fields are to be impersonated, but no user; set impersonate_user, or the "
            "kubeconfig's field 'as'."
        )
    return []


def _as_user_entry(issued: Mapping[str, Any]) -> dict[str, str]:
    entry = {"token": issued["token"]} if issued.get("token") else {}
    for key, field in (("client-certificate-data", "clientCertificateData"), ("client-key-data", "clientKeyData")):
        if issued.get(field):
            entry[key] = base64.b64encode(issued[field].encode()).decode()
    return entry


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def choose_context(options: Mapping[str, Any]) -> Context:
    def given(*names: str) -> bool:
        return all(options.get(name) for name in names)

    if options.get("in_cluster"):
        context = _in_cluster_context()
    elif given("host") and (given("api_key") or given("username", "password") or given("client_cert", "client_key")):
        context = Context("", {}, {}, lambda: None)
    else:
        context = load_context(options.get("kubeconfig"), options.get("context"))
    _override(context, options)
    server = str(context.cluster.get("server") or "").strip().rstrip("/")
    context.cluster["server"] = server = server if "://" in server else f"https://{server}"
    try:
        address = urlsplit(server)
        usable = address.scheme in ("http", "https") and bool(address.hostname) and address.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError("The API server's address is not a URL; write it like https://cluster.example:6443.")
    return context


def _in_cluster_context() -> Context:
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT")
    if not host or not port or not os.path.exists(f"{SERVICE_ACCOUNT}/token"):
        raise InputError("in_cluster is true, but this is not a pod with a service account token; use a kubeconfig.")
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    cluster = {"server": server, "certificate-authority": f"{SERVICE_ACCOUNT}/ca.crt"}
    return Context("", cluster, {"tokenFile": f"{SERVICE_ACCOUNT}/token"}, lambda: None)


def _override(context: Context, options: Mapping[str, Any]) -> None:
    """Options such as `host` and `api_key` override the kubeconfig."""
    if options.get("host"):
        context.cluster["server"] = options["host"]
    if options.get("validate_certs") is not None:
        context.cluster["insecure-skip-tls-verify"] = not options["validate_certs"]
    for option, entry, key in (
        ("ca_cert", context.cluster, "certificate-authority"),
        ("client_cert", context.user, "client-certificate"),
        ("client_key", context.user, "client-key"),
    ):
        if options.get(option):
            entry.pop(f"{key}-data", None)
            path = os.path.expanduser(options[option])
            entry[key] = os.path.abspath(path) if is_plain_path(path) else path
    login = {}
    if options.get("api_key"):
        login = {"token": options["api_key"].strip()}
    elif options.get("username") and options.get("password"):
        login = {"username": options["username"], "password": options["password"]}
    if login:
        # The server prefers a certificate to a token. The kubeconfig's certificate would override the given login.
        replaced = _LOGIN_KEYS if options.get("client_cert") else _LOGIN_KEYS + _CERTIFICATE_KEYS
        context.user = {**{key: value for key, value in context.user.items() if key not in replaced}, **login}
