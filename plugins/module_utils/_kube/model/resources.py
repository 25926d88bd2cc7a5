"""Kubernetes objects, reduced to the few fields that rules need."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from types import MappingProxyType
from typing import Any, NamedTuple

from ..._core.finding import Subject
from ..._core.times import parse_due, parse_time
from .accelerators import Accelerators
from .json_object import Json, container_statuses, dig
from .marks import YUNIKORN_PLACEHOLDER, annotations_to_read
from .stalls import Stall, stall_of

NOTHING: Mapping[str, Any] = MappingProxyType({})


class Key(NamedTuple):
    group: str
    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


def kind_name(group: str, kind: str) -> str:
    """As options and kubectl spell it, such as Job.batch or Pod."""
    return f"{kind}.{group}".rstrip(".")


def pod_key(namespace: str, name: str) -> Key:
    return Key("", "Pod", namespace, name)


def namespace_key(name: str) -> Key:
    return Key("", "Namespace", "", name)


def node_key(name: str) -> Key:
    return Key("", "Node", "", name)


class Reference(NamedTuple):
    key: Key
    uid: str
    controller: bool = False
    # Named by a mark, which Kubernetes' own garbage collector does not follow.
    by_mark: bool = False


def shared(values: Mapping[str, Any] | None) -> Mapping[str, Any]:
    """Saves memory: pods of one workload are listed together and have equal labels, so they share one mapping."""
    return _mapping(*values.items()) if values else NOTHING


@lru_cache(maxsize=256)
def _mapping(*items: tuple[str, Any]) -> Mapping[str, Any]:
    return {sys.intern(name): value for name, value in items}


@lru_cache(maxsize=256)
def _references(namespace: str, *owners: tuple[str, str, str, str, bool | None]) -> tuple[Reference, ...]:
    return tuple(
        Reference(Key(sys.intern(version.rpartition("/")[0]), sys.intern(kind), namespace, name), uid, bool(controls))
        for version, kind, name, uid, controls in owners
    )


class Resource:
    __slots__ = (
        "annotations",
        "contact",
        "created",
        "deletion_due",
        "ended_as",
        "ended_at",
        "facts",
        "finalizers",
        "has_no_grace",
        "key",
        "labels",
        "references",
        "uid",
        "version",
    )
    # The labels and annotations in a workload's templates.
    templates: Sequence[Mapping[str, str]] = ()

    def __init__(self, group: str, kind: str, raw: Json):
        metadata = raw["metadata"]
        namespace = sys.intern(metadata.get("namespace", ""))
        self.key = Key(group, kind, namespace, metadata["name"])
        self.uid: str = metadata["uid"]
        self.version: str = metadata["resourceVersion"]
        self.created = parse_time(metadata.get("creationTimestamp"))
        # The end of the grace period, not the moment of the request. Centuries of grace overflow in the server.
        self.deletion_due = parse_due(metadata.get("deletionTimestamp"))
        self.has_no_grace: bool = metadata.get("deletionGracePeriodSeconds") == 0
        self.finalizers: tuple[str, ...] = tuple(metadata.get("finalizers") or ())
        self.labels: Mapping[str, str] = shared(metadata.get("labels"))
        annotations = metadata.get("annotations") or NOTHING
        wanted = annotations_to_read(*annotations)
        self.annotations: Mapping[str, str] = {name: annotations[name] for name in wanted} if wanted else NOTHING
        owners = metadata.get("ownerReferences") or ()
        self.references = _references(
            namespace, *[(o["apiVersion"], o["kind"], o["name"], o["uid"], o.get("controller")) for o in owners]
        )
        # The final state, such as Failed, and when it was reached; both None while it runs.
        self.ended_as: str | None = None
        self.ended_at: float | None = None
        # Fields that only some kinds have, such as the results of a workload kind's expressions.
        self.facts: Mapping[str, Any] = NOTHING
        # What it says under the first of `contact_keys` that it has.
        self.contact = ""

    def __str__(self) -> str:
        return str(self.key)

    @property
    def subject(self) -> Subject:
        return Subject(self.key.kind, self.key.namespace, self.key.name, self.uid)

    @property
    def identity(self) -> Json:
        """A precondition for a change. The server refuses it if anything, such as a keep mark, has changed since."""
        return {"uid": self.uid, "resourceVersion": self.version}

    @property
    def terminating(self) -> bool:
        """The server removes a pod in two writes. If its client goes away between them, it takes another delete."""
        return self.deletion_due is not None and (not self.has_no_grace or self.forced)

    @property
    def forced(self) -> bool:
        """Its deletion waits for no node, and only finalizers hold it."""
        return self.has_no_grace and bool(self.finalizers)

    def named_in(self, mark: str) -> list[str]:
        """The values of a label or annotation, on the object itself and then on its templates."""
        return [value for value in self.values_of(mark) if value]

    def values_of(self, mark: str) -> list[str]:
        """As `named_in`, with blank values too. A blank keep mark still keeps."""
        places = (self.labels, self.annotations, *self.templates)
        return [value for marks in places if isinstance(value := marks.get(mark), str)]

    def is_overdue(self, now: float) -> bool:
        return self.deletion_due is not None and self.deletion_due <= now


class Workload(Resource):
    __slots__ = ("templates",)


class WholeResource(Resource):
    """A Resource that keeps all of its JSON, for a task that compares or rewrites one named object."""

    __slots__ = ("body",)

    def __init__(self, body: Json):
        super().__init__(body["apiVersion"].rpartition("/")[0], body["kind"], body)
        self.body = body


class Pod(Resource):
    __slots__ = (
        "accelerators",
        "claims",
        "extended_claim",
        "finished_containers",
        "grace_period",
        "has_live_containers",
        "node",
        "rejection",
        "running_since",
        "runs_containers",
        "stall",
        "unschedulable_since",
    )

    def __init__(self, raw: Json, accelerators: Accelerators):
        super().__init__("", "Pod", raw)
        spec, status = raw["spec"], raw.get("status") or NOTHING
        self.node: str = sys.intern(spec.get("nodeName") or "")
        self.grace_period: int = spec.get("terminationGracePeriodSeconds", 30)
        # What the pod requests. `held` is what it really holds.
        self.accelerators: Mapping[str, int] = shared(accelerators.of_pod(spec))
        # The claim through which the scheduler serves some of the pod's limits.
        self.extended_claim: Mapping[str, Any] = status.get("extendedResourceClaimStatus") or NOTHING
        named = (*spec.get("resourceClaims", ()), *status.get("resourceClaimStatuses", ()), self.extended_claim)
        self.claims = tuple(claim["resourceClaimName"] for claim in named if claim.get("resourceClaimName"))
        scheduling = NOTHING if self.node else condition(status, "PodScheduled", "False")
        is_unschedulable = scheduling.get("reason") == "Unschedulable"
        self.unschedulable_since = parse_time(scheduling.get("lastTransitionTime")) if is_unschedulable else None
        self.rejection: str | None = None
        self.stall: Stall | None = None
        # Set only if the task reads usage metrics.
        self.running_since: float | None = None
        containers = container_statuses(status)
        states = [container.get("state") or NOTHING for container in containers]
        self.finished_containers: Mapping[str, float] = NOTHING
        seen = set().union(*states)
        self.runs_containers = "running" in seen
        self.has_live_containers = self.runs_containers or "waiting" in seen
        if status.get("phase") in ("Succeeded", "Failed"):
            self.ended_as = sys.intern(status["phase"])
            self.rejection = _rejection(status, states)
            self.ended_at = _end_of_pod(status, states) or (self.created if self.rejection else None)
        elif self.node:
            self.stall = stall_of(raw, self.created, partial(_has_devices, accelerators))
        if not self.ended_as and "terminated" in seen:
            self.finished_containers = _finished_containers(status)

    @property
    def is_placeholder(self) -> bool:
        return bool(self.annotations) and any(self.annotations.get(name) == "true" for name in YUNIKORN_PLACEHOLDER)

    @property
    def held(self) -> Mapping[str, int]:
        return self.accelerators if self.node and not self.ended_as else NOTHING


_REJECTIONS = ("UnexpectedAdmissionError", "OutOf", "NodeAffinity", "TopologyAffinityError", "SMTAlignmentError")


def _rejection(status: Mapping[str, Any], states: list[Mapping[str, Any]]) -> str | None:
    reason = status.get("reason") or ""
    rejected = reason.startswith(_REJECTIONS) or (status.get("message") or "").startswith("Pod was rejected")
    # A restarted kubelet also rejects pods that have run. Those stay, for the sake of their logs.
    has_run = any(
        "running" in state or parse_time(state.get("terminated", NOTHING).get("startedAt")) for state in states
    )
    return (reason or "rejected") if status["phase"] == "Failed" and rejected and not has_run else None


def _finished_containers(status: Mapping[str, Any]) -> Mapping[str, float]:
    """When each finished container of an unfinished pod ended. Init containers are left out."""
    ends = ((c["name"], dig(c, "state", "terminated", "finishedAt")) for c in status.get("containerStatuses") or ())
    return {name: at for name, text in ends if text and (at := parse_time(text))} or NOTHING


def _end_of_pod(status: Mapping[str, Any], states: list[Mapping[str, Any]]) -> float | None:
    finished = [parse_time(state.get("terminated", NOTHING).get("finishedAt")) for state in states]
    if not finished or not all(finished):
        finished += [parse_time(condition.get("lastTransitionTime")) for condition in status.get("conditions") or ()]
    return max(filter(None, finished), default=None)


def _has_devices(accelerators: Accelerators, container: Json) -> object:
    return accelerators.of_container(container) or (container.get("resources") or NOTHING).get("claims")


def condition(status: Mapping[str, Any], name: str, value: str | None = None) -> Mapping[str, Any]:
    matching = (c for c in status.get("conditions") or () if c.get("type") == name and value in (None, c.get("status")))
    return next(matching, NOTHING)


class Node(Resource):
    __slots__ = ("not_ready_since", "ready")

    def __init__(self, raw: Json):
        super().__init__("", "Node", raw)
        readiness = condition(raw.get("status") or NOTHING, "Ready")
        self.ready = readiness.get("status") == "True"
        self.not_ready_since = None if self.ready else parse_time(readiness.get("lastTransitionTime"))
