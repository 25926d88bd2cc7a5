"""A reverse proxy in front of moto that logs EC2 requests and injects faults."""

import contextlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import urllib3

ERROR = (
    "<Response><Errors><Error><Code>{}</Code><Message>Injected by the lab.</Message></Error></Errors>"
    "<RequestID>lab</RequestID></Response>"
)


@dataclass
class Request:
    action: str
    params: dict[str, str]  # As sent, such as {"InstanceId.1": "i-..."}.
    time: float  # Of arrival, by time.time().
    status: int | None = None  # Injected, or moto's; None while there is neither.

    @property
    def instance_ids(self) -> list[str]:
        return [value for key, value in self.params.items() if key.split(".")[0] == "InstanceId"]


@dataclass
class Rule:
    action: str | None = None
    status: int | None = None
    code: str | None = None
    times: int | None = None
    after: int = 0
    before: Callable[[Request], object] | None = None
    delay: float = 0.0
    # Instances to leave out of a listing, as EC2 does for a while after a launch.
    omit: tuple[str, ...] = ()
    matched: int = 0

    def claims(self, request: Request) -> bool:
        if self.action not in (None, request.action):
            return False
        self.matched += 1
        return self.matched > self.after and (self.times is None or self.matched <= self.after + self.times)


class Ec2Front(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, moto: str) -> None:
        super().__init__(("127.0.0.1", 0), _Exchange)
        self.requests: list[Request] = []
        self.rules: list[Rule] = []
        self._moto = urllib3.connection_from_url(moto, retries=False, timeout=None)
        self._callback_errors: list[Exception] = []
        self._lock = threading.Lock()
        self._closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self) -> None:
        self._closing.set()
        self.shutdown()
        self.server_close()
        self._moto.close()
        if self._callback_errors:  # A race that was never staged must not pass as a race that was survived.
            raise self._callback_errors[0]

    def answer(self, body: bytes, headers: dict[str, str]) -> tuple[int, bytes]:
        params = dict(parse_qsl(body.decode(), keep_blank_values=True))
        request = Request(params.get("Action", ""), params, time.time())
        with self._lock:
            self.requests.append(request)
            rule = next((each for each in self.rules if each.claims(request)), Rule())
        if rule.before:
            try:
                rule.before(request)
            except Exception as error:
                self._callback_errors.append(error)
        self._closing.wait(rule.delay)
        if rule.status or rule.code:
            request.status = rule.status or 400
            return request.status, ERROR.format(escape(rule.code or "InternalError")).encode()
        reply = self._moto.request("POST", "/", body=body, headers=headers)
        request.status = reply.status
        return reply.status, _without(rule.omit, reply.data) if rule.omit else reply.data


def _without(instances: tuple[str, ...], listing: bytes) -> bytes:
    document = ElementTree.fromstring(listing)
    for group in document.findall(".//{*}instancesSet"):
        for item in group.findall("{*}item"):
            if item.findtext("{*}instanceId") in instances:
                group.remove(item)
    return ElementTree.tostring(document)


class _Exchange(BaseHTTPRequestHandler):
    server: Ec2Front

    def do_POST(self) -> None:
        with contextlib.suppress(OSError, urllib3.exceptions.HTTPError):  # The client gave up, or the lab has ended.
            status, body = self.server.answer(self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers))
            self.send_response(status)
            self.send_header("Content-Type", "text/xml;charset=UTF-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        """Keep test output quiet: `requests` is the log."""
