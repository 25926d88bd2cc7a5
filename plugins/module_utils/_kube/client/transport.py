"""Raw JSON to and from the API server, with a time limit on every call."""

from __future__ import annotations

import json
import re
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlencode

from ..._core.deadline import Deadline
from ..._core.errors import InputError, NoleakError, TryAgain
from ..._core.packages import require
from ..._core.retry import with_retries
from ..._core.text import printable
from ..._core.times import format_duration, parse_http_date
from ..._net.tls import advice_on_certificate, is_refused_certificate
from ..model.json_object import Json, parse_json, without_managed_fields
from .credentials import Credentials, Session
from .pages import HEAD, OnHead, Pages

T = TypeVar("T")

PAGE_SIZE = 500
_READ_ATTEMPTS = 5
# An extension often depends on a service of its own, which can stay down while the API server is well.
_EXTENSION_READ_ATTEMPTS = 3
_EXTENSION = re.compile(r"/apis/(?![^/]+\.k8s\.io/)[^/]+\.")
_LIST_RESTARTS = 3
_TIME_TO_SEND = 0.003
_NO_ANSWER = 0
_RETRYABLE = frozenset({_NO_ANSWER, 408, 429, 500, 502, 503, 504})
_NOT_A_MATTER_OF_RIGHTS = ("quota", "admission", " violates ", "not found", "PriorityClass")
_NOT_AUTHORIZED = re.compile(r'User "[^"]*" cannot \w+ resource "')
RIGHTS_ADVICE = "grant that right or narrow the scope"
# Kubernetes checks this right outside all namespaces, and refuses with 422 in the place of 403.
_CLAIM_BINDING = "resourceclaims/binding"
_JSON = "application/json"
_METADATA_LIST = f"{_JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{_JSON}"


class ApiError(NoleakError):
    def __init__(self, message: str, status: int = _NO_ANSWER, body: Json | None = None, retry_after: float = 0.0):
        super().__init__(message)
        self.status = status
        self.body = body or {}
        self.retry_after = retry_after

    @property
    def retryable(self) -> bool:
        return self.status in _RETRYABLE

    @property
    def lacks_a_right(self) -> bool:
        return _lacks_a_right(self.status, str(self.body.get("message")))

    @property
    def is_failed_conversion(self) -> bool:
        """The server could not convert some stored object. Reads that do not include that object still work."""
        return self.status == 500 and "conversion webhook for" in str(self.body.get("message"))

    @property
    def is_cache_down(self) -> bool:
        """The server has no cache of this kind. It then answers a list by label with 429, but serves a plain list."""
        return self.status == 429 and "storage is (re)initializing" in str(self.body.get("message"))

    def proves_absent(self, name: str) -> bool:
        """A proxy or a starting server also answers 404, but does not name the object."""
        details = self.body.get("details")
        return self.status == 404 and isinstance(details, dict) and details.get("name") == name


def _lacks_a_right(status: int, message: str) -> bool:
    """An admission rule or a quota also answers 403. Their words can be part of a name, too."""
    is_other = any(cause in message for cause in _NOT_A_MATTER_OF_RIGHTS) and not _NOT_AUTHORIZED.search(message)
    return status == 403 and not is_other


class _FinalError(ApiError):
    retryable = False


class _TooSlowError(ApiError):
    pass


class _Reply(NamedTuple):
    status: int
    reason: str
    headers: Mapping[str, str]
    data: bytes


class Transport:
    def __init__(self, credentials: Credentials, deadline: Deadline, request_timeout: float):
        self._credentials = credentials
        self._deadline = deadline
        self._request_timeout = request_timeout
        self._urllib3 = require("urllib3")
        self._clock_offset: float | None = None
        self._quiet_until = 0.0
        # urllib3 would warn at every request. The module warns once.
        warnings.simplefilter("ignore", self._urllib3.exceptions.InsecureRequestWarning)

    @property
    def server(self) -> str:
        return str(self._credentials.server)

    def now(self) -> float | None:
        """The server's time, never ahead of it; None until it has answered."""
        return None if self._clock_offset is None else time.monotonic() + self._clock_offset

    def get(self, path: str) -> Json:
        return self._read(path, _JSON)

    def get_bytes(self, path: str, limit: float) -> bytes:
        """One attempt of at most `limit` seconds, for what is not JSON."""
        return self._exchange("GET", path, {"Accept": "*/*"}, limit=min(limit, self._request_timeout))

    def list(
        self, path: str, reduce: Callable[[Json], T], query: Mapping[str, str], *, metadata_only: bool = False
    ) -> list[T]:
        """The whole list, or an error. To save memory, only what `reduce` returns for each item is kept."""
        accept = _METADATA_LIST if metadata_only else _JSON
        for restarts_left in reversed(range(_LIST_RESTARTS + 1)):
            try:
                return [reduce(item) for page in self._pages(path, query, accept) for item in page]
            except ApiError as error:
                if error.status != 410 or not restarts_left:
                    raise
        raise AssertionError

    def write(self, method: str, path: str, body: Json, content_type: str = _JSON) -> Json:
        """One attempt. The executor decides on a retry, after it has read the object again."""
        headers = {"Accept": _JSON, "Content-Type": content_type}
        return self._parse(self._exchange(method, path, headers, json.dumps(body).encode()))

    def _pages(self, path: str, query: Mapping[str, str], accept: str) -> Iterator[Any]:
        def address(token: str) -> str:
            return f"{path}?{urlencode({**query, 'limit': PAGE_SIZE, **({'continue': token} if token else {})})}"

        def get(token: str, on_head: OnHead) -> bytes:
            return self._exchange("GET", address(token), {"Accept": accept}, on_head=on_head)

        def fetch() -> bytes:
            body = pages.fetch(token)
            if token:
                # No other thread runs while JSON is parsed, so the next request has to leave before that begins.
                time.sleep(_TIME_TO_SEND)
            return without_managed_fields(body)

        pages, token = Pages(get, self._deadline), ""
        while True:
            page = self._read(address(token), accept, fetch)
            if "items" not in page or not isinstance(page.get("metadata"), dict):
                raise _FinalError(
                    f"{self._credentials.server} did not answer with a list; check that it is the API server"
                )
            yield page["items"] or ()
            # Otherwise two parsed pages would be in memory at once.
            (page["items"] or []).clear()
            token = page["metadata"].get("continue")
            if not token:
                return

    def _read(self, url: str, accept: str, fetch: Callable[[], bytes] | None = None) -> Json:
        is_extension = bool(_EXTENSION.match(url))

        def once() -> Json:
            try:
                return self._parse(fetch() if fetch else self._exchange("GET", url, {"Accept": accept}))
            except ApiError as error:
                will_last = (
                    error.is_failed_conversion
                    or (error.is_cache_down and "labelSelector=" in url)
                    or (is_extension and isinstance(error, _TooSlowError))
                )
                if will_last or not error.retryable:
                    raise
                throttled = error.status == 429
                raise TryAgain(str(error), after=error.retry_after, throttled=throttled, final_error=error) from None

        attempts = _EXTENSION_READ_ATTEMPTS if is_extension else _READ_ATTEMPTS
        return with_retries(once, self._deadline, most_failures=attempts, until_timeout=False)

    def _parse(self, body: bytes) -> Json:
        try:
            parsed = parse_json(body)
        except ValueError:
            parsed = None
        if not isinstance(parsed, dict):
            raise ApiError(f"the reply from {self._credentials.server} is cut off or is not JSON")
        return parsed

    def _exchange(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None = None,
        limit: float = 0,
        on_head: OnHead | None = None,
    ) -> bytes:
        limit = limit or self._request_timeout
        if method == "GET":
            self._deadline.sleep(self._quiet_until - time.monotonic())
        try:
            session = self._credentials.session()
            response = self._send(session, method, url, headers, body, limit, on_head)
            if response.status == 401 and self._credentials.renew(session):
                response = self._send(self._credentials.session(), method, url, headers, body, limit, on_head)
        except InputError as error:
            raise _FinalError(str(error), 401) from None
        if 200 <= response.status < 300:
            if server_time := parse_http_date(response.headers.get("Date", "")):
                self._clock_offset = server_time - time.monotonic()
            return response.data
        raise self._refusal(response)

    def _send(
        self,
        session: Session,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None,
        limit: float,
        on_head: OnHead | None,
    ) -> _Reply:
        fields = self._urllib3.response.HTTPHeaderDict({"User-Agent": "noleak.cluster", **headers})
        for name, value in session.headers:
            fields.add(name, value)
        # Also on loopback: a compressed page fits into the socket's buffer, so it arrives while the last is parsed.
        if self._credentials.compresses:
            fields["Accept-Encoding"] = "gzip"
        server = self._credentials.server

        def request() -> _Reply:
            settings = {"timeout": limit + 1, "retries": False, "redirect": False, "preload_content": False}
            response = session.pool.urlopen(method, self._credentials.url + url, body=body, headers=fields, **settings)
            head = response.read(HEAD) if on_head and response.status == 200 else b""
            if on_head:
                on_head(head)
            return _Reply(response.status, response.reason, response.headers, head + response.read())

        try:
            return self._deadline.start(request).result(limit)
        except TimeoutError:
            raise _TooSlowError(f"{server} gave no answer in {format_duration(limit)}; check the network") from None
        except (self._urllib3.exceptions.HTTPError, OSError) as error:
            cause = _root_cause(error)
            if is_refused_certificate(cause):
                advice = advice_on_certificate(cause, "ca_cert")
                raise _FinalError(f"the certificate of {server} is not trusted ({cause}); {advice}") from None
            if "Tunnel connection failed: 407" in cause:
                raise _FinalError(
                    f"the proxy to {server} wants a valid name and password; put them in proxy or proxy_headers"
                ) from None
            via = " through the proxy" if isinstance(error, self._urllib3.exceptions.ProxyError) else ""
            raise ApiError(
                f"the connection to {server}{via} failed ({cause}); check the address and the network"
            ) from None

    def _refusal(self, response: _Reply) -> ApiError:
        try:
            body = self._parse(response.data)
        except ApiError:
            body = {}
        status, said = response.status, printable(body.get("message") or response.reason, 400)
        retry_after = self._retry_after(response.headers)
        if status == 401:
            message = f"{self._credentials.server} rejected the credentials, which are expired or wrong; log in again"
        elif status in (403, 422) and _CLAIM_BINDING in str(body.get("message")):
            message = (
                f"since Kubernetes 1.36, deallocating a claim needs the right to patch {_CLAIM_BINDING} in the API "
                "group resource.k8s.io; grant it with a ClusterRoleBinding, because a RoleBinding does not count"
            )
        elif _lacks_a_right(status, said):
            message = f"{said}; {RIGHTS_ADVICE}"
        else:
            message = f"the server answered {status} ({said})"
        error = ApiError(message, status, body, retry_after)
        if status == 429 and not error.is_cache_down:
            quiet_until = time.monotonic() + min(retry_after, self._deadline.remaining / 2)
            self._quiet_until = max(self._quiet_until, quiet_until)
        return error

    def _retry_after(self, headers: Mapping[str, str]) -> float:
        value = headers.get("Retry-After", "").strip()
        if value.isascii() and value.isdigit():
            return float(value[:9])
        until, now = parse_http_date(value), parse_http_date(headers.get("Date", ""))
        return max(0.0, until - now) if until and now else 0.0


def _root_cause(error: BaseException) -> str:
    while inner := error.__cause__ or next((arg for arg in error.args if isinstance(arg, BaseException)), None):
        error = inner
    return printable(getattr(error, "strerror", None) or error, 200)
