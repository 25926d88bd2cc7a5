"""The objects of a cluster in a dictionary, with the methods of the lab's `Api`. No controller runs."""

import copy
import itertools

from support.scene import in_seconds

BUILT_IN = {
    "v1": ("Pod", "ConfigMap", "Secret", "Event", "PersistentVolumeClaim", "ReplicationController"),
    "batch/v1": ("Job", "CronJob"),
    "apps/v1": ("DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"),
    "coordination.k8s.io/v1": ("Lease",),
    "resource.k8s.io/v1": ("ResourceClaim",),
}


class MemoryApi:
    def __init__(self):
        self._objects = {}
        self._numbers = itertools.count(1)
        # {(apiVersion, kind): whether it is namespaced}. A custom kind is installed with its first object.
        self.kinds = {(version, kind): True for version, kinds in BUILT_IN.items() for kind in kinds}
        self.kinds.update({("v1", "Namespace"): False, ("v1", "Node"): False})
        self.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "gpu-1"}, "status": _READY})

    def namespace(self, name="team", annotations=None):
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "annotations": annotations}})
        return name

    def create(self, obj):
        number, metadata = next(self._numbers), obj["metadata"]
        assigned = {
            "name": metadata.get("name") or f"{metadata['generateName']}{number}",
            "uid": f"aaaaaaaa-0000-4000-8000-{number:012}",
            "creationTimestamp": in_seconds(0),
        }
        obj = _merged({"status": {"phase": "Pending"}} if obj["kind"] == "Pod" else {}, obj)
        obj = _merged(obj, {"metadata": assigned})
        assert _address(obj) not in self._objects, f"{_address(obj)} exists already"
        self.kinds.setdefault((obj["apiVersion"], obj["kind"]), "namespace" in metadata)
        return self._store(obj)

    def create_many(self, objs):
        return [self.create(obj) for obj in objs]

    def get(self, obj):
        return copy.deepcopy(self._objects.get(_address(obj)))

    def list(self, api_version, kind, namespace=None, label_selector=None):
        """The selector is `name` or `name=value`."""
        found = [
            obj
            for (*of, place, _), obj in self._objects.items()
            if of == [api_version, kind] and namespace in (None, place)
        ]
        if label_selector:
            name, _, value = label_selector.partition("=")
            labels = ((obj, obj["metadata"].get("labels", {})) for obj in found)
            found = [obj for obj, has in labels if name in has and value in ("", has[name])]
        return copy.deepcopy(found)

    def everything(self):
        return copy.deepcopy(list(self._objects.values()))

    def patch(self, obj, merge_patch):
        return self._store(_merged(self._objects[_address(obj)], merge_patch))

    def set_status(self, obj, status):
        return self.patch(obj, {"status": status})

    def delete(self, obj, grace=None):
        """What it owns stays. A pod with a grace period stays too, because no kubelet confirms its end."""
        current = self.get(obj)
        if current["kind"] != "Pod" or not current["spec"].get("nodeName") or _has_ended(current):
            grace = 0
        elif grace is None:
            grace = current["spec"]["terminationGracePeriodSeconds"]
        return self.patch(
            obj, {"metadata": {"deletionTimestamp": in_seconds(grace), "deletionGracePeriodSeconds": grace}}
        )

    def delete_halfway(self, pod):
        """As the server leaves a pod if the client of a delete without a grace period goes away."""
        metadata = self._objects[_address(pod)]["metadata"]
        metadata.update(deletionTimestamp=in_seconds(0), deletionGracePeriodSeconds=0)
        return self.get(pod)

    def collect_garbage_of(self, owner):
        """Delete what `owner` leaves without any owner, as the garbage collector does."""
        for obj in self.everything():
            owners = {reference["uid"] for reference in obj["metadata"].get("ownerReferences", ())}
            if owner["metadata"]["uid"] in owners and self.get(obj):
                if owners.isdisjoint(each["metadata"]["uid"] for each in self._objects.values()):
                    self.delete(obj)
                    self.collect_garbage_of(obj)

    def _store(self, obj):
        obj = _merged(obj, {"metadata": {"resourceVersion": str(next(self._numbers))}})
        self._objects[_address(obj)] = obj
        if obj["metadata"].get("deletionGracePeriodSeconds") == 0 and not obj["metadata"].get("finalizers"):
            del self._objects[_address(obj)]
        return copy.deepcopy(obj)


_READY = {"conditions": [{"type": "Ready", "status": "True"}]}


def _address(obj):
    return obj["apiVersion"], obj["kind"], obj["metadata"].get("namespace"), obj["metadata"]["name"]


def _has_ended(pod):
    return pod["status"]["phase"] in ("Succeeded", "Failed")


def _merged(target, patch):
    """A JSON merge patch (RFC 7386)."""
    if not isinstance(patch, dict):
        return copy.deepcopy(patch)
    target = target if isinstance(target, dict) else {}
    changed = {key: _merged(target.get(key), value) for key, value in patch.items()}
    return {key: value for key, value in {**target, **changed}.items() if value is not None}
