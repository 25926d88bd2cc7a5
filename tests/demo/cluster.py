"""What the demo reads from Kubernetes, with the lab's client rather than the collection's."""

from lab import statuses
from lab.api import Api
from lab.objects import Object


def gpus_held(api: Api) -> int:
    pods = api.list("v1", "Pod")
    return sum(statuses.gpus_of(pod) for pod in pods if pod["spec"].get("nodeName") and not statuses.has_ended(pod))


def release_events(api: Api) -> list[Object]:
    return api.request("GET", "/api/v1/events?fieldSelector=reason=LeakReleased")["items"]


def fingerprint(api: Api) -> set[tuple[str, str | None]]:
    """Changes when work is created or deleted, or a release is recorded, but not when a kubelet updates a status."""
    found = [*api.list("v1", "Pod"), *api.list("batch/v1", "Job"), *release_events(api)]
    return {(each["metadata"]["uid"], each["metadata"].get("deletionTimestamp")) for each in found}
