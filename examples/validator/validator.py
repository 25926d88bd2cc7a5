"""A node validator that runs a GPU check in a helper pod, and leaves none behind.

SIGTERM runs the `finally` block. If the process is killed outright, the owner mark lets orphan_sweep remove the helper.
"""

from __future__ import annotations

import os
import time
from datetime import datetime, timezone
from typing import Any

from kubernetes import client, config
from noleak_sigterm import exit_on_sigterm

CONDITION = "GpuFault"
SECONDS_BETWEEN_CHECKS = 3600


def helper_pod(name: str) -> dict[str, Any]:
    me = "/".join(os.environ[variable] for variable in ("POD_NAMESPACE", "POD_NAME", "POD_UID"))
    check = {
        "name": "check",
        "image": os.environ["CHECK_IMAGE"],
        "command": ["/bin/sh", "-c", os.environ["CHECK_COMMAND"]],
        "resources": {"limits": {"nvidia.com/gpu": "1"}},
    }
    return {
        "metadata": {"name": name, "annotations": {"noleak.cluster/owner": f"pod:./{me}"}},
        "spec": {"nodeName": os.environ["NODE_NAME"], "restartPolicy": "Never", "containers": [check]},
    }


def check_passes(api: Any) -> bool:
    namespace, name = os.environ["POD_NAMESPACE"], f"gpu-check-{os.environ['NODE_NAME']}"
    try:
        api.create_namespaced_pod(namespace, helper_pod(name))
        while (phase := api.read_namespaced_pod(name, namespace).status.phase) not in ("Succeeded", "Failed"):
            time.sleep(1)
        return bool(phase == "Succeeded")
    finally:
        api.delete_collection_namespaced_pod(namespace, field_selector=f"metadata.name={name}")


def report(api: Any, *, faulty: bool) -> None:
    condition = {
        "type": CONDITION,
        "status": str(faulty),
        "reason": "CheckFailed" if faulty else "CheckPassed",
        "lastHeartbeatTime": datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ"),
    }
    api.patch_node_status(os.environ["NODE_NAME"], {"status": {"conditions": [condition]}})


def main() -> None:
    exit_on_sigterm()
    config.load_config()
    api = client.CoreV1Api()
    while True:
        report(api, faulty=not check_passes(api))
        time.sleep(SECONDS_BETWEEN_CHECKS)


if __name__ == "__main__":
    main()
