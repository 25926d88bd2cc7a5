"""A small, thread-safe Kubernetes client. It shares no code with the collection, so tests can trust it as a witness."""

import json
import secrets
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import urllib3

from lab.wait import until

Object = dict[str, Any]
Objects = list[Object]
THREADS = 16


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status


class Api:
    def __init__(self, server: str, token: str, ca_file: Path) -> None:
        self._headers = {"Authorization": f"Bearer {token}", "Accept": "application/json", "User-Agent": "noleak-lab"}
        self._pool = urllib3.connection_from_url(
            server,
            ca_certs=str(ca_file),
            maxsize=4 * THREADS,
            timeout=60,
            # A server that is starting, or has a new custom resource, asks for patience with a 429.
            retries=urllib3.Retry(total=10, connect=0, read=0, other=0, status_forcelist=[429], allowed_methods=None),
        )
        self._discovered: dict[str, Objects] = {}

    def request(self, method: str, path: str, body: object = None) -> Object:
        """PATCH sends a merge patch, or a JSON patch if `body` is a list. A plain-text reply becomes {"text": ...}."""
        content_type = "application/json"
        if method == "PATCH":
            content_type = "application/json-patch+json" if isinstance(body, list) else "application/merge-patch+json"
        response = self._pool.urlopen(
            method,
            path,
            body=None if body is None else json.dumps(body).encode(),
            headers={**self._headers, "Content-Type": content_type},
        )
        if response.status >= 400:
            raise ApiError(response.status, f"{method} {path}: {response.data.decode(errors='replace')}")
        if "json" not in response.headers.get("Content-Type", ""):
            return {"text": response.data.decode(errors="replace")}
        return json.loads(response.data)

    def create(self, obj: Object) -> Object:
        return self.request("POST", self._collection_of(obj), obj)

    def create_many(self, objs: Iterable[Object]) -> Objects:
        with ThreadPoolExecutor(THREADS) as pool:
            return [*pool.map(self.create, objs)]

    def get(self, obj: Object) -> Object | None:
        path = self._path(obj)
        try:
            return self.request("GET", path)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def list(
        self, api_version: str, kind: str, namespace: str | None = None, label_selector: str | None = None
    ) -> Objects:
        path = self._collection(api_version, kind, namespace)
        query = {"limit": 2000, "labelSelector": label_selector or ""}
        items: Objects = []
        while True:
            page = self.request("GET", f"{path}?{urlencode(query)}")
            items += ({"apiVersion": api_version, "kind": kind, **item} for item in page["items"])
            query["continue"] = page["metadata"].get("continue")
            if not query["continue"]:
                return items

    def watch(self, api_version: str, kind: str) -> Iterator[tuple[str, Object]]:
        """Yield ("ADDED", object) for all that exist, then each change, until the server ends the watch."""
        path = self._collection(api_version, kind, None) + "?watch=true&resourceVersion=0"
        timeout = urllib3.Timeout(connect=10, read=None)
        with self._pool.urlopen("GET", path, headers=self._headers, preload_content=False, timeout=timeout) as stream:
            if stream.status != 200:
                raise ApiError(stream.status, f"GET {path}")
            for line in stream:
                event = json.loads(line)
                if event["type"] == "ERROR":
                    return
                yield event["type"], event["object"]

    def patch(self, obj: Object, merge_patch: Object) -> Object:
        return self.request("PATCH", self._path(obj), merge_patch)

    def set_status(self, obj: Object, status: Object) -> Object:
        subresource = self._resource(obj["apiVersion"], obj["kind"])["name"] + "/status"
        separate = any(each["name"] == subresource for each in self._discovered[obj["apiVersion"]])
        return self.request("PATCH", self._path(obj) + ("/status" if separate else ""), {"status": status})

    def delete(self, obj: Object, grace: int | None = None, propagation: str = "Background") -> Object:
        return self.request("DELETE", self._path(obj), {"gracePeriodSeconds": grace, "propagationPolicy": propagation})

    def namespace(self, prefix: str = "t", annotations: dict[str, str] | None = None) -> str:
        name = f"{prefix}-{secrets.token_hex(4)}"
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "annotations": annotations}})
        return name

    def close(self) -> None:
        self._pool.close()

    def _path(self, obj: Object) -> str:
        if not (name := obj["metadata"].get("name")):
            raise ValueError("an object without a name would address its whole collection")
        return f"{self._collection_of(obj)}/{quote(name, safe='')}"

    def _collection_of(self, obj: Object) -> str:
        return self._collection(obj["apiVersion"], obj["kind"], obj["metadata"].get("namespace") or "default")

    def _collection(self, api_version: str, kind: str, namespace: str | None) -> str:
        resource = self._resource(api_version, kind)
        scope = f"/namespaces/{namespace}" if namespace and resource["namespaced"] else ""
        return f"{_root(api_version)}{scope}/{resource['name']}"

    def _resource(self, api_version: str, kind: str) -> Object:
        def look_up() -> Object | None:
            resources = self._discovered.get(api_version, ())
            return next((each for each in resources if each["kind"] == kind and "/" not in each["name"]), None)

        def rediscover() -> Object | None:
            try:
                self._discovered[api_version] = self.request("GET", _root(api_version))["resources"]
            except ApiError as error:
                if error.status != 404:
                    raise
            return look_up()

        try:
            # A new custom resource takes a moment to show up in discovery.
            return look_up() or until(rediscover, timeout=5)
        except TimeoutError:
            raise ApiError(404, f"the server has no kind {kind} in {api_version}") from None


def _root(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
