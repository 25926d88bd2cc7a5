"""A case for each Kubernetes rule. All default rules run in each."""

from ansible_collections.noleak.cluster.plugins.module_utils._usage.reading import State

from benchmarks.growth.case import MEASURED
from benchmarks.growth.kube_plot import cases
from lab.gitlab import GitLabStandIn
from support import kube_cases as objects
from support.container_states import backing_off, exited, running
from support.custom_kinds import allocated_claim, create, set_status
from support.idling import old_pod, pod_in_states
from support.kube_cases import GANG, LEADER, PAST, TRACKING, deleted
from support.scene import EXPIRES, OWNER, conditions, in_seconds

_UNSCHEDULABLE = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "lastTransitionTime": PAST}
_ONLY_TOGETHER = ("together",)


def finished_job(p):
    return p.once(lambda: p.scene.finish(p.scene.job(p.group)))


def deleted_job(p):
    return p.once(lambda: deleted(p.scene, p.scene.job(p.group)))


def replica_set(p):
    return p.once(lambda: p.scene.workload("ReplicaSet", p.group))


def of_finished_job(p):
    return p.pod(owners=[finished_job(p)])


def stale_finalizer(p):
    return deleted(p.scene, p.scene.finish(p.pod(owners=[finished_job(p)], finalizers=[TRACKING])))


def stuck_terminating(p):
    return deleted(p.scene, p.pod(node=p.once(lambda: objects.lost_node(p.scene)), grace=1))


def with_a_link_each(p):
    children = {"namespace": p.scene.namespace, "name_pattern": f"{p.name}-*"}
    p.options.setdefault("links", []).append({"children": children, "parent": {"kind": "DaemonSet", "name": p.name}})
    return p.scene.pod(f"{p.name}-helper", gpus=1)


def with_a_finished_parent(p):
    parent = {"kind": "Job", "shared_label": "run"}
    p.options["links"] = [{"children": {"label_selector": "role=helper"}, "parent": parent}]
    p.scene.finish(p.scene.job(p.name, labels={"run": p.group}))
    return p.pod(labels={"role": "helper", "run": p.group})


def labelled_owner_ended(p):
    gitlab = p.once(lambda: p.around.enter(GitLabStandIn()), for_all=True)
    p.options["gitlab"], number = gitlab.options(), p.once(lambda: p.number + 1)
    gitlab.job(number, "failed")
    return p.pod(**gitlab.pod_marks(number))


def placeholder_left(p):
    p.scene.finish(p.scene.pod(f"{p.name}-real", labels={"yunikorn.apache.org/app-id": p.group}))
    return objects.placeholder(p.scene, p.name, p.group)


def claim_left(p):
    return allocated_claim(p.scene, p.name, p.once(lambda: p.scene.finish(p.scene.pod(p.group))))


def kept_ray_cluster(p):
    job = create(p.scene, "RayJob", p.name)
    cluster = create(p.scene, "RayCluster", p.name, owners=[job])
    p.pod(owners=[cluster])
    set_status(p.scene, job, {"jobDeploymentStatus": "Complete", "endTime": in_seconds(0)})
    return cluster


def outlived_owner(p):
    service = p.scene.workload("StatefulSet", p.name, owners=[finished_job(p)])
    p.pod(owners=[service])
    return service


def redeploy_unfinished(p):
    held = {"metadata": {"finalizers": ["noleak.cluster/redeploy"]}}
    return deleted(p.scene, p.scene.api.patch(p.scene.workload("DaemonSet", p.name), held))


def evicted_reserving(p):
    job = p.once(lambda: p.scene.job(p.group))
    p.pod(owners=[job])
    workload = objects.reserving(p.scene, p.name, owners=[job])
    evicted = [{**each, "reason": "Preempted"} for each in conditions("QuotaReserved", "Evicted")]
    return p.scene.api.set_status(workload, {"conditions": evicted})


def quota_held(p):
    p.scene.finish(of_finished_job(p))
    return objects.reserving(p.scene, p.name, owners=[finished_job(p)])


def work_ended(p):
    job = create(p.scene, "MPIJob", p.name)
    p.pod(owners=[job])
    p.scene.finish(p.scene.job(f"{p.name}-launcher", owners=[job]))
    return job


def spark_driver_finished(p):
    application = {"spark-app-selector": p.group}
    p.once(lambda: p.scene.finish(p.scene.pod(p.group, labels={"spark-role": "driver", **application})))
    return p.pod(labels={"spark-role": "executor", **application})


def actions_runner_gone(p):
    return p.scene.pod(f"{p.group}-step-{p.number:08}", gpus=1, labels={"runner-pod": p.group})


def not_starting(p):
    return pod_in_states(
        p.scene, p.name, {"main": backing_off(9, ago=-6 * 3600)}, owners=[replica_set(p)], restart="Always"
    )


def containers_ended(p):
    job = p.once(lambda: p.scene.job(p.group))
    pod_in_states(p.scene, p.name, {"main": exited(), "proxy": running()}, owners=[job])
    return job


def rank_ended(p):
    job = p.once(lambda: create(p.scene, "PyTorchJob", p.group))
    p.pod(owners=[job])
    p.scene.finish(p.scene.pod(f"{p.name}-lost", gpus=1, owners=[job]), "Failed")
    return job


def created_after_end(p):
    return p.pod(owners=[p.once(lambda: p.scene.finish(p.scene.job(p.group), at=in_seconds(-60)))])


def measured_as(*states):
    def plant(p):
        p.around.meter.states[p.name] = list(states)
        old_pod(p.scene, p.name, owners=[replica_set(p)])
        return replica_set(p)

    return plant


def idle_in_a_gang(p):
    p.around.meter.states[p.name] = State.QUIET
    return old_pod(p.scene, p.name, labels={GANG: p.group, **LEADER})


def gang_member(p):
    return p.pod(labels={GANG: p.group})


def leader_ended(p):
    p.scene.finish(p.scene.pod(f"{p.name}-leader", labels={GANG: p.group, **LEADER}))
    return gang_member(p)


def partial_gang(p):
    job = p.scene.job(p.name, labels={GANG: p.group, **LEADER})
    p.pod(owners=[job])
    waiting = p.scene.pod(f"{p.name}-waiting", gpus=1, node=None, owners=[job])
    p.scene.api.set_status(waiting, {"conditions": [_UNSCHEDULABLE]})
    return job


_FINALIZED = "run:ci/1"
_NAMED = {"module": "gang_teardown", "namespace": "team", "gang_id": "all"}

CASES = [
    *cases("stale_finalizer", "planned", stale_finalizer),
    *cases("stuck_terminating", "reported", stuck_terminating),
    *cases("owner_finished", "planned", of_finished_job),
    *cases("owner_gone", "planned", lambda p: p.pod(owners=[deleted_job(p)])),
    *cases("expired", "planned", lambda p: p.pod(annotations={EXPIRES: PAST})),
    *cases("parent_gone", "planned", with_a_finished_parent),
    *cases("a link for each pod", "planned", with_a_link_each, rule="parent_gone"),
    *cases("labelled_owner_ended", "planned", labelled_owner_ended),
    *cases("admission_failed", "planned", lambda p: objects.rejected(p.scene, p.name, owners=[replica_set(p)])),
    *cases("placeholder_left", "planned", placeholder_left),
    *cases("podgroup_left", "planned", lambda p: objects.inqueue(p.scene, p.name, owners=[finished_job(p)])),
    *cases("workload_left", "planned", lambda p: objects.reserving(p.scene, p.name, owners=[deleted_job(p)])),
    *cases("claim_left", "planned", claim_left),
    *cases("kept_by_policy", "reported", kept_ray_cluster),
    *cases("outlived_owner", "reported", outlived_owner),
    *cases("redeploy_unfinished", "reported", redeploy_unfinished),
    *cases("evicted_reserving", "reported", evicted_reserving),
    *cases("quota_held", "reported", quota_held),
    *cases("owner_unknown", "reported", lambda p: p.pod(annotations={OWNER: p.group})),
    *cases("mark_not_applied", "reported", lambda p: objects.experiment(p.scene, p.name, annotations={EXPIRES: PAST})),
    *cases("work_ended", "reported", work_ended),
    *cases("job_abandoned", "reported", lambda p: objects.orphan_of(p.scene, p.name, deleted_job(p))),
    *cases("spark_driver_finished", "reported", spark_driver_finished),
    *cases("actions_runner_gone", "reported", actions_runner_gone),
    *cases("not_starting", "reported", not_starting),
    *cases("containers_ended", "reported", containers_ended),
    *cases("rank_ended", "reported", rank_ended),
    *cases("created_after_end", "reported", created_after_end),
    *cases("ttl_passed", "reported", lambda p: p.pod(annotations={"janitor/ttl": "1m"})),
    *cases("deletion_overdue", "reported", lambda p: deleted(p.scene, p.pod(grace=1))),
    *cases("deletion_held", "reported", lambda p: deleted(p.scene, p.scene.finish(p.pod(finalizers=["a.example/b"])))),
    *cases("idle", "reported", measured_as(State.QUIET, State.QUIET), **MEASURED),
    *cases("idle members of a gang", "reported", idle_in_a_gang, rule="idle", shapes=_ONLY_TOGETHER, **MEASURED),
    *cases("partly_idle", "reported", measured_as(State.QUIET, State.BUSY), **MEASURED),
    *cases("stalled", "reported", measured_as(State.STALLED, State.STALLED), **MEASURED),
    *cases("leader_ended", "planned", leader_ended, gangs=True),
    *cases("partial_gang", "reported", partial_gang, gangs=True),
    *cases("leader_missing", "reported", gang_member, gangs=True),
    *cases("teardown_requested", "planned", leader_ended, shapes=_ONLY_TOGETHER, **_NAMED),
    *cases("owner_finalized", "planned", lambda p: p.pod(annotations={OWNER: _FINALIZED}), owner=_FINALIZED),
]
