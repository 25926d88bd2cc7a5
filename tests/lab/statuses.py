"""What a kubelet would report about a node or a pod, for the stand-in."""

import re
from datetime import UTC, datetime

from lab.node_config import MAX_PODS
from lab.objects import GPU, IMAGE, Object


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def ready_node(gpus: int) -> Object:
    resources = {"cpu": "96", "memory": "1Ti", "pods": str(MAX_PODS), GPU: str(gpus)}
    conditions = [
        ("MemoryPressure", "False", "KubeletHasSufficientMemory"),
        ("DiskPressure", "False", "KubeletHasNoDiskPressure"),
        ("PIDPressure", "False", "KubeletHasSufficientPID"),
        ("Ready", "True", "KubeletReady"),
    ]
    times = {"lastHeartbeatTime": now(), "lastTransitionTime": now()}
    return {
        "capacity": resources,
        "allocatable": resources,
        "conditions": [{"type": kind, "status": value, "reason": why, **times} for kind, value, why in conditions],
    }


def is_ready(obj: Object) -> bool:
    return any(each["type"] == "Ready" and each["status"] == "True" for each in obj["status"].get("conditions", ()))


def has_ended(pod: Object) -> bool:
    return pod["status"]["phase"] in ("Succeeded", "Failed")


def gpus_of(pod: Object) -> int:
    limits = (each.get("resources", {}).get("limits", {}).get(GPU, "0") for each in pod["spec"]["containers"])
    # The server writes 1000 as 1k.
    return sum(int(limit.replace("k", "000").replace("M", "000000")) for limit in limits)


def rejected(requested: int, used: int, capacity: int) -> Object:
    shortage = f"{GPU}, requested: {requested}, used: {used}, capacity: {capacity}"
    message = f"Pod was rejected: Node didn't have enough resource: {shortage}"
    return {"phase": "Failed", "reason": f"OutOf{GPU}", "message": message, "startTime": now()}


def started(pod: Object) -> Object:
    restart = pod["spec"]["restartPolicy"]
    return _pod_status(pod, [_started_container(each, restart) for each in pod["spec"]["containers"]])


def stopped(pod: Object) -> Object:
    """After SIGTERM: running containers exit cleanly, and those that never ran count as killed."""
    containers = []
    for container in pod["status"].get("containerStatuses") or started(pod)["containerStatuses"]:
        state = container["state"]
        if "terminated" not in state:
            state = _terminated(0, state["running"]["startedAt"]) if "running" in state else _terminated(137, now())
        containers.append({**container, "state": state, "ready": False, "started": False})
    return _pod_status(pod, containers)


def recovered(pod: Object) -> Object:
    """The conditions again, after the node controller has marked the pods of a lost node as not ready."""
    return _pod_status(pod, pod["status"]["containerStatuses"])


def _started_container(container: Object, restart: str) -> Object:
    status = {"name": container["name"], "image": container["image"], "imageID": "", "restartCount": 0}
    status |= {"ready": False, "started": False}
    if container["image"] != IMAGE:
        message = f'Back-off pulling image "{container["image"]}"'
        return {**status, "state": {"waiting": {"reason": "ImagePullBackOff", "message": message}}}
    exits = re.fullmatch(r"exit (\d+)", (container.get("command") or [""])[-1])
    if not exits:
        return {**status, "ready": True, "started": True, "state": {"running": {"startedAt": now()}}}
    code = int(exits[1])
    if restart == "Always" or (restart == "OnFailure" and code):
        waiting = {"reason": "CrashLoopBackOff", "message": "back-off 10s restarting failed container"}
        return {**status, "restartCount": 1, "state": {"waiting": waiting}, "lastState": _terminated(code, now())}
    return {**status, "state": _terminated(code, now())}


def _terminated(code: int, since: str) -> Object:
    reason = "Error" if code else "Completed"
    return {"terminated": {"exitCode": code, "reason": reason, "startedAt": since, "finishedAt": now()}}


def _pod_status(pod: Object, containers: list[Object]) -> Object:
    states = [each["state"] for each in containers]
    if all("terminated" in state for state in states):
        phase = "Failed" if any(state["terminated"]["exitCode"] for state in states) else "Succeeded"
    elif any("waiting" in each["state"] and not each.get("lastState") for each in containers):
        phase = "Pending"
    else:
        phase = "Running"
    readiness = {"status": "True"}
    if not all(each["ready"] for each in containers):
        reason = {"Succeeded": "PodCompleted", "Failed": "PodFailed"}.get(phase, "ContainersNotReady")
        readiness = {"status": "False", "reason": reason}
    conditions = {each["type"]: each for each in pod["status"].get("conditions", ())}
    for kind in ("PodScheduled", "Initialized"):
        conditions.setdefault(kind, {"type": kind, "status": "True", "lastTransitionTime": now()})
    for kind in ("ContainersReady", "Ready"):
        conditions[kind] = {"type": kind, **readiness, "lastTransitionTime": now()}
    return {
        "phase": phase,
        "startTime": pod["status"].get("startTime") or now(),
        "conditions": list(conditions.values()),
        "containerStatuses": containers,
    }
