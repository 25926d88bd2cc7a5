"""A pod with the bulk of a real one: about 5 KB of JSON, once the server has added its status and managed fields."""

from lab import objects
from lab.objects import Object

SETTINGS = {"NCCL_DEBUG": "WARN", "NCCL_SOCKET_IFNAME": "eth0", "MASTER_PORT": "29500", "OMP_NUM_THREADS": "8"}


def training_pod(namespace: str, name: str, app: str, **options: object) -> Object:
    labels = {"app": app, "app.kubernetes.io/part-of": "training", "example.com/team": namespace}
    pod = objects.pod(namespace, name, gpus=1, labels=labels, **options)
    pod["metadata"].setdefault("annotations", {}).update({"prometheus.io/scrape": "true", "prometheus.io/port": "9400"})
    (container,) = pod["spec"]["containers"]
    container["env"] = [
        *({"name": key, "value": value} for key, value in SETTINGS.items()),
        {"name": "CHECKPOINT_DIR", "value": f"/checkpoints/{namespace}/{app}"},
        {"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
    ]
    container["resources"]["limits"] |= {"cpu": "8", "memory": "64Gi"}
    container["volumeMounts"] = [{"name": "shm", "mountPath": "/dev/shm"}, {"name": "data", "mountPath": "/data"}]
    pod["spec"]["volumes"] = [
        {"name": "shm", "emptyDir": {"medium": "Memory"}},
        {"name": "data", "persistentVolumeClaim": {"claimName": "datasets"}},
    ]
    return pod
