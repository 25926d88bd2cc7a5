"""Objects in the states that rules look for, and runs of gang_teardown. They work in a lab and in memory."""

from lab import objects
from lab.objects import GPU
from support.custom_kinds import create, set_status
from support.scene import EXPIRES, KEEP, conditions, in_seconds, owner_mark
from support.workload_states import with_conditions

GANG, LEADER = "scheduling.x-k8s.io/gang-id", {"noleak.cluster/role": "leader"}
PAST, FUTURE = "2020-01-01T00:00:00Z", "2999-01-01T00:00:00Z"
TRACKING = "batch.kubernetes.io/job-tracking"


def rejected(scene, name, **options):
    status = {"phase": "Failed", "reason": "UnexpectedAdmissionError", "message": "Pod was rejected: no devices"}
    return scene.api.set_status(scene.pod(name, gpus=1, **options), status)


def deleted(scene, pod):
    scene.api.delete(pod)
    return pod


def lost_node(scene, ready="Unknown"):
    node = scene.api.create({"apiVersion": "v1", "kind": "Node", "metadata": {"generateName": "node-"}})
    scene.api.set_status(node, {"conditions": [{**conditions("Ready", at=in_seconds(-840))[0], "status": ready}]})
    return node["metadata"]["name"]


def orphan_of(scene, name, job):
    labels = {
        "batch.kubernetes.io/job-name": job["metadata"]["name"],
        "batch.kubernetes.io/controller-uid": job["metadata"]["uid"],
    }
    return scene.pod(name, gpus=1, labels=labels)


GROUPS = {
    "VolcanoGroup": lambda name: {"annotations": {"scheduling.k8s.io/group-name": name}},
    "KaiGroup": lambda name: {"annotations": {"pod-group-name": name}},
    "CoschedulingGroup": lambda name: {"labels": {"scheduling.x-k8s.io/pod-group": name}},
}


def reserving(scene, name, *extra_conditions, **metadata):
    workload = create(scene, "Workload", name, finalizers=["kueue.x-k8s.io/resource-in-use"], **metadata)
    admission = {"clusterQueue": "q", "podSetAssignments": [{"name": "main", "resourceUsage": {GPU: "8"}}]}
    return set_status(
        scene, workload, {"admission": admission, **with_conditions("QuotaReserved", *extra_conditions)()}
    )


def inqueue(scene, name, **metadata):
    group = create(scene, "VolcanoGroup", name, {"minResources": {GPU: "8"}}, **metadata)
    return set_status(scene, group, {"phase": "Inqueue"})


def invalid_ray_job(scene):
    return set_status(scene, create(scene, "RayJob", "invalid"), {"jobDeploymentStatus": "ValidationFailed"})


def scaled(scene, replicas, **options):
    workload = scene.workload("StatefulSet", f"scaled-to-{replicas}", **options)
    return scene.api.patch(workload, {"spec": {"replicas": replicas}})


def held_by_kueue(scene, name, group=None, state="Failed", **options):
    """A deleted pod that has ended. With no `state` it never ran."""
    labels = {"kueue.x-k8s.io/pod-group-name": group} if group else None
    place = {"node": "gpu-1"} if state else {"node": None, "gate": "kueue.x-k8s.io/admission"}
    pod = scene.pod(name, labels=labels, finalizers=["kueue.x-k8s.io/managed"], **place, **options)
    return deleted(scene, scene.finish(pod, state) if state else pod)


def experiment(scene, name="it", **metadata):
    """An owner of a kind that is not known, with a running pod."""
    owner = create(scene, "Experiment", name, **metadata)
    scene.pod(f"of-{name}", gpus=1, owners=[owner])
    return owner


def placeholder(scene, name, app, annotation="internal.yunikorn.apache.org/placeholder", timeout=1, **options):
    annotations = {
        annotation: "true",
        "yunikorn.apache.org/schedulingPolicyParameters": f"placeholderTimeoutInSeconds={timeout}",
    }
    return scene.pod(name, gpus=1, labels={"yunikorn.apache.org/app-id": app}, annotations=annotations, **options)


def pod_with_claim(scene, name, claim_name, limits=None, **options):
    pod = objects.pod(scene.namespace, name, **{"node": "gpu-1", "grace": 0, **options})
    pod["spec"]["resourceClaims"] = [{"name": "gpus", "resourceClaimName": claim_name}]
    pod["spec"]["containers"][0]["resources"] = {"limits": limits}
    return scene.api.create(pod)


def leaks(scene, count, gpus=0, prefix="leak"):
    """Pods that each have an absent owner of their own."""
    return scene.api.create_many(
        objects.pod(
            scene.namespace,
            f"{prefix}-{number}",
            gpus=gpus,
            node="gpu-1",
            grace=0,
            annotations=scene.gone_owner(uid=f"00000000-0000-4000-8000-{number:012}"),
        )
        for number in range(count)
    )


def racing(scene, leak, race):
    """A change that saves the first of `leaks`, to be made in the middle of a request."""

    def interfere(_):
        if race == "recreated":
            scene.api.delete(leak)
            scene.pod("leak-0")
        else:
            scene.annotate(leak, {KEEP: "true"} if race == "kept" else owner_mark(scene.pod("new-owner")))

    return interfere


def workers_of_finished_and_running_owners(scene):
    """The leaks, and all that must stay."""
    failed, complete, running = scene.pod("failed"), scene.job("complete"), scene.job("running")
    leaked = [
        scene.pod("of-pod", gpus=8, owners=[failed]),
        scene.pod("of-job", gpus=4, owners=[objects.owner_reference(complete, controller=False)]),
        scene.pod("of-mark", gpus=2, annotations=owner_mark(failed)),
        scene.pod("unscheduled", gpus=1, node=None, owners=[failed, complete]),
    ]
    finished_pod = scene.pod("finished-pod", gpus=8, owners=[complete])
    alive = [
        scene.pod("of-running", gpus=8, owners=[running]),
        scene.pod("of-both", gpus=8, owners=[failed, running]),
        scene.pod("marked-and-owned", owners=[running], annotations=owner_mark(failed)),
        scene.pod("ownerless", gpus=8),
        scene.pod("mirror", owners=[failed], annotations={"kubernetes.io/config.mirror": "x"}),
    ]
    scene.finish(failed, "Failed")
    scene.finish(complete)
    scene.finish(finished_pod)
    return leaked, [*alive, finished_pod, failed, complete]


def discover(scene, **options):
    return scene.run("gang_teardown", **{"namespaces": [scene.namespace], "min_age": 0, **options})


def named(scene, gang_id, **options):
    return scene.run("gang_teardown", namespace=scene.namespace, gang_id=gang_id, **options)


def member(scene, gang_id, name, labels=None, **options):
    return scene.pod(f"{gang_id}-{name}", labels={GANG: gang_id, **(labels or {})}, **options)


def marked_chain(scene, length):
    """An expired pod, and pods that are each marked for the one before."""
    pods = [scene.pod("link-0", annotations={EXPIRES: PAST})]
    for number in range(1, length):
        pods.append(scene.pod(f"link-{number}", annotations=owner_mark(pods[-1])))
    return pods


def expired_gang(scene, gang_id):
    """A leader that is a leak and still runs, and its worker."""
    leader = scene.pod(f"{gang_id}-orch", labels={GANG: gang_id, **LEADER}, annotations={EXPIRES: PAST})
    return leader, member(scene, gang_id, "worker", gpus=1)


def exited(scene, pod, container, ago=0):
    """The pod runs on, and this container of it has ended."""
    states = {container: {"terminated": {"exitCode": 0, "finishedAt": in_seconds(-ago)}}, "proxy": {"running": {}}}
    statuses = [{"name": name, "state": state} for name, state in states.items()]
    return scene.api.set_status(pod, {"phase": "Running", "containerStatuses": statuses})
