"""The objects that a namespace needs for the gang wrapper to run."""

from __future__ import annotations

from typing import NamedTuple

from ..client.discovery import CONFIGMAPS, Endpoint
from ..model.json_object import Json
from ..model.resources import WholeResource

NAME = "noleak-gang-wrapper"
_MANAGED_BY, _MANAGER = "app.kubernetes.io/managed-by", "noleak.cluster"
_RBAC = "rbac.authorization.k8s.io"


class Part(NamedTuple):
    kind: str
    endpoint: Endpoint
    namespace: str
    # The fields that are kept as given. Others, such as an account's imagePullSecrets, are the operator's.
    content: Json

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{NAME}"

    @property
    def definition(self) -> Json:
        metadata = {"namespace": self.namespace, "name": NAME, "labels": {_MANAGED_BY: _MANAGER}}
        return {"apiVersion": self.endpoint.api_version, "kind": self.kind, "metadata": metadata, **self.content}


def is_ours(stored: WholeResource) -> bool:
    return stored.labels.get(_MANAGED_BY) == _MANAGER


def parts(namespace: str, script: str) -> list[Part]:
    """In the order of creation. The binding is last, so that no right is granted before the rest exists."""
    rules = [{"apiGroups": ["jobset.x-k8s.io"], "resources": ["jobsets"], "verbs": ["list", "delete"]}]
    binding = {
        "roleRef": {"apiGroup": _RBAC, "kind": "Role", "name": NAME},
        "subjects": [{"kind": "ServiceAccount", "name": NAME, "namespace": namespace}],
    }
    return [
        Part("ConfigMap", CONFIGMAPS, namespace, {"data": {NAME: script}}),
        Part("ServiceAccount", Endpoint("v1", "serviceaccounts"), namespace, {}),
        Part("Role", Endpoint(f"{_RBAC}/v1", "roles"), namespace, {"rules": rules}),
        Part("RoleBinding", Endpoint(f"{_RBAC}/v1", "rolebindings"), namespace, binding),
    ]
