"""Live work whose owners, marks or times could be read as an end."""

import time
from datetime import UTC, datetime, timedelta, timezone

from healthy.kube.kinds import CAN_END, KINDS, OWNERS, WORKLOADS
from healthy.kube.plot import HOUR, RESTORED, name_of
from support.scene import EXPIRES, OWNER, in_seconds


def live_workload(plot):
    plot.running(plot.pick(*OWNERS))


def every_state_of_a_kind(plot):
    kind = plot.pick(*CAN_END)
    for state, status in KINDS[kind].live.items():
        plot.run_under(plot.set_status(plot.workload(kind), state, status))


def mpi_job_with_an_evicted_worker(plot):
    state = "Created+!Running+Failed"
    plot.run_under(plot.set_status(plot.workload("MPIJob"), state, KINDS["MPIJob"].live[state]))


def chain_of_live_owners(plot):
    owner = plot.cluster_scoped() if plot.maybe(0.3) else plot.live()
    for _ in range(plot.random.randrange(4)):
        owner = plot.live(plot.pick("Pod", *OWNERS), owners=[plot.pick(owner, plot.reference(owner))])
    plot.running(owners=[plot.reference(owner)])


def cluster_scoped_owner(plot):
    plot.running(owners=[plot.reference(plot.cluster_scoped())])


def owned_by_its_namespace(plot):
    namespace = plot.api.get({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": plot.namespace}})
    plot.running(owners=[plot.reference(namespace)])


def static_pod(plot):
    node = plot.api.get({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "gpu-1"}})
    plot.pod(owners=[node], annotations={"kubernetes.io/config.mirror": "1"}, spec={"nodeName": "gpu-1"})


def owner_that_is_no_workload(plot):
    owner = plot.volume_claim() if plot.maybe() else plot.create("v1", plot.pick("ConfigMap", "Secret"))
    plot.running(owners=[plot.reference(owner)])


def one_live_owner_of_several(plot):
    owners = [plot.reference(plot.ended()) for _ in range(plot.pick(1, 2))]
    if plot.maybe():
        owners.append({**owners[0], "name": "deleted", "uid": plot.lost_uid()})
    if plot.maybe(0.3):
        plot.running(owners=owners, annotations=plot.mark(plot.pod()))
    else:
        owners.append(plot.reference(plot.pick(plot.live, plot.cluster_scoped)()))
        plot.random.shuffle(owners)
        plot.running(owners=owners, annotations=plot.pick({}, plot.gone_mark()))


def reference_to_an_older_api_version(plot):
    kind, old = plot.pick(("CronJob", "batch/v1beta1"), ("RayJob", "ray.io/v1alpha1"), ("MPIJob", "kubeflow.org/v1"))
    plot.running(owners=[{**plot.reference(plot.queued(kind)), "apiVersion": old}])


def ended_namesake_of_another_kind(plot):
    live, ended = plot.pick(("Job", "VolcanoJob"), ("VolcanoJob", "Job"), ("Workflow", "Pod"))
    plot.ended(ended, name_of(plot.running(live)))


def attempt_that_will_be_retried(plot):
    """A failed pod has made helpers, which the next attempt of its workload takes over."""
    attempt = plot.run_under(plot.live(plot.pick(*CAN_END)), lambda **where: plot.ended("Pod", **where))
    plot.running(**plot.pick({"owners": [plot.reference(attempt)]}, {"annotations": plot.mark(attempt)}))


def made_after_its_owner_ended(plot):
    plot.running(owners=[plot.reference(plot.ended(ago=HOUR))])


def _launched_by(plot, launcher, own_work=()):
    kind = plot.pick(*(each for each in OWNERS if each not in own_work))
    plot.running(kind, owners=[plot.pick(launcher, plot.reference(launcher))])


def made_by_a_finished_installer(plot):
    _launched_by(plot, plot.ended(plot.pick("Job", "Workflow")))


def made_by_any_finished_workload(plot):
    kind = plot.pick(*(each for each in CAN_END if each != "Experiment"))
    # Older MPIJobs run their workers as a StatefulSet.
    _launched_by(plot, plot.ended(kind), (*KINDS[kind].runs, *(["StatefulSet"] if kind == "MPIJob" else [])))


def made_by_a_finished_pod(plot):
    owners = [plot.ended(plot.pick("Job", "Workflow"))] if plot.maybe() else []
    _launched_by(plot, plot.ended("Pod", owners=owners))


def made_by_a_finished_step(plot):
    parent = plot.live("CronJob") if plot.maybe() else plot.ended("JobSet")
    _launched_by(plot, plot.ended("Job", owners=[parent]))


def launched_work_with_a_live_owner_mark(plot):
    plot.running(owners=[plot.reference(plot.ended())], annotations=plot.mark(plot.pod(namespace=plot.new_namespace())))


def marked_owner_is_alive(plot):
    owner = plot.pod(namespace=plot.new_namespace() if plot.maybe() else None)
    if plot.maybe(0.3):
        # A mark that was built from $HOSTNAME has the right UID and another name.
        owner = {"metadata": {**owner["metadata"], "name": "host"}}
    _marked(plot, plot.mark(owner))


def marked_owner_is_elsewhere(plot):
    marks = (f"pod:other/{plot.namespace}/a/{plot.lost_uid()}", "run:ci/live", "run:other/1", "jenkins:a/1", "", "$X")
    _marked(plot, {OWNER: plot.pick(*marks)})


def _marked(plot, mark, **options):
    if plot.maybe():
        return plot.running(annotations=mark, **options)
    return plot.running(plot.pick(*WORKLOADS), template={"annotations": mark}, **options)


def restored_after_its_owner(plot):
    _marked(plot, plot.mark(plot.pod(), plot.lost_uid()))


def restored_before_its_owner(plot):
    owner = {"metadata": {"namespace": plot.namespace, "name": f"{plot.id}-owner"}}
    _marked(plot, plot.mark(owner, plot.lost_uid()), labels=RESTORED)
    if plot.maybe():
        # Creation times have whole seconds.
        time.sleep(1)
        plot.pod(name_of(owner), labels=RESTORED)


def expires_later(plot):
    zone = timezone(timedelta(hours=plot.pick(-11, 0, 9)))
    _marked(plot, {EXPIRES: (datetime.now(UTC) + timedelta(hours=3)).astimezone(zone).isoformat()})


def expiry_was_extended(plot):
    """The template of a running workload cannot always be edited, so its pods keep the old time."""
    old, new = {EXPIRES: in_seconds(-HOUR)}, {EXPIRES: in_seconds(24 * HOUR)}
    kind = plot.pick(*WORKLOADS)
    if plot.maybe():
        plot.running(kind, annotations=new, template={"annotations": old})
    else:
        plot.run_under(plot.live(kind, annotations=old), annotations=new)


def mark_that_a_rollback_brought_back(plot):
    """Its owner had removed the mark, and then went back to a revision that had it."""
    mark = plot.pick({EXPIRES: in_seconds(-HOUR)}, plot.gone_mark())
    kind = plot.pick("Deployment", "StatefulSet", "DaemonSet")
    if kind == "Deployment":
        top = plot.workload(kind, annotations=mark)
        history = {"deployment.kubernetes.io/revision-history": "1"}
        plot.run_under(plot.workload("ReplicaSet", owners=[top], annotations={**mark, **history}))
        return
    top = plot.workload(kind, template={"annotations": mark})
    for annotations in (dict.fromkeys(mark), mark):
        plot.api.patch(top, {"spec": {"template": {"metadata": {"annotations": annotations}}}})
    plot.run_under(top)


def owner_mark_with_the_uid_of_a_workload(plot):
    _marked(plot, plot.mark(plot.running(plot.pick("Job", "Deployment", "PyTorchJob"))))


def _finished_ray_job(plot, **spec):
    job = plot.ended("RayJob", spec=spec)
    return plot.pod(owners=[plot.workload("RayCluster", owners=[job])], labels={"ray.io/node-type": "head"})


def ray_head_that_outlives_its_workers(plot):
    _finished_ray_job(plot, deletionPolicy=plot.pick("DeleteWorkers", "DeleteNone"))


def ray_cluster_kept_by_policy(plot):
    policy = {"policy": plot.pick("DeleteWorkers", "DeleteNone")}
    rules = [{**policy, "condition": {"jobStatus": status}} for status in ("SUCCEEDED", "FAILED")]
    strategies = ({"onSuccess": policy, "onFailure": policy}, {"deletionRules": rules})
    if plot.maybe():
        _finished_ray_job(plot, shutdownAfterJobFinishes=False, deletionStrategy=plot.pick(None, *strategies))
    else:
        _finished_ray_job(plot, ttlSecondsAfterFinished=24 * HOUR)


def workers_kept_by_policy(plot):
    policy = plot.pick({}, {"cleanPodPolicy": "None"}, {"ttlSecondsAfterFinished": 24 * HOUR})
    plot.pod(owners=[plot.ended(plot.pick("PyTorchJob", "TFJob", "MPIJob"), spec={"runPolicy": policy})])


def borrowed_ray_cluster(plot):
    cluster = plot.running("RayCluster", owners=[plot.ended("RayJob")])
    plot.live("RayJob", spec={"clusterSelector": {"ray.io/cluster": name_of(cluster)}})


def rejected_pod_that_a_job_counts(plot):
    pod = plot.pod(owners=[plot.live(plot.pick(*CAN_END))], spec={"nodeName": "gpu-1"})
    rejected = {"phase": "Failed", "reason": "UnexpectedAdmissionError", "message": "Pod was rejected: no devices"}
    plot.set_status(pod, "rejected", lambda at: {**rejected, "startTime": at})


def service_made_by_a_pod_that_lingers(plot):
    """The installer has finished, but a pod of it has not."""
    pod = plot.pod(owners=[plot.ended(plot.pick("Job", "Workflow"))])
    plot.pick(plot.running, plot.queued)(plot.pick("Deployment", "StatefulSet"), owners=[plot.reference(pod)])


def train_job_whose_runtime_was_removed(plot):
    failed = {"type": "Failed", "status": "True", "reason": "TrainingRuntimeNotSupported"}
    job = plot.workload("TrainJob")
    plot.run_under(plot.set_status(job, "Failed", lambda at: {"conditions": [{**failed, "lastTransitionTime": at}]}))


def dependent_that_expires_later(plot):
    owner = plot.running(annotations={EXPIRES: in_seconds(-HOUR)})
    plot.pick(plot.running, plot.queued)(owners=[plot.reference(owner)], annotations={EXPIRES: in_seconds(24 * HOUR)})


def deleted_pod_that_a_job_has_yet_to_count(plot):
    finalizers = ["batch.kubernetes.io/job-tracking"]
    plot.api.delete(plot.ended("Pod", owners=[plot.live("Job")], finalizers=finalizers), grace=0)


def pod_that_waits_for_its_image(plot):
    pod = plot.pod(spec={"nodeName": "gpu-1"}, labels=plot.pick({}, {"batch.kubernetes.io/job-name": "deleted"}))
    container = {"name": "main", "image": "a", "imageID": "", "state": {"waiting": {"reason": "ImagePullBackOff"}}}
    plot.set_status(pod, "ImagePullBackOff", lambda at: {"phase": "Pending", "containerStatuses": [container]})


SHAPES = (
    live_workload,
    every_state_of_a_kind,
    mpi_job_with_an_evicted_worker,
    chain_of_live_owners,
    cluster_scoped_owner,
    owned_by_its_namespace,
    static_pod,
    owner_that_is_no_workload,
    one_live_owner_of_several,
    reference_to_an_older_api_version,
    ended_namesake_of_another_kind,
    attempt_that_will_be_retried,
    made_after_its_owner_ended,
    made_by_a_finished_installer,
    made_by_any_finished_workload,
    made_by_a_finished_pod,
    made_by_a_finished_step,
    launched_work_with_a_live_owner_mark,
    marked_owner_is_alive,
    marked_owner_is_elsewhere,
    restored_after_its_owner,
    restored_before_its_owner,
    expires_later,
    expiry_was_extended,
    mark_that_a_rollback_brought_back,
    owner_mark_with_the_uid_of_a_workload,
    ray_head_that_outlives_its_workers,
    ray_cluster_kept_by_policy,
    workers_kept_by_policy,
    borrowed_ray_cluster,
    rejected_pod_that_a_job_counts,
    service_made_by_a_pod_that_lingers,
    train_job_whose_runtime_was_removed,
    dependent_that_expires_later,
    deleted_pod_that_a_job_has_yet_to_count,
    pod_that_waits_for_its_image,
)
