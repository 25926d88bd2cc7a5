"""Describes a Kubernetes object or node, from a snapshot that has it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, cast

from .._core.finding import AnyFinding, total
from .._core.marks import KEEP
from .._core.text import counted, some
from .._core.times import format_time
from .._kube.actions import Delete
from .._kube.model.kinds import NODE, POD
from .._kube.model.kubectl import kubectl
from .._kube.model.marks import EXPIRES, MIRROR_POD, OWNER, ROLE
from .._kube.model.resources import Key, Pod, Resource, kind_name, namespace_key
from .._kube.model.scope import Scope, is_selected
from .._kube.model.snapshot import Snapshot
from .._kube.observe.protections import keep_mark, reads_of
from .._kube.rule import Finding
from .._kube.switching import workload_above
from .description import ABOVE, BELOW, ITSELF, Description, Mark, Part, Step, about_owners, for_how_long
from .kube_owners import owners_of


class Facts:
    def __init__(self, cluster: Snapshot, scope: Scope, options: Mapping[str, Any]):
        """`scope` is that of the sweep. The snapshot's own may be wider."""
        self._cluster = cluster
        self._scope = scope
        self._options = options

    def describe(self, listed: Resource) -> Description:
        cluster = self._cluster
        resource = cluster.store.get(listed.key)
        is_read = isinstance(resource, Resource)
        resource = resource if isinstance(resource, Resource) else listed
        below = self._below(resource)
        pods = [each for each in (resource, *below) if isinstance(each, Pod) and not each.ended_as]
        above = self._present(cluster.lineage.ancestor_keys([resource]))
        parts = [Part(str(pod), self._state(pod), self._held_by([pod])) for pod in pods if pod is not resource]
        about = Description(
            resource.subject,
            partial(_relation, resource, {each.uid for each in below}, self._uids_above(resource)),
            self._state(resource) if is_read else "it exists, and could not be read in full",
            owners_of(cluster, resource),
            list(self._marks([resource, *above, *self._present([namespace_key(resource.key.namespace)]), *below])),
            self._held_by(pods),
            sorted(parts, key=lambda part: (-sum(part.accelerators.values()), part.name)),
            holdings={*cluster.holdings(pods), *(pod.uid for pod in pods)},
            unkeep=self._unkeep,
        )
        if resource.key[:2] == NODE:
            about.reasons = list(self._about_node(pods))
            return about
        about.keep_command = self._kubectl("annotate", resource, "--overwrite", f"{KEEP}=true")
        self._check_scope(about)
        if is_read and not about.into_scope:
            about.reasons += self._about_state(resource, pods)
        if not resource.ended_as:
            no_owner = "It has no owner reference and no owner mark, and that does not prove a leak."
            about.reasons += about_owners(about.owners) or [no_owner]
            about.steps += self._steps(resource, above)
        if kept := keep_mark(
            cluster, [each.key for each in (resource, *above)] + [namespace_key(listed.key.namespace)]
        ):
            about.reasons.append(f"A keep mark would also protect it: {kept.reason}.")
        return about

    def _below(self, resource: Resource) -> list[Resource]:
        if resource.key[:2] != NODE:
            return self._cluster.lineage.descendants(resource)
        return [pod for pod in self._cluster.store.all(POD) if isinstance(pod, Pod) and pod.node == resource.key.name]

    def _uids_above(self, resource: Resource) -> set[str]:
        """Those whose deletion takes it along. Kubernetes does not follow marks."""
        above = self._present(self._cluster.lineage.ancestor_keys([resource]))
        return {each.uid for each in above if resource in self._cluster.lineage.descendants(each)}

    def _present(self, keys: Iterable[Key]) -> list[Resource]:
        return [each for each in map(self._cluster.store.get, keys) if isinstance(each, Resource)]

    def _held_by(self, pods: Sequence[Pod]) -> dict[str, float]:
        return total(self._cluster.holdings(pods).values())

    def _state(self, resource: Resource) -> str:
        cluster = self._cluster
        if resource.key[:2] == NODE:
            return f"it {cluster.trouble_with_node(resource.key.name) or 'is Ready'}"
        if resource.ended_as:
            state = f"{resource.ended_as}{for_how_long(resource.ended_at, cluster.now)}"
        elif not isinstance(resource, Pod):
            state = "suspended" if resource.facts.get("suspended") else "not finished"
        elif resource.node:
            state = f"{'running' if resource.runs_containers else 'no container is running'} on {resource.node}"
            if cluster.holds_devices(resource) and not cluster.holdings([resource]):
                state += ", and it shares its devices with other pods"
        else:
            state = "queued, with no node yet"
        if resource.terminating:
            state += ", being deleted" + (f" (finalizers: {some(resource.finalizers)})" if resource.finalizers else "")
        return state

    def _marks(self, resources: Iterable[Resource]) -> Iterator[Mark]:
        for each in resources:
            for name in (KEEP, EXPIRES, OWNER, ROLE, self._cluster.settings.gang.label):
                own = [marks[name] for marks in (each.annotations, each.labels) if name in marks]
                for value in dict.fromkeys(each.values_of(name)):
                    yield Mark(name, value, str(each) if value in own else f"a template of {each}")

    def _check_scope(self, about: Description) -> None:
        name, scope = about.subject.namespace, self._scope
        if not name:
            about.reasons.append("It belongs to no namespace, so it is always out of scope.")
        elif not scope.includes(name):
            excluded = scope.excluded or self._options["exclude_namespaces"] or ()
            others = [pattern for pattern in excluded if Scope(None, (pattern.strip(),)).includes(name)]
            if len(others) < len(excluded):
                about.into_scope["exclude_namespaces"] = others
                about.reasons.append(f"It is out of scope: exclude_namespaces has {some(excluded, 10)}.")
            wanted = [each.strip() for each in self._options["namespaces"] or ()]
            if wanted and not is_selected(name, wanted):
                about.into_scope["namespaces"] = [*self._options["namespaces"], name]
                about.reasons.append(f"It is out of scope: namespaces has only {some(scope.namespaces or wanted, 10)}.")
            about.steps.append(Step("These settings bring it into scope.", options=about.into_scope))

    def _about_state(self, resource: Resource, pods: Sequence[Pod]) -> Iterator[str]:
        if MIRROR_POD in resource.annotations:
            yield "It is the mirror of a static pod. Deleting it would change nothing, so the sweep leaves it out."
        elif resource.ended_as:
            yield "It has finished" + ("." if pods else ", and holds no devices.")
        elif resource.terminating:
            yield "It is already being deleted."
        elif isinstance(resource, Pod):
            yield from () if resource.node else ["It is queued, and holds no devices yet."]
        elif resource.facts.get("suspended") and not pods:
            yield "It is suspended or queued, and has no unfinished pod."
        elif not pods and self._cluster.settings.kinds.is_known(resource.key):
            yield "It has no unfinished pod."

    def _about_node(self, pods: Sequence[Pod]) -> Iterator[str]:
        yield "The sweep never changes a Kubernetes node. It judges the pods on it; ask about one as NAMESPACE/NAME."
        if self._scope.namespaces:
            yield f"Only the pods in {some(self._scope.namespaces, 10)} were read, because namespaces is set."
        elif outside := [pod.key.namespace for pod in pods if not self._scope.includes(pod.key.namespace)]:
            yield f"Out of scope: {counted(len(outside), 'pod')} in {some(sorted(set(outside)))}."

    def _steps(self, resource: Resource, above: Sequence[Resource]) -> Iterator[Step]:
        cluster, kinds = self._cluster, self._cluster.settings.kinds
        for key in {each.key[:2]: each.key for each in (resource, *above) if not kinds.is_known(each.key)}.values():
            if key.namespace and (key != resource.key or cluster.pods_going_with(resource)):
                kind = kind_name(key.group, key.kind)
                yield Step(f"If a {key.kind} can finish, describe {kind} in noleak_workload_kinds (docs/gangs.md).")
        # A controller would replace anything lower.
        top = workload_above(cluster, resource)
        if (
            cluster.pods_going_with(top)
            and top.key.namespace
            and not (top.terminating or MIRROR_POD in top.annotations)
        ):
            command = self._kubectl("annotate", top, "--overwrite", f"{EXPIRES}={format_time(cluster.now + 3600)}")
            yield Step(f"To have {top} released after some time, such as in one hour, set that time.", command)

    def _unkeep(self, finding: AnyFinding) -> Iterator[Step]:
        keys = [read for read in reads_of(self._cluster, cast(Finding, finding)) if isinstance(read, Key)]
        for each in self._present(keys):
            own = {"annotate": each.annotations, "label": each.labels}
            verbs = [verb for verb, marks in own.items() if KEEP in marks]
            for verb in verbs if keep_mark(self._cluster, [each.key]) else ():
                yield Step(
                    f"To stop keeping it, remove the keep mark from {each}.", self._kubectl(verb, each, f"{KEEP}-")
                )
            if len(each.values_of(KEEP)) > len(verbs):
                yield Step(
                    f"To stop keeping it, remove {KEEP} from the templates of {each}.", self._kubectl("edit", each)
                )

    def _kubectl(self, verb: str, resource: Resource, *arguments: str) -> str:
        return kubectl(verb, resource.key, *arguments, context=self._options.get("context"))


def _relation(resource: Resource, below: set[str], above: set[str], finding: AnyFinding) -> str | None:
    subject, target = finding.subject.id, finding.target
    if subject == resource.uid:
        return ITSELF
    if subject in below:
        return BELOW
    affected = {*target.stops, *target.holdings}
    # Another owner can keep a running pod when this one goes.
    is_running_pod = isinstance(resource, Pod) and not resource.ended_as and not resource.terminating
    if resource.uid in affected or (subject in above and isinstance(finding.action, Delete) and not is_running_pod):
        return ABOVE
    return None if below.isdisjoint(affected) else ABOVE if subject in above else BELOW
