"""Gangs that still have a leader, or whose members belong to other work."""

from healthy.kube.kinds import CAN_END, WORKLOADS
from healthy.kube.plot import GANG, HOUR, ROLE, merged


def _leader(plot, by_role):
    """The name and the labels of one more leader."""
    if by_role:
        return None, plot.gang(**{ROLE: "leader"})
    return f"{plot.id}-{plot.random.getrandbits(24):x}-orch", plot.gang()


def workers(plot, **options):
    for _ in range(plot.pick(1, 2)):
        if plot.maybe():
            plot.running(labels=plot.gang(), **options)
        else:
            plot.running(plot.pick(*WORKLOADS), template={"labels": plot.gang()}, **options)


def _gang_with_an_ended_leader(plot, kind=None):
    """Returns the name and the labels for a second leader."""
    by_role = plot.maybe(0.7)
    workers(plot)
    name, labels = _leader(plot, by_role)
    plot.ended(kind, name, labels=labels)
    return _leader(plot, by_role)


def live_leader(plot):
    workers(plot)
    name, labels = _leader(plot, plot.maybe())
    plot.running(name=name, labels=labels)


def gang_without_a_leader(plot):
    workers(plot)
    plot.ended(labels=plot.gang())


def second_leader_runs(plot):
    name, labels = _gang_with_an_ended_leader(plot)
    plot.running(plot.pick(*WORKLOADS), name, **plot.pick({"labels": labels}, {"template": {"labels": labels}}))


def second_leader_has_a_slip_in_its_label(plot):
    _gang_with_an_ended_leader(plot)
    slip = plot.pick({"labels": {ROLE: "Leader"}}, {"annotations": {ROLE: "leader"}})
    plot.running(**merged({"labels": plot.gang()}, slip))


def second_leader_is_queued(plot):
    name, labels = _gang_with_an_ended_leader(plot)
    plot.queued(name=name, labels=labels)


def queued_leader_labelled_on_its_template(plot):
    # Every release knows pods and Jobs, so each would stop this worker if it missed the queued leader.
    plot.pod(labels=plot.gang())
    name, labels = _gang_with_an_ended_leader(plot, "Job")
    plot.queued(name=name, template={"labels": labels})


def queued_leader_with_split_labels(plot):
    workers(plot)
    plot.ended(labels=plot.gang(**{ROLE: "leader"}))
    own, on_template = plot.random.sample([plot.gang(), {ROLE: "leader"}], 2)
    plot.queued(labels=own, template={"labels": on_template})


def second_leader_under_an_unknown_kind(plot):
    name, labels = _gang_with_an_ended_leader(plot)
    plot.pod(name, labels=labels, owners=[plot.pick(plot.cluster_scoped, lambda: plot.live("Workbench"))()])


def leader_pod_will_be_replaced(plot):
    """Only the pod that failed has the labels, as when a webhook adds them."""
    workers(plot)
    controller = plot.live(plot.pick(*WORKLOADS, "Workbench"))
    plot.run_under(controller, lambda **where: plot.ended("Pod", **where), labels=plot.gang(**{ROLE: "leader"}))


def leader_is_a_step_of_live_work(plot):
    workers(plot)
    parent = plot.live(plot.pick(*CAN_END, "Workbench"))
    plot.ended(plot.pick("Pod", "Job"), labels=plot.gang(**{ROLE: "leader"}), owners=[plot.reference(parent)])


def gang_id_used_again(plot):
    name, labels = _leader(plot, plot.maybe())
    plot.ended(name=name, labels=labels, ago=HOUR)
    workers(plot)


def same_gang_id_in_another_namespace(plot):
    workers(plot)
    plot.ended(labels=plot.gang(**{ROLE: "leader"}), namespace=plot.new_namespace())


def member_with_a_live_owner_outside(plot):
    owner = plot.pod()
    plot.running(
        labels=plot.gang(), **plot.pick({"owners": [plot.reference(owner)]}, {"annotations": plot.mark(owner)})
    )
    plot.ended(labels=plot.gang(**{ROLE: "leader"}))


def workload_that_serves_two_gangs(plot):
    shared = plot.live(plot.pick(*WORKLOADS))
    plot.run_under(shared, labels=plot.gang())
    plot.run_under(shared, labels=plot.pick({}, {GANG: f"{plot.id}-other"}))
    plot.ended(labels=plot.gang(**{ROLE: "leader"}))


def member_that_owns_the_leader_of_another_gang(plot):
    member = plot.running(labels=plot.gang())
    plot.running(labels={GANG: f"{plot.id}-other", ROLE: "leader"}, owners=[plot.reference(member)])
    plot.ended(labels=plot.gang(**{ROLE: "leader"}))


def member_that_owns_queued_work_of_another_gang(plot):
    member = plot.running(labels=plot.gang())
    plot.queued(labels={GANG: f"{plot.id}-other", ROLE: "leader"}, owners=[plot.reference(member)])
    plot.ended(labels=plot.gang(**{ROLE: "leader"}))


def workload_that_moves_to_another_gang(plot):
    """Its template names the next run, and the pod of the last one has not been replaced yet."""
    following = {GANG: f"{plot.id}-next"}
    plot.pod(labels={**following, ROLE: "leader"})
    moving = plot.live(plot.pick("StatefulSet", "Deployment", "RayCluster"), template={"labels": following})
    plot.run_under(moving, labels=plot.gang())
    plot.ended(labels=plot.gang(**{ROLE: "leader"}))


def _leader_that_this_run_releases(plot):
    leader = plot.pod(labels=plot.gang(**{ROLE: "leader"}), annotations=plot.gone_mark())
    plot.control(leader, "owner_gone")
    return leader


def released_leader_has_a_successor(plot):
    _leader_that_this_run_releases(plot)
    workers(plot)
    name, labels = _leader(plot, plot.maybe())
    plot.pick(plot.running, plot.queued)(name=name, labels=labels)


def released_leader_and_work_with_a_live_owner(plot):
    leader = _leader_that_this_run_releases(plot)
    plot.pod(
        owners=[plot.reference(plot.live("Job"))],
        **plot.pick({"labels": plot.gang()}, {"annotations": plot.mark(leader)}),
    )


SHAPES = (
    live_leader,
    gang_without_a_leader,
    second_leader_runs,
    second_leader_has_a_slip_in_its_label,
    second_leader_is_queued,
    queued_leader_labelled_on_its_template,
    queued_leader_with_split_labels,
    second_leader_under_an_unknown_kind,
    leader_pod_will_be_replaced,
    leader_is_a_step_of_live_work,
    gang_id_used_again,
    same_gang_id_in_another_namespace,
    member_with_a_live_owner_outside,
    workload_that_serves_two_gangs,
    member_that_owns_the_leader_of_another_gang,
    member_that_owns_queued_work_of_another_gang,
    workload_that_moves_to_another_gang,
    released_leader_has_a_successor,
    released_leader_and_work_with_a_live_owner,
)
