"""Finds the API path of a kind. A failed discovery is an error, and never means "no such kind"."""

from __future__ import annotations

import threading
from typing import NamedTuple, cast
from urllib.parse import quote

from ..model.json_object import Json
from ..model.resources import Key
from .transport import ApiError, Transport


class Endpoint(NamedTuple):
    api_version: str
    plural: str
    namespaced: bool = True

    def path(self, namespace: str = "", name: str | None = None) -> str:
        parts = ["apis" if "/" in self.api_version else "api", *self.api_version.split("/")]
        if namespace and self.namespaced:
            parts += ["namespaces", namespace]
        parts += [self.plural] if name is None else [self.plural, name]
        # A blank name would address the whole collection.
        if any(part in ("", ".", "..") for part in parts):
            raise ValueError(f"not the address of an object: {parts}")
        return "/" + "/".join(quote(part, safe="") for part in parts)


PODS = Endpoint("v1", "pods")
EVENTS = Endpoint("v1", "events")
LEASES = Endpoint("coordination.k8s.io/v1", "leases")
CONFIGMAPS = Endpoint("v1", "configmaps")
NAMESPACES = Endpoint("v1", "namespaces", namespaced=False)
NODES = Endpoint("v1", "nodes", namespaced=False)
DAEMONSETS = Endpoint("apps/v1", "daemonsets")

_BUILT_IN = {
    ("", "Pod"): PODS,
    ("", "ConfigMap"): CONFIGMAPS,
    ("", "PersistentVolumeClaim"): Endpoint("v1", "persistentvolumeclaims"),
    ("", "ReplicationController"): Endpoint("v1", "replicationcontrollers"),
    ("", "Namespace"): NAMESPACES,
    ("", "Node"): NODES,
    ("batch", "Job"): Endpoint("batch/v1", "jobs"),
    ("batch", "CronJob"): Endpoint("batch/v1", "cronjobs"),
    ("coordination.k8s.io", "Lease"): LEASES,
    ("apps", "DaemonSet"): DAEMONSETS,
    ("apps", "Deployment"): Endpoint("apps/v1", "deployments"),
    ("apps", "ReplicaSet"): Endpoint("apps/v1", "replicasets"),
    ("apps", "StatefulSet"): Endpoint("apps/v1", "statefulsets"),
}


class Discovery:
    def __init__(self, transport: Transport):
        self._transport = transport
        self._documents: dict[str, Json | ApiError] = {}
        self._lock = threading.Lock()

    def endpoint(self, group: str, kind: str) -> Endpoint | None:
        """The kind's preferred endpoint, or None if the cluster does not have the kind."""
        if built_in := _BUILT_IN.get((group, kind)):
            return built_in
        failure = None
        for api_version in self._versions(group):
            try:
                resources = self._document(f"/{'apis' if group else 'api'}/{api_version}", "resources")
            except ApiError as error:
                failure = error
                continue
            for resource in resources:
                if resource["kind"] == kind and "/" not in resource["name"]:
                    return Endpoint(api_version, resource["name"], resource["namespaced"])
        if failure:
            raise failure
        return None

    def endpoint_of(self, key: Key) -> Endpoint:
        """For an object that has been read, so that the cluster is known to have its kind."""
        return cast(Endpoint, self.endpoint(key.group, key.kind))

    def path_of(self, key: Key) -> str:
        return self.endpoint_of(key).path(key.namespace, key.name)

    def _versions(self, group: str) -> list[str]:
        if not group:
            return ["v1"]
        # The server lists a group's versions with the preferred one first.
        served = [entry for entry in self._document("/apis", "groups") if entry["name"] == group]
        return [version["groupVersion"] for entry in served for version in entry["versions"]]

    def _document(self, path: str, field: str) -> list[Json]:
        with self._lock:
            if path not in self._documents:
                try:
                    self._documents[path] = self._transport.get(path)
                except ApiError as error:
                    self._documents[path] = ApiError(f"discovery failed at {path}: {error}")
            document = self._documents[path]
        if isinstance(document, ApiError):
            raise document
        if field not in document:
            raise ApiError(f"discovery failed at {path}: the reply has no {field}")
        return list(document[field] or ())
