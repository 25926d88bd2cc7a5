"""Answers the product's HTTP requests from a `MemoryApi`, with no socket. Any request can be made to fail."""

import io
import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from email.utils import formatdate
from http import HTTPStatus
from types import SimpleNamespace
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

_PATH = re.compile(
    r"/(?:api|apis(?=/[^/]+/))/(?P<version>v1|[^/]+/[^/]+)"
    r"(?:(?:/namespaces/(?P<namespace>[^/]+))?/(?P<plural>[^/]+)(?:/(?P<name>[^/]+)(?:/status|/log)?)?)?"
)


class Request(NamedTuple):
    method: str
    path: str
    body: dict | None
    time: float


@dataclass
class Fault:
    """For requests whose path and query match the pattern `path`. The first `after` of them pass."""

    path: str = ""
    method: str = "GET"
    after: int = 0
    times: float = float("inf")
    # The server answers with this status, and does nothing.
    status: int | None = None
    message: str = ""
    headers: dict = field(default_factory=dict)
    delay: float = 0
    # Called with the request before it is answered.
    before: Callable = lambda request: None

    def hits(self, request):
        if request.method != self.method or not re.search(self.path, request.path):
            return False
        self.after -= 1
        return 0 < -self.after <= self.times


class Reply(io.BytesIO):
    def __init__(self, status, headers, data):
        super().__init__(data)
        self.status, self.reason, self.headers = status, HTTPStatus(status).phrase, headers


class MemoryServer:
    def __init__(self, api):
        self._api = api
        self._faults = []
        self.requests = []
        # By the names of the pod and the container, and whether it is the previous one.
        self.logs = {}
        # How far the server's clock is ahead of the client's.
        self.clock_offset = 0

    def inject(self, **fault):
        self._faults.append(Fault(**fault))
        return self._faults[-1]

    def clear(self):
        self._faults.clear()

    @property
    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    def credentials(self):
        """What the product's `Transport` needs. This server stands in for the connection pool."""
        session = SimpleNamespace(pool=self, headers=())
        return SimpleNamespace(
            server="memory", url="", compresses=False, session=lambda: session, renew=lambda _: False
        )

    def urlopen(self, method, url, body, headers, **_):
        request = Request(method, url, body and json.loads(body), time.monotonic())
        self.requests.append(request)
        fault = next((fault for fault in self._faults if fault.hits(request)), Fault())
        fault.before(request)
        time.sleep(fault.delay)
        status, reply = (
            (fault.status, {"message": fault.message}) if fault.status else self._answer(request, headers["Accept"])
        )
        headers = {"Date": formatdate(time.time() + self.clock_offset, usegmt=True), **fault.headers}
        data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        return Reply(status, headers, data)

    def _answer(self, request, accept):
        url = urlsplit(request.path)
        if url.path == "/apis":
            return 200, {"groups": self._groups()}
        version, namespace, plural, name = _PATH.fullmatch(url.path).groups()
        resources = self._resources(version)
        if plural is None:
            return 200, {"resources": resources}
        (kind,) = (resource["kind"] for resource in resources if resource["name"] == plural)
        if request.method == "POST":
            if "name" in request.body["metadata"] and self._api.get(request.body):
                return 409, {"kind": "Status", "reason": "AlreadyExists", "message": "it exists already"}
            return 201, self._api.create(request.body)
        if name is None:
            items = self._api.list(version, kind, namespace, *parse_qs(url.query).get("labelSelector", ()))
            if "PartialObjectMetadata" in accept:
                items = [{"metadata": item["metadata"]} for item in items]
            return 200, {"metadata": {}, "items": items}
        metadata = {"namespace": namespace, "name": unquote(name)}
        obj = self._api.get({"apiVersion": version, "kind": kind, "metadata": metadata})
        if obj is None:
            return 404, {"details": {"name": unquote(name)}}
        if url.path.endswith(f"/{name}/log"):
            query = parse_qs(url.query)
            return 200, self.logs.get((name, *query["container"], "previous" in query), b"")
        return (200, obj) if request.method == "GET" else self._change(obj, request)

    def _change(self, obj, request):
        expected = request.body.get("preconditions") or request.body.get("metadata", {})
        if any(expected[key] != obj["metadata"][key] for key in ("uid", "resourceVersion") if key in expected):
            return 409, {}
        if request.method == "PATCH":
            return 200, self._api.patch(obj, request.body)
        deleted = self._api.delete(obj, request.body.get("gracePeriodSeconds"))
        self._api.collect_garbage_of(obj)
        return 200, deleted

    def _groups(self):
        versions = dict.fromkeys(version for version, _ in self._api.kinds if "/" in version)
        return [{"name": version.partition("/")[0], "versions": [{"groupVersion": version}]} for version in versions]

    def _resources(self, api_version):
        return [
            {"kind": kind, "name": f"{kind.lower()}s", "namespaced": namespaced}
            for (version, kind), namespaced in self._api.kinds.items()
            if version == api_version
        ]
