"""Builders for workloads that behave alike on real kubelets and on the stand-in."""

from collections.abc import Iterable, Sequence
from typing import Any

Object = dict[str, Any]

GPU = "nvidia.com/gpu"
IMAGE = "localhost/busybox:lab"
MISSING_IMAGE = "localhost/missing:lab"  # Ends in ImagePullBackOff, as any image but IMAGE does.
# A container's first process ignores SIGTERM unless it has a handler.
RUN_UNTIL_SIGTERM = "trap 'exit 0' TERM; while :; do sleep 3600 & wait; done"


def pod(
    namespace: str,
    name: str,
    gpus: int = 0,
    node: str | None = None,
    labels: dict[str, str] | None = None,
    annotations: dict[str, str] | None = None,
    owners: Iterable[Object] = (),
    finalizers: Sequence[str] | None = None,
    script: str | None = None,
    exit_code: int | None = None,
    grace: int = 1,
    image: str = IMAGE,
    restart: str = "Never",
    gate: str | None = None,
) -> Object:
    """A pod that runs until SIGTERM, runs the shell `script`, or ends at once with `exit_code`."""
    if exit_code is not None:
        if script is not None:
            raise ValueError("give a pod a script or an exit code, not both")
        script = f"exit {exit_code}"
    container: Object = {"name": "main", "image": image, "command": ["/bin/sh", "-c", script or RUN_UNTIL_SIGTERM]}
    if gpus:
        container["resources"] = {"limits": {GPU: str(gpus)}}
    spec = {"containers": [container], "restartPolicy": restart, "terminationGracePeriodSeconds": grace}
    if node:
        spec["nodeName"] = node
    if gate:
        spec["schedulingGates"] = [{"name": gate}]
    metadata = _metadata(namespace, name, labels, annotations, owners, finalizers)
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def job(
    namespace: str,
    name: str,
    labels: dict[str, str] | None = None,
    annotations: dict[str, str] | None = None,
    owners: Iterable[Object] = (),
    **pod_options: Any,
) -> Object:
    """A Job of one pod, without retries. Labels, annotations and owners go on the Job alone."""
    template = pod(namespace, name, **pod_options)
    metadata = {key: value for key, value in template["metadata"].items() if key not in ("namespace", "name")}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": _metadata(namespace, name, labels, annotations, owners, None),
        "spec": {"backoffLimit": 0, "template": {"metadata": metadata, "spec": template["spec"]}},
    }


def owner_reference(obj: Object, controller: bool = True) -> Object:
    return {
        "apiVersion": obj["apiVersion"],
        "kind": obj["kind"],
        "name": obj["metadata"]["name"],
        "uid": obj["metadata"]["uid"],
        "controller": controller,
    }


def _metadata(
    namespace: str,
    name: str,
    labels: dict[str, str] | None,
    annotations: dict[str, str] | None,
    owners: Iterable[Object],
    finalizers: Sequence[str] | None,
) -> Object:
    owners = list(owners)
    references = []
    # The server allows one controller: a ready-made one, or else the first object.
    controlled = any(owner.get("controller") for owner in owners)
    for owner in owners:
        if "metadata" in owner:
            references.append(owner_reference(owner, controller=not controlled))
            controlled = True
        else:
            references.append(owner)
    optional = {
        "labels": dict(labels or {}),
        "annotations": dict(annotations or {}),
        "ownerReferences": references,
        "finalizers": list(finalizers or ()),
    }
    return {"namespace": namespace, "name": name, **{key: value for key, value in optional.items() if value}}
