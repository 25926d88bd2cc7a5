"""The kinds that a sweep understands, and how an object of each is reduced."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..._core.packages import require
from . import holders
from .accelerators import Accelerators
from .contacts import contact_in
from .json_object import Json
from .kind_table import BUILT_IN_KINDS
from .resources import Key, Node, Pod, Reference, Resource
from .starts import running_since
from .switches import KUEUE_SWITCH, Switch
from .workload_kind import WorkloadKind

POD = ("", "Pod")
NODE = ("", "Node")
NAMESPACE = ("", "Namespace")

# The kinds that the example roles of version 0.1.0 may read. Never add one: those roles must stay enough.
_ALWAYS_GRANTED = frozenset(
    (group, kind)
    for group, kinds in {
        "": ("Namespace", "Node", "Pod", "ReplicationController"),
        "apps": ("DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"),
        "argoproj.io": ("CronWorkflow", "Workflow"),
        "batch": ("CronJob", "Job"),
        "batch.volcano.sh": ("Job",),
        "jobset.x-k8s.io": ("JobSet",),
        "kubeflow.org": ("MPIJob", "PyTorchJob", "TFJob"),
        "kueue.x-k8s.io": ("Workload",),
        "leaderworkerset.x-k8s.io": ("LeaderWorkerSet",),
        "ray.io": ("RayCluster", "RayJob"),
        "resource.k8s.io": ("ResourceClaim",),
        "scheduling.run.ai": ("PodGroup",),
        "scheduling.volcano.sh": ("PodGroup",),
        "scheduling.x-k8s.io": ("PodGroup",),
        "sparkoperator.k8s.io": ("ScheduledSparkApplication", "SparkApplication"),
        "trainer.kubeflow.org": ("TrainJob",),
    }.items()
    for kind in kinds
)


def is_revision(resource: Resource) -> bool:
    """A Deployment's ReplicaSet. An old one keeps the labels and marks that the Deployment once had."""
    is_controlled = any(
        reference.controller and reference.key.kind == "Deployment" for reference in resource.references
    )
    return resource.key[:2] == ("apps", "ReplicaSet") and is_controlled


class Kinds:
    def __init__(
        self,
        accelerators: Accelerators,
        assumed_alive: Sequence[tuple[str, str]] = (),
        added: Sequence[Mapping[str, Any]] = (),
        contact_keys: Sequence[str] = (),
        *,
        with_starts: bool = False,
        demands_added: bool = True,
    ):
        # A missing package must stop the task now, and not at the first workload that is read.
        require("jmespath")
        self._accelerators = accelerators
        self._contact_keys = contact_keys
        self._with_starts = with_starts
        self.assumed_alive = frozenset(assumed_alive)
        kinds = [
            *(WorkloadKind(definition, definition["kind"]) for definition in BUILT_IN_KINDS),
            *(WorkloadKind(definition, f"workload_kinds[{index}]") for index, definition in enumerate(added)),
        ]
        for kind in kinds[len(BUILT_IN_KINDS) :]:
            kind.refuse_unsafe_definition()
        self.workloads = {kind.name: kind for kind in kinds}
        # Those that the operator has defined in workload_kinds.
        self.added = frozenset(kind.name for kind in kinds[len(BUILT_IN_KINDS) :])
        self._demanded = _ALWAYS_GRANTED | self.added if demands_added else _ALWAYS_GRANTED
        self.of_work = [POD, *self.workloads]
        # A launcher that never ends, such as a CronJob, only starts runs. Its templates describe later ones.
        self.of_runs = [name for name, kind in self.workloads.items() if kind.can_end or not kind.is_launcher]
        self.suspendable = [name for name, kind in self.workloads.items() if kind.suspend]
        self.that_end = [name for name, kind in self.workloads.items() if kind.can_end]
        self._borrowers = [kind for kind in self.workloads.values() if kind.borrows]

    def is_known(self, key: Key) -> bool:
        return key[:2] == POD or key[:2] in self.workloads

    def is_optional(self, name: tuple[str, str], *, forbidden: bool) -> bool:
        """Whether a sweep can do without a failed read of this kind, as long as no finding depends on it."""
        if name in self._demanded:
            return False
        # An owner of any other kind counts as alive, whatever a read would show.
        return forbidden or not (name in self.workloads or name in (*holders.POD_GROUPS, holders.VOLUME_CLAIM))

    def is_newer(self, name: tuple[str, str]) -> bool:
        """Whether it is a built-in workload kind for which the roles of version 0.1.0 have no rights."""
        return name in self.workloads and self.is_optional(name, forbidden=True)

    def never_ends(self, key: Key) -> bool:
        """True of a kind that has no final state, such as a Deployment. It never runs a finished child again."""
        kind = self.workloads.get(key[:2])
        return kind is not None and not kind.can_end

    def may_use(self, owner: Reference) -> bool:
        """Whether a live owner may still need what it owns, as a Notebook needs the cluster that its user started."""
        if not self.never_ends(owner.key):
            return self.is_known(owner.key) or not owner.controller
        # The first built-in kinds, such as Deployment, have never counted. Any other kind always has.
        return not (owner.controller or owner.key[:2] in _ALWAYS_GRANTED or owner.key[:2] in self.added)

    def replaces(self, controller: Key, child: Key) -> bool:
        """Whether an unfinished controller makes its child anew when that is deleted."""
        kind = self.workloads.get(controller[:2])
        return child[:2] == POD or not (child[:2] == controller[:2] or (kind and kind.is_launcher))

    def runs(self, owner: Key, dependent: Key) -> bool:
        """Whether the owner's kind runs that of `dependent` as its own work."""
        kind = self.workloads.get(owner[:2])
        return dependent[:2] not in self.workloads or (kind is not None and dependent[:2] in kind.runs)

    def is_own_work(self, owner: Key, dependent: Resource) -> bool:
        """Whether `dependent` has no purpose once the owner has finished."""
        kind = self.workloads.get(owner[:2])
        label = kind.labels_its_work if kind and dependent.key[:2] in self.workloads else None
        return self.runs(owner, dependent.key) and (label is None or dependent.labels.get(label) == owner.name)

    def has_ranks(self, key: Key) -> bool:
        """Whether the pods under it belong together, so that one cannot do its work without the others."""
        kind = self.workloads.get(key[:2])
        return kind is not None and kind.has_ranks

    def own_marks_only(self, key: Key) -> bool:
        """Whether it has more work than one of its pods or templates speaks for, such as a pipeline's later steps."""
        kind = self.workloads.get(key[:2])
        return kind is not None and kind.own_marks_only

    def suspension(self, key: Key) -> Json | None:
        kind = self.workloads.get(key[:2])
        return kind.suspend if kind else None

    def annotations_restart_pods(self, key: Key) -> bool:
        kind = self.workloads.get(key[:2])
        return kind is not None and kind.annotations_restart_pods

    def switch_of(self, key: Key) -> Switch | None:
        kind = self.workloads.get(key[:2])
        return kind.switch if kind else KUEUE_SWITCH if key[:2] == holders.KUEUE_WORKLOAD else None

    def borrowers_of(self, key: Key) -> list[tuple[str, str]]:
        return [kind.name for kind in self._borrowers if kind.borrows == key[:2]]

    def needs_whole_object(self, group: str, kind: str) -> bool:
        name = (group, kind)
        return name in (POD, NODE) or name in self.workloads or name in holders.FACTS

    def reduce(self, group: str, kind: str, raw: Json, *, metadata_only: bool = False) -> Resource:
        resource = Resource(group, kind, raw) if metadata_only else self._reduce_whole(group, kind, raw)
        if self._contact_keys:
            resource.contact = contact_in(raw["metadata"], self._contact_keys)
        return resource

    def _reduce_whole(self, group: str, kind: str, raw: Json) -> Resource:
        name = (group, kind)
        if name == POD:
            pod = Pod(raw, self._accelerators)
            if self._with_starts:
                pod.running_since = running_since(raw, self._accelerators)
            return pod
        if name == NODE:
            return Node(raw)
        if name in self.workloads:
            return self.workloads[name].reduce(raw)
        resource = Resource(group, kind, raw)
        if name in holders.FACTS:
            resource.facts = holders.FACTS[name](raw.get("spec") or {}, raw.get("status") or {}, self._accelerators)
        if name == holders.KUEUE_WORKLOAD:
            resource.facts = {**resource.facts, "switch": KUEUE_SWITCH.position_in(raw)}
        return resource
