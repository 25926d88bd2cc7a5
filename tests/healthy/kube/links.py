"""Pods that `links` ties to a parent that is alive, also where the link has a slip in it."""

from healthy.kube.kinds import CAN_END, KINDS, WORKLOADS
from healthy.kube.plot import HOUR, RESTORED, name_of

RUN = "example.com/run"


def children(plot, **labels):
    """Plants a child, and returns what selects it."""
    plot.pod(f"{plot.id}-child", labels={RUN: plot.id, "part": f"{plot.id}-child", **labels})
    return plot.pick({"name_pattern": f"{plot.id}-ch*"}, {"label_selector": f"part={plot.id}-child"})


def _qualified(kind):
    return "Pod" if kind == "Pod" else KINDS[kind].qualified


def _kind_of(obj):
    return ".".join([obj["kind"], *obj["apiVersion"].split("/")[:-1]])


def _labels(plot):
    return {RUN: plot.id, "role": "driver"}


def parent_by_name(plot):
    home = plot.new_namespace() if plot.maybe() else plot.namespace
    parent = plot.live(namespace=home)
    plot.link(children(plot), kind=_kind_of(parent), namespace=home, name=name_of(parent))


def one_live_parent_of_several(plot):
    selection, kind = children(plot), plot.pick("Pod", *CAN_END)
    plot.ended(kind, labels=_labels(plot))
    plot.live(kind, labels=_labels(plot))
    plot.link(selection, kind=_qualified(kind), shared_label=RUN, label_selector="role=driver")


def one_live_parent_of_two_links(plot):
    selection = children(plot)
    for parent in (plot.ended(), plot.live()):
        plot.link(selection, kind=_kind_of(parent), name=name_of(parent))


def cluster_scoped_parent(plot):
    parent = plot.cluster_scoped(labels=_labels(plot))
    plot.link(children(plot), kind=_kind_of(parent), **plot.pick({"name": name_of(parent)}, {"shared_label": RUN}))


def slip_in_the_parents_selector(plot):
    parent = plot.live(labels=_labels(plot))
    slip = plot.pick({"label_selector": "role=drvier"}, {"label_selector": "Role=driver"}, {"name_pattern": "drv-*"})
    plot.link(children(plot), kind=_kind_of(parent), shared_label=RUN, **slip)


def selector_that_matches_only_the_ended_parent(plot):
    selection, kind = children(plot), plot.pick("Pod", *CAN_END)
    plot.ended(kind, labels=_labels(plot))
    plot.live(kind, labels={RUN: plot.id, "role": "driver-retry"})
    plot.link(selection, kind=_qualified(kind), shared_label=RUN, label_selector="role=driver")


def slip_in_the_parents_kind(plot):
    parent = plot.running(plot.pick("Deployment", "StatefulSet", "JobSet", "VolcanoJob"))
    plot.link(children(plot), kind=plot.pick("Job.batch", "DaemonSet.apps"), name=name_of(parent))


def running_parent_labelled_on_its_template(plot):
    parent = plot.running(plot.pick(*WORKLOADS), template={"labels": _labels(plot)})
    plot.link(children(plot), kind=_kind_of(parent), shared_label=RUN)


def queued_parent_labelled_on_its_template(plot):
    parent = plot.queued(template={"labels": _labels(plot)})
    plot.link(children(plot), kind=_kind_of(parent), shared_label=RUN)


def retry_of_a_parent_labelled_on_its_template(plot):
    selection, kind = children(plot), plot.pick(*CAN_END)
    plot.ended(kind, labels=_labels(plot))
    plot.running(kind, template={"labels": _labels(plot)})
    plot.link(selection, kind=_qualified(kind), shared_label=RUN)


def parent_pod_will_be_retried(plot):
    selection = children(plot)
    plot.ended("Pod", labels=_labels(plot), owners=[plot.live("Job")])
    plot.link(selection, shared_label=RUN, label_selector="role=driver")


def child_of_a_later_run(plot):
    parent = plot.ended(ago=HOUR)
    plot.link(children(plot), kind=_kind_of(parent), name=name_of(parent))


def slip_where_the_parent_passes_for_a_child(plot):
    home = plot.new_namespace()
    plot.pod(namespace=home, labels=_labels(plot))
    plot.pod(namespace=home, labels={RUN: plot.id})
    selection = {"namespace": home, **plot.pick({}, {"label_selector": RUN})}
    plot.link(selection, shared_label=RUN, label_selector="role=drvier")


def slip_in_the_kind_of_a_queued_parent(plot):
    parent = plot.queued(plot.pick("JobSet", "VolcanoJob", "PyTorchJob"))
    plot.link(children(plot), kind="Job.batch", name=name_of(parent))


def slip_in_the_kind_of_a_labelled_parent(plot):
    plot.running(plot.pick("JobSet", "VolcanoJob", "PyTorchJob"), labels=_labels(plot))
    plot.link(children(plot), kind="Job.batch", shared_label=RUN)


def child_restored_before_its_parent(plot):
    parent = plot.pick({"name": f"{plot.id}-parent"}, {"shared_label": RUN})
    plot.link(children(plot, **RESTORED), kind="Job.batch", **parent)


SHAPES = (
    parent_by_name,
    one_live_parent_of_several,
    one_live_parent_of_two_links,
    cluster_scoped_parent,
    slip_in_the_parents_selector,
    selector_that_matches_only_the_ended_parent,
    slip_in_the_parents_kind,
    running_parent_labelled_on_its_template,
    queued_parent_labelled_on_its_template,
    retry_of_a_parent_labelled_on_its_template,
    parent_pod_will_be_retried,
    child_of_a_later_run,
    slip_where_the_parent_passes_for_a_child,
    slip_in_the_kind_of_a_queued_parent,
    slip_in_the_kind_of_a_labelled_parent,
    child_restored_before_its_parent,
)
