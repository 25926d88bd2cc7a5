"""A TLS reverse proxy in front of a lab's API server that logs requests and injects faults."""

import contextlib
import gzip
import io
import json
import re
import socket
import socketserver
import ssl
import struct
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from email.utils import formatdate
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Self

import urllib3

from lab.kube import KubeLab
from lab.kubeconfig import write_kubeconfig

FAULTS = ("hang", "reset", "cut", "lose_reply", "trickle")
HOP_HEADERS = {"connection", "keep-alive", "transfer-encoding", "content-length", "host", "date"}
# Faults change the text of a reply, so it must not be compressed.
NOT_FORWARDED = {*HOP_HEADERS, "accept-encoding"}
# Where Kubernetes does not use the HTTP phrase.
STATUS_REASONS = {410: "Expired", 422: "Invalid", 500: "InternalError", 504: "Timeout"}


@dataclass
class Request:
    method: str
    path: str  # With the query.
    body: bytes
    headers: urllib3.HTTPHeaderDict
    time: float  # Of arrival, by time.time().
    status: int | None = None  # Injected, or the API server's; None while there is neither.

    def json(self):
        return json.loads(self.body)


@dataclass
class Rule:
    method: str | None = None
    path: str = ""
    times: int | None = None
    after: int = 0
    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    fault: str | None = None
    before: Callable[[Request], object] | None = None
    delay: float = 0.0
    clock_offset: float = 0
    gzip_share: float | None = None  # Compress the reply, and send this share of it as if it were all.
    matched: int = 0

    def claims(self, request: Request) -> bool:
        if self.method not in (None, request.method) or not re.search(self.path, request.path):
            return False
        self.matched += 1
        return self.matched > self.after and (self.times is None or self.matched <= self.after + self.times)


class FaultProxy:
    def __init__(self, lab: KubeLab) -> None:
        self._lab = lab
        self.requests: list[Request] = []
        self.most_concurrent = 0
        self._concurrent = 0
        self._rules: list[Rule] = []
        self._connections: set[socket.socket] = set()
        self._callback_errors: list[Exception] = []
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def __enter__(self) -> Self:
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(*self._lab.serving_certificate)
        self._upstream = urllib3.connection_from_url(
            self._lab.server, ca_certs=str(self._lab.ca_file), maxsize=128, retries=False, timeout=None
        )
        self._listener = _Server(("127.0.0.1", 0), self._serve_connection)
        port = self._listener.server_address[1]
        self.server = f"https://127.0.0.1:{port}"
        path = self._lab.dir / f"proxy-{port}.kubeconfig"
        self.kubeconfig = write_kubeconfig(path, self.server, self._lab.ca_file, self._lab.token)
        threading.Thread(target=self._listener.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._listener.shutdown()
        self._listener.server_close()
        for connection in self._connections.copy():
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self._upstream.close()
        self.kubeconfig.unlink(missing_ok=True)
        if self._callback_errors:  # A race that was never staged must not pass as a race that was survived.
            raise self._callback_errors[0]

    @property
    def writes(self) -> list[Request]:
        return [request for request in self.requests if request.method != "GET"]

    def inject(self, method: str | None = None, path: str = "", **effects) -> Rule:
        """Add a Rule. Of the rules that claim a request, the oldest applies; later ones do not count it."""
        rule = Rule(method, path, **effects)
        re.compile(path)
        if rule.fault not in (None, *FAULTS):
            raise ValueError(f"fault must be one of {', '.join(FAULTS)}, not {rule.fault!r}")
        if rule.fault and rule.status:
            raise ValueError("inject a status or a fault, not both")
        with self._lock:
            self._rules.append(rule)
        return rule

    def clear(self) -> None:
        """Forget the rules, the log and the peak of concurrency."""
        with self._lock:
            self._rules.clear()
            self.requests.clear()
            self.most_concurrent = 0

    def _serve_connection(self, plain: socket.socket, address: tuple, server: socketserver.BaseServer) -> None:
        with (
            contextlib.suppress(OSError, urllib3.exceptions.HTTPError),
            self._tls.wrap_socket(plain, server_side=True) as connection,
        ):
            self._connections.add(connection)
            try:
                _Exchange(self, connection, address, server)
            finally:
                self._connections.discard(connection)

    @contextlib.contextmanager
    def _in_flight(self, request: Request) -> Iterator[Rule]:
        with self._lock:
            self.requests.append(request)
            self._concurrent += 1
            self.most_concurrent = max(self.most_concurrent, self._concurrent)
            rule = next((each for each in self._rules if each.claims(request)), Rule())
        try:
            yield rule
        finally:
            with self._lock:
                self._concurrent -= 1


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256


class _Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, proxy: FaultProxy, *arguments) -> None:
        self.proxy = proxy
        super().__init__(*arguments)

    def answer(self) -> None:
        headers = urllib3.HTTPHeaderDict(self.headers.items())
        request = Request(self.command, self.path, self.read_body(), headers, time.time())
        # The reply goes out after the count has dropped, or the client's next request could overlap with it.
        with self.proxy._in_flight(request) as rule:
            if rule.before:
                try:
                    rule.before(request)
                except Exception as error:
                    self.proxy._callback_errors.append(error)
            self.proxy._closing.wait(rule.delay)
            if rule.fault == "hang":
                self.close_connection = True
                self.rfile.read()  # Until the client gives up, or the proxy closes.
                return None
            if rule.fault == "reset":
                return self.reset()
            response = _status_response(rule.status) if rule.status else self.forward(request)
            request.status = response.status
            endless = (
                not rule.fault
                and not rule.status
                and re.search(r"[?&](watch|follow)=(true|1)", self.path, re.IGNORECASE)
            )
            body = b"" if endless else response.read(decode_content=False)
        if rule.fault == "lose_reply":
            self.reset()
        elif endless:
            self.send_head(response, rule, {"Connection": "close"})
            with response:
                for chunk in response.stream(decode_content=False):
                    self.wfile.write(chunk)
        else:
            encoding = {}
            if rule.gzip_share:
                packed, encoding = gzip.compress(body), {"Content-Encoding": "gzip"}
                body = packed[: int(len(packed) * rule.gzip_share)]
            self.send_head(response, rule, {"Content-Length": str(len(body)), **encoding})
            self.send_body(body, rule.fault)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def forward(self, request: Request) -> urllib3.BaseHTTPResponse:
        return self.proxy._upstream.urlopen(
            request.method,
            request.path,
            body=request.body or None,
            headers={key: value for key, value in request.headers.items() if key.lower() not in NOT_FORWARDED},
            redirect=False,
            preload_content=False,
            decode_content=False,
        )

    def send_head(self, response: urllib3.BaseHTTPResponse, rule: Rule, framing: dict[str, str]) -> None:
        headers = urllib3.HTTPHeaderDict(
            [each for each in response.headers.items() if each[0].lower() not in HOP_HEADERS]
        )
        headers.update({"Date": formatdate(time.time() + rule.clock_offset, usegmt=True), **framing, **rule.headers})
        self.send_response_only(response.status)
        for key, value in headers.items():
            self.send_header(key, value)
        self.end_headers()

    def send_body(self, body: bytes, fault: str | None) -> None:
        if fault == "cut":
            self.wfile.write(body[: len(body) // 2])
            self.close_connection = True
        elif fault == "trickle":
            for index in range(len(body)):
                self.wfile.write(body[index : index + 1])
                self.proxy._closing.wait(1)
        else:
            self.wfile.write(body)

    def reset(self) -> None:
        # Closing with no time to linger sends RST in place of FIN.
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close_connection = True


def _status_response(code: int) -> urllib3.HTTPResponse:
    phrase = next((each.phrase for each in HTTPStatus if each == code), "Unknown")
    status = {
        "apiVersion": "v1",
        "kind": "Status",
        "metadata": {},
        "status": "Failure",
        "code": code,
        "reason": STATUS_REASONS.get(code, phrase.replace(" ", "")),
        "message": f"{phrase} (injected by the lab's proxy)",
    }
    body = io.BytesIO(json.dumps(status).encode())
    return urllib3.HTTPResponse(body, {"Content-Type": "application/json"}, code, preload_content=False)
