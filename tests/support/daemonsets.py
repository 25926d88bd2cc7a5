"""DaemonSets for tests."""

import json

from lab import objects
from support.scene import in_seconds

# Each pod logs its life to a file that outlasts it. Its SIGTERM handler takes $CLEANUP seconds.
LOGGING = (
    'trap \'sleep $CLEANUP; echo "stop $POD" >> /out/$NODE; exit 0\' TERM; echo "start $POD" >> /out/$NODE; '
    "while :; do sleep 600 & wait; done"
)


def daemonset(namespace, name="validator", version="1", log_to=None, cleanup=0, spec=None, labels=None, **pod_options):
    pod = objects.pod(namespace, name, **{"restart": "Always", "script": LOGGING if log_to else None, **pod_options})
    container, labels = pod["spec"]["containers"][0], labels or {"app": name}
    container["env"] = [
        {"name": "VERSION", "value": version},
        {"name": "CLEANUP", "value": str(cleanup)},
        {"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
        {"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}},
    ]
    if log_to:
        pod["spec"]["volumes"] = [{"name": "out", "hostPath": {"path": str(log_to)}}]
        container["volumeMounts"] = [{"name": "out", "mountPath": "/out"}]
    template = {"metadata": {"labels": labels}, "spec": {**pod["spec"], **(spec or {})}}
    return {
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": {"namespace": namespace, "name": name},
        "spec": {"selector": {"matchLabels": labels}, "template": template},
    }


def deploy(scene, definition=None, **options):
    return scene.run("daemonset_redeploy", definition=definition, **options)


def uid(scene, obj):
    return scene.api.get(obj)["metadata"]["uid"]


def report(scene, node, heartbeat=0, **statuses):
    """Write the conditions that a validator's pod would."""
    said = [
        {"type": name, "status": status, "message": "Xid 79", "lastHeartbeatTime": in_seconds(heartbeat)}
        for name, status in statuses.items()
    ]
    scene.lab.kubectl("patch", "node", node, "--subresource=status", "-p", json.dumps({"status": {"conditions": said}}))
