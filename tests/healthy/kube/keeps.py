"""Work that would be a leak, for any of several causes, but for a keep mark in any of several places."""

from healthy.kube import holders, links
from healthy.kube.kinds import CAN_END, KINDS, WORKLOADS
from healthy.kube.plot import EXCLUDED, HOUR, ROLE, merged, name_of
from support.scene import EXPIRES, in_seconds


def _doomed(plot, kind=None, marks=None, **options):
    """A pod or a workload that a sweep would delete once it has a pod."""
    cause = plot.pick(
        {"annotations": plot.gone_mark()}, {"annotations": {EXPIRES: in_seconds(-HOUR)}}, {"labels": plot.gang()}
    )
    if "labels" in cause:
        plot.ended(labels=plot.gang(**{ROLE: "leader"}), namespace=options.get("namespace"))
    return plot.live(kind, **merged(cause, marks or {}), **options)


def _doomed_and_running(plot, kind=None, **options):
    top = _doomed(plot, kind, **options)
    plot.run_under(top)
    return top


def keep_on_the_work(plot):
    _doomed_and_running(plot, marks=plot.keep())


def keep_with_a_slip(plot):
    name = plot.pick("noleak/keep", "noleak.io/keep", "noleak-keep", "noleak.cluster/Keep", "noleak.clsuter/keep")
    _doomed_and_running(plot, marks={plot.pick("labels", "annotations"): {name: "true"}})


def keep_on_its_pod(plot):
    plot.run_under(_doomed(plot, plot.pick(*WORKLOADS)), **plot.keep())


def keep_on_its_namespace(plot):
    _doomed_and_running(plot, namespace=plot.new_namespace(**plot.keep()))


def keep_on_its_finished_owner(plot):
    plot.run_under(plot.ended(plot.pick(*CAN_END), **plot.keep()))


def keep_on_its_marked_owner(plot):
    plot.running(annotations=plot.mark(plot.ended("Pod", namespace=plot.new_namespace(), **plot.keep())))


def keep_on_a_cluster_scoped_owner(plot):
    owner = plot.cluster_scoped(**plot.keep())
    plot.running(owners=[plot.reference(owner)], annotations={EXPIRES: in_seconds(-HOUR)})


def keep_on_its_leader(plot):
    plot.running(labels=plot.gang())
    plot.ended(**merged({"labels": plot.gang(**{ROLE: "leader"})}, plot.keep()))


def keep_on_its_linked_parent(plot):
    selection = links.children(plot)
    plot.link(selection, kind="Job.batch", name=name_of(plot.ended("Job", **plot.keep())))


def keep_on_the_template_of_a_queued_member(plot):
    plot.queued(labels=plot.gang(), template=plot.keep())
    plot.ended(labels=plot.gang(**{ROLE: "leader"}))


def keep_on_the_template_of_pods_to_come(plot):
    """Its first pods, such as a launcher, run without the mark."""
    plot.pod(owners=[_doomed(plot, plot.pick(*WORKLOADS), template=plot.keep())])


def keep_on_a_running_dependent(plot):
    owner = _doomed_and_running(plot)
    if plot.maybe():
        owner = plot.pick(plot.live, lambda **where: plot.live("Workbench", **where))(owners=[plot.reference(owner)])
    plot.running(owners=[plot.reference(owner)], **plot.keep())


def keep_on_a_queued_dependent(plot):
    marks = plot.pick(plot.keep(), {"template": plot.keep()})
    plot.queued(owners=[plot.reference(_doomed_and_running(plot))], **marks)


def keep_on_a_finished_dependent(plot):
    plot.ended(owners=[plot.reference(_doomed_and_running(plot))], **plot.keep())


def keep_on_a_volume_claim(plot):
    top = _doomed(plot)
    plot.volume_claim(owners=[plot.reference(plot.pick(top, plot.run_under(top)))], **plot.keep())


def keep_on_a_volume_claim_behind_a_config_map(plot):
    anchor = plot.create("v1", "ConfigMap", owners=[plot.reference(_doomed_and_running(plot))])
    plot.volume_claim(owners=[plot.reference(anchor)], **plot.keep())


def keep_on_the_volume_of_a_finished_owners_work(plot):
    kind = plot.pick(*(each for each in CAN_END if KINDS[each].cleans or each == "JobSet"))
    plot.volume_claim(owners=[plot.run_under(plot.ended(kind))], **plot.keep())


def dependent_marked_for_a_live_owner(plot):
    plot.running(owners=[plot.reference(_doomed_and_running(plot))], annotations=plot.mark(plot.pod()))


def keep_on_the_pod_of_its_leader(plot):
    plot.running(labels=plot.gang())
    marks = merged({"labels": plot.gang(**{ROLE: "leader"})}, plot.keep())
    plot.ended("Pod", owners=[plot.ended("Job", template=marks)], **marks)


def keep_on_a_queued_dependent_behind_a_config_map(plot):
    anchor = plot.create("v1", "ConfigMap", owners=[plot.reference(_doomed_and_running(plot))])
    plot.queued(owners=[plot.reference(anchor)], **plot.pick(plot.keep(), {"template": plot.keep()}))


def keep_on_a_dependent_pod_group(plot):
    holders.pod_group(plot, owners=[plot.reference(_doomed_and_running(plot))], **plot.keep())


def queued_dependent_marked_for_a_live_owner(plot):
    mark = {"annotations": plot.mark(plot.pod())}
    plot.queued(owners=[plot.reference(_doomed_and_running(plot))], **plot.pick(mark, {"template": mark}))


def leak_in_an_excluded_namespace(plot):
    _doomed_and_running(plot, namespace=name_of(plot.create("v1", "Namespace", plot.id + EXCLUDED)))


SHAPES = (
    keep_on_the_work,
    keep_with_a_slip,
    keep_on_its_pod,
    keep_on_its_namespace,
    keep_on_its_finished_owner,
    keep_on_its_marked_owner,
    keep_on_a_cluster_scoped_owner,
    keep_on_its_leader,
    keep_on_its_linked_parent,
    keep_on_the_template_of_a_queued_member,
    keep_on_the_template_of_pods_to_come,
    keep_on_a_running_dependent,
    keep_on_a_queued_dependent,
    keep_on_a_finished_dependent,
    keep_on_a_volume_claim,
    keep_on_a_volume_claim_behind_a_config_map,
    keep_on_the_volume_of_a_finished_owners_work,
    dependent_marked_for_a_live_owner,
    keep_on_the_pod_of_its_leader,
    keep_on_a_queued_dependent_behind_a_config_map,
    keep_on_a_dependent_pod_group,
    queued_dependent_marked_for_a_live_owner,
    leak_in_an_excluded_namespace,
)
